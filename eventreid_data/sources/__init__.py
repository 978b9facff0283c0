"""Video Re-ID datasets: a folder in, tracklets and splits out. No pixel is decoded here."""

from collections.abc import Callable
from pathlib import Path

from . import folder, ilids, mars, prid
from .source import Source

SOURCES: dict[str, Callable[[Path], Source]] = {
    "mars": mars.read,
    "prid": prid.read,
    "ilids": ilids.read,
    "folder": folder.read,
}
