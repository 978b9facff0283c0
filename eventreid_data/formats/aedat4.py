"""AEDAT 4.0, from DV: a header that lists streams, their packets in any order, and an index.

The header and every packet are FlatBuffers. We walk the packets ourselves, so that a cut file is
noticed, and the packets of grey frames and of other cameras are passed over without unpacking.
"""

import struct
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from .._support.arrays import Array, Events
from .._support.extras import import_extra
from ..errors import InputError
from ..events.array import make_events
from .contents import Contents, choose_stream, make_triggers
from .faery_files import cut_short, write_with_faery
from .flatbuffers import root_table, scalar, table_vector, vector
from .options import ReadOptions

_FIRST_LINE = b"#!AER-DAT4.0\r\n"
_PACKET = struct.Struct("<iI")  # its stream, and its size in bytes
_EVENT = np.dtype([("t", "<i8"), ("x", "<i2"), ("y", "<i2"), ("p", "u1"), ("padding", "V3")])
_UNPACKED, _LZ4, _ZSTD = (0,), (1, 2), (3, 4)
_RISING_EDGE, _FALLING_EDGE, _PULSE = 1, 2, 3  # the other kinds of trigger are the camera's own


@dataclass(frozen=True)
class _Stream:
    number: int
    kind: str
    camera: str
    name: str
    size: tuple[int, int] | None


def read(path: Path, options: ReadOptions) -> Contents:
    file = _File(path)
    events = choose_stream(path, _by_name(file.streams_of("EVTS")), options.stream)
    inputs = file.streams_of("TRIG")
    if len({each.camera for each in file.streams_of("EVTS")}) > 1:
        inputs = [each for each in inputs if each.camera == events.camera]
    return Contents(
        "AEDAT4",
        events.size,
        parts=lambda: file.decoded([events], _events),
        triggers=lambda: file.decoded(inputs, _triggers),
    )


def _by_name(streams: list[_Stream]) -> dict[str, _Stream]:
    """A stream goes by its camera, unless that camera has several."""
    counts = Counter(each.camera for each in streams)
    return {
        each.camera
        if counts[each.camera] == 1
        else f"{each.camera}/{each.name}/{each.number}": each
        for each in streams
    }


class _File:
    """A file whose header has been read, and whose packets are known to be all there."""

    def __init__(self, path: Path):
        self._path, size = path, path.stat().st_size
        try:
            with path.open("rb") as file:
                file.seek(len(_FIRST_LINE))
                header = file.read(min(size, struct.unpack("<I", file.read(4))[0]))
                self._start = file.tell()
            root = root_table(header)
            self._compression = scalar(header, root, 0, "<i", default=0)
            self.index_start = scalar(header, root, 1, "<q", default=-1)
            self._streams = _streams(vector(header, root, 2, np.uint8).tobytes())
        except (struct.error, ValueError, ElementTree.ParseError) as error:
            raise InputError(f"{path}: truncated or damaged in its header ({error})") from error
        # A recording that was never closed has no index, and its packets run to the file's end.
        self._end = self.index_start if self.index_start >= 0 else size
        ends = (end for _, _, end in self._packets())
        if self._end > size or max(ends, default=self._start) != self._end:
            raise InputError(f"{path}: truncated; its packets do not reach their promised end")

    def streams_of(self, kind: str) -> list[_Stream]:
        return [each for each in self._streams if each.kind == kind]

    def _packets(self) -> Iterator[tuple[int, int, int]]:
        """Each packet's stream, and where its body starts and ends."""
        end = self._start
        with self._path.open("rb", buffering=0) as file:
            while end + _PACKET.size <= self._end:
                file.seek(end)
                number, size = _PACKET.unpack(file.read(_PACKET.size))
                start, end = end + _PACKET.size, end + _PACKET.size + size
                yield number, start, end

    def decoded(
        self, streams: list[_Stream], decode: Callable[[memoryview], Array]
    ) -> Iterator[Array]:
        """What `decode` makes of each packet of these streams."""
        numbers = {each.number for each in streams}
        with self._path.open("rb", buffering=0) as file:
            for number, start, end in self._packets():
                if number in numbers:
                    file.seek(start)
                    try:
                        # The first four bytes repeat the size.
                        yield decode(memoryview(self.unpacked(file.read(end - start)))[4:])
                    except (struct.error, ValueError) as error:
                        raise InputError(
                            f"{self._path}: packet at byte {start:,}: {error}"
                        ) from error

    def unpacked(self, body: bytes) -> bytes:
        if self._compression in _UNPACKED:
            return body
        if self._compression not in _LZ4 + _ZSTD:
            raise ValueError(f"packed in the unknown way {self._compression}")
        is_lz4 = self._compression in _LZ4
        library = import_extra("lz4.frame" if is_lz4 else "zstandard", "recordings")
        try:
            whole: bytes = library.decompress(body) if is_lz4 else _unzstd(library, body)
        except Exception as error:  # each library has its own kind
            raise ValueError(f"damaged ({error})") from error
        return whole


def _unzstd(zstandard: Any, body: bytes) -> bytes:
    """As a stream, since DV does not note a packet's unpacked size."""
    unpacker = zstandard.ZstdDecompressor().decompressobj()
    whole: bytes = unpacker.decompress(body)
    if not unpacker.eof:
        raise EOFError("it ends early")
    return whole


def _streams(xml: bytes) -> list[_Stream]:
    streams = []
    for node in ElementTree.fromstring(xml).iter("node"):
        if node.find("attr[@key='typeIdentifier']") is not None:
            facts = {each.get("key"): (each.text or "").strip() for each in node.iter("attr")}
            size = int(facts.get("sizeY", 0)), int(facts.get("sizeX", 0))
            number = int(node.get("name", ""))
            camera, name = facts.get("source", str(number)), facts.get("originalOutputName", "")
            streams.append(
                _Stream(number, facts["typeIdentifier"], camera, name, size if all(size) else None)
            )
    return streams


def _events(packet: memoryview) -> Events:
    rows = vector(packet, root_table(packet), 0, _EVENT)
    return make_events(rows["x"], rows["y"], rows["t"], rows["p"], "it")


def _triggers(packet: memoryview) -> Array:
    tables = table_vector(packet, root_table(packet), 0)
    t_us = np.array([scalar(packet, table, 0, "<q", default=0) for table in tables])
    kinds = np.array([scalar(packet, table, 1, "<b", default=0) for table in tables])
    is_edge = np.isin(kinds, (_RISING_EDGE, _FALLING_EDGE, _PULSE))
    return make_triggers(t_us[is_edge], kinds[is_edge] != _FALLING_EDGE)


def write(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    """By faery, since evutils' AEDAT4 opens in no other tool."""
    write_with_faery(path, parts, height, width, "aedat")
    # faery says nothing if its last bytes, which hold the index, do not fit on the disk.
    try:
        file = _File(path)
        with path.open("rb") as raw:
            raw.seek(file.index_start)
            file.unpacked(raw.read())
    except (ValueError, OSError) as error:
        raise cut_short() from error
