"""Prophesee RAW and DAT, and AEDAT4. Libraries decode; we check what they would let pass."""

import mmap
import re
import struct
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from .._support.arrays import Events
from .._support.extras import import_extra
from ..errors import InputError
from ..events.array import make_events
from .contents import PART_EVENTS, Contents
from .evt3 import evt3_parts

_WORD_BYTES = {"EVT2": 4, "EVT21": 8, "EVT3": 2}
_RAW_VERSION = re.compile(rb"^% (?:evt |format EVT)(\d)\.?(1?)", re.MULTILINE | re.IGNORECASE)
_HEADER = re.compile(rb"(?:% (?!end\s)[^\n]*\n)*(?:% end\r?\n)?")
_EVUTILS_GUESS = (2048, 2048)
_AEDAT4 = b"#!AER-DAT4.0\r\n"


def open_raw(path: Path) -> Contents:
    header = _header(path)
    version = _RAW_VERSION.search(header)
    name = "EVT" + b"".join(version.groups()).decode() if version else ""
    if name not in _WORD_BYTES:
        raise InputError(f"{path}: its header names none of the formats EVT2, EVT2.1 and EVT3")
    _require_whole_words(path, len(header), _WORD_BYTES[name])
    legacy = header.replace(b"% endianness little", b"% endianness legacy")
    # Told of no camera, evutils would assume one of 1280×720.
    size = _size(path, _decoder(path, b"% system_ID 0\n" + legacy))
    if name == "EVT3":
        return Contents(name, size, lambda: evt3_parts(path, len(header)))
    if name == "EVT21" and legacy != header:
        return Contents("EVT2.1", size, lambda: _swapped_parts(path, legacy))
    return Contents(name.replace("21", "2.1"), size, lambda: _parts(path))


def open_dat(path: Path) -> Contents:
    header = _header(path)
    with path.open("rb") as file:
        kind_and_size = file.read(len(header) + 2)[len(header) :]
    if not header or kind_and_size not in (b"\x00\x08", b"\x0c\x08"):
        raise InputError(f"{path}: not a Prophesee DAT file of pixel events")
    _require_whole_words(path, len(header) + 2, 8)
    return _contents(path, "DAT")


def open_aedat4(path: Path) -> Contents:
    with path.open("rb") as file:
        if file.read(len(_AEDAT4)) != _AEDAT4:
            raise InputError(f"{path}: not an AEDAT4 file")
        try:
            _require_whole_packets(path, file)
        except struct.error as error:
            raise InputError(f"{path}: truncated in a header") from error
    return _contents(path, "AEDAT4")


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        match = _HEADER.match(file.read(1 << 16))
    return match[0] if match else b""


def _require_whole_words(path: Path, start: int, word_bytes: int) -> None:
    if (path.stat().st_size - start) % word_bytes:
        raise InputError(f"{path}: truncated in the middle of a {word_bytes}-byte word")


def _require_whole_packets(path: Path, file: IO[bytes]) -> None:
    """The packets must end exactly where the header puts the index, or else at the file's end."""
    size = path.stat().st_size
    header = file.read(min(size, struct.unpack("<I", file.read(4))[0]))
    # A flatbuffer: the root table's second field is the position of the index.
    (table,) = struct.unpack_from("<I", header)
    fields = table - struct.unpack_from("<i", header, table)[0]
    length, _, _, place = struct.unpack_from("<4H", header, fields)
    index_at = struct.unpack_from("<q", header, table + place)[0] if length > 6 and place else -1
    end = index_at if index_at >= 0 else size
    while file.tell() < end <= size:
        file.seek(struct.unpack("<iI", file.read(8))[1], 1)
    if file.tell() != end or end > size:
        raise InputError(f"{path}: truncated; its packets do not reach their promised end")


def _contents(path: Path, name: str) -> Contents:
    with path.open("rb") as file:
        size = _size(path, _decoder(path, memoryview(_mapped(file))))
    return Contents(name, size, lambda: _parts(path))


def _parts(path: Path) -> Iterator[Events]:
    with path.open("rb") as file:
        yield from _decoded(path, file)


def _mapped(file: IO[bytes]) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _decoder(path: Path, data: bytes | memoryview) -> Any:
    io = import_extra("evutils.io", "recordings")
    kind = io.decoders.get_reader_from_filename(Path(path.name.lower()))
    decoder = io.EventStreamer(data, decoder_cls=kind, chunk_size=PART_EVENTS).decoder
    try:
        decoder.init()
    except Exception as error:  # evutils has no exception of its own for bad headers
        raise InputError(f"{path}: has a damaged header ({error})") from error
    return decoder


def _size(path: Path, decoder: Any) -> tuple[int, int] | None:
    width, height = decoder.shape()
    guessed = (height, width) == _EVUTILS_GUESS and b"2048x2048" not in _header(path)
    return None if guessed or not (height and width) else (height, width)


def _decoded(path: Path, file: IO[bytes]) -> Iterator[Events]:
    mapped = _mapped(file)
    decoder = _decoder(path, memoryview(mapped))
    while True:
        try:
            part = decoder.read_chunk()
        except Exception as error:
            raise InputError(f"{path}: damaged ({error})") from error
        if not len(part):
            return
        yield make_events(part.x, part.y, part.t, part.p, path)
        if sys.platform != "win32":
            mapped.madvise(mmap.MADV_DONTNEED)  # or the whole file would count as our memory


def _swapped_parts(path: Path, legacy_header: bytes) -> Iterator[Events]:
    """evutils knows only the IMX636's order of a word's halves, so it gets a copy in that order."""
    with path.open("rb") as file, tempfile.TemporaryFile() as copy:
        file.seek(copy.write(legacy_header))
        while block := file.read(1 << 24):
            copy.write(np.frombuffer(block, np.uint32).reshape(-1, 2)[:, ::-1].tobytes())
        copy.flush()
        yield from _decoded(path, copy)
