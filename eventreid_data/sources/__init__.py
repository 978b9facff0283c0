"""Video Re-ID datasets: a folder in, tracklets and splits out. No pixel is decoded here."""

from collections.abc import Callable
from pathlib import Path

from . import duke, folder, ilids, lsvid, mars, prid
from .source import Source

SOURCES: dict[str, Callable[[Path], Source]] = {
    "mars": mars.read,
    "prid": prid.read,
    "ilids": ilids.read,
    "duke": duke.read,
    "lsvid": lsvid.read,
    "folder": folder.read,
}
