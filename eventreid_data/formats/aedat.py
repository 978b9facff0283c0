"""iniVation's AEDAT files. The first line says which of the very different versions follows."""

import re
from pathlib import Path

from ..errors import InputError
from . import aedat2, aedat3, aedat4
from .contents import Contents
from .options import ReadOptions

_VERSION = re.compile(rb"#!AER-DAT(\d\.\d)")
_MAX_LINE_BYTES = 1 << 20
# An event may begin with "#" too, but no line of text has these bytes.
_TEXT_LINE = re.compile(rb"#[^\x00-\x08\x0e-\x1f]*\n")
_LAST_LINES = (b"#!END-HEADER", b"#End Of ASCII Header")


def read(path: Path, options: ReadOptions) -> Contents:
    with path.open("rb") as file:
        match = _VERSION.match(file.read(16))
    if not match:
        raise InputError(f"{path}: not an AEDAT file, which begins with #!AER-DAT")
    version = match[1].decode()
    if version == "4.0":
        return aedat4.read(path, options)
    if version == "2.0":
        return aedat2.read(path, _text_header(path), options)
    if version in ("3.0", "3.1"):
        return aedat3.read(path, _text_header(path), version, options)
    raise InputError(f"{path}: is AEDAT {version}; we read versions 2.0, 3.0, 3.1 and 4.0")


def _text_header(path: Path) -> str:
    """The lines that begin with "#", as one character for each byte."""
    lines = []
    with path.open("rb") as file:
        while _TEXT_LINE.fullmatch(line := file.readline(_MAX_LINE_BYTES)):
            lines.append(line)
            if line.startswith(_LAST_LINES):
                break
    return b"".join(lines).decode("latin-1")
