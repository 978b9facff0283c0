"""AEDAT 3.0 and 3.1, from cAER: packets, each with one kind of record from one camera."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._support.arrays import Array, Events
from ..errors import InputError
from ..events.array import make_events
from .contents import Contents, choose_stream, make_triggers
from .inivation import camera_size
from .options import ReadOptions

_PACKET = struct.Struct("<2h6i")
_RECORD = np.dtype([("data", "<u4"), ("t", "<i4")])
_SPECIAL, _POLARITY = 0, 1  # kinds of packet
_RISING_EDGE, _FALLING_EDGE, _PULSE = 2, 3, 4  # kinds of special record


class _Packet(NamedTuple):
    kind: int
    source: int
    record_bytes: int
    time_place: int
    laps: int
    """How often the 31-bit clock has started over."""
    capacity: int
    used: int
    valid: int


def read(path: Path, header: str, version: str, options: ReadOptions) -> Contents:
    packing = re.search(r"#Format: *(\S+)", header)
    if packing and packing[1].upper() != "RAW":
        raise InputError(f"{path}: its packets are packed as {packing[1]}; we read only RAW ones")
    # Every packet is visited, so that a cut file or a second camera is known from the start.
    sources = {
        packet.source for packet, _ in _packets(path, len(header)) if packet.kind == _POLARITY
    }
    source = choose_stream(
        path, {str(each): each for each in sorted(sources or [1])}, options.stream
    )
    # A line that begins "#-Source" names the camera behind a file that was recorded again.
    names = re.findall(rf"(?m)^#Source {source}: *(.*)$", header)
    names += re.findall(r"(?m)^#-Source \d+: *(.*)$", header)
    size = next(filter(None, map(camera_size, names)), options.size)

    def valid_records(kind: int) -> Iterator[tuple[Array, Array]]:
        """The data and the times of each packet."""
        with path.open("rb") as file:
            for packet, start in _packets(path, len(header)):
                if (packet.kind, packet.source) == (kind, source):
                    file.seek(start)
                    block = np.frombuffer(file.read(packet.used * _RECORD.itemsize), _RECORD)
                    block = block[block["data"] & 1 == 1]
                    yield block["data"], block["t"].astype(np.int64) + (packet.laps << 31)

    def parts() -> Iterator[Events]:
        assert size  # a file of unknown size is refused before any of it is read
        for data, t_us in valid_records(_POLARITY):
            x, y, on = data >> 17, ((data >> 2) & 0x7FFF).astype(np.int64), (data >> 1) & 1
            # Version 3.0 counts y from the bottom.
            yield make_events(x, size[0] - 1 - y if version == "3.0" else y, t_us, on, path)

    def triggers() -> Iterator[Array]:
        for data, t_us in valid_records(_SPECIAL):
            kinds = (data >> 1) & 0x7F
            is_edge = np.isin(kinds, (_RISING_EDGE, _FALLING_EDGE, _PULSE))
            yield make_triggers(t_us[is_edge], kinds[is_edge] != _FALLING_EDGE)

    return Contents(f"AEDAT {version}", size, parts, triggers)


def _packets(path: Path, start: int) -> Iterator[tuple[_Packet, int]]:
    """Each packet's header, and where its records start."""
    end = path.stat().st_size
    with path.open("rb") as file:
        while start + _PACKET.size <= end:
            file.seek(start)
            packet = _Packet(*_PACKET.unpack(file.read(_PACKET.size)))
            misfit = (
                packet.kind in (_SPECIAL, _POLARITY) and packet.record_bytes != _RECORD.itemsize
            )
            if misfit or packet.record_bytes <= 0 or not 0 <= packet.used <= packet.capacity:
                raise InputError(f"{path}: damaged in the packet at byte {start:,}")
            yield packet, file.tell()
            start += _PACKET.size + packet.capacity * packet.record_bytes
    if start != end:
        raise InputError(f"{path}: truncated in the middle of a packet")
