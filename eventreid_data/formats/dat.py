"""Prophesee DAT: a text header, two bytes that name the kind of record, and 8 bytes an event."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .._support.arrays import Array, Events
from .._support.compiled import kernel
from ..errors import InputError
from ..events.array import EVENT
from .contents import Contents, records, require_whole_records, without_silence
from .options import ReadOptions
from .prophesee import Header

_RECORD = np.dtype([("t", "<u4"), ("address", "<u4")])
_OLD_PIXEL_EVENTS, _PIXEL_EVENTS = b"\x00\x08", b"\x0c\x08"  # a type, and its size in bytes
_ADDRESS_BITS = {1: (9, 8), 2: (14, 14)}
"""By version, the bits of x and of y. The polarity follows them."""
_LAP_US = 1 << 32
_MAX_SILENCE_S = 1800  # under half a lap, so that a reader can tell where the clock starts over


def read(path: Path, options: ReadOptions) -> Contents:
    header = Header.read(path)
    with path.open("rb") as file:
        file.seek(header.byte_count)
        kind = file.read(len(_PIXEL_EVENTS))
        start = file.tell()
    if not header.fields or kind not in (_OLD_PIXEL_EVENTS, _PIXEL_EVENTS):
        raise InputError(f"{path}: not a Prophesee DAT file of pixel events")
    version = header.number("version") or 2
    if version not in _ADDRESS_BITS:
        raise InputError(f"{path}: is DAT version {version}; we read versions 1 and 2")
    require_whole_records(path, start, _RECORD.itemsize)
    origin_us = header.origin_us

    def parts() -> Iterator[Events]:
        laps_us, last_us = origin_us, 0
        for block in records(path, start, _RECORD):
            events = np.empty(len(block), EVENT)
            laps_us, last_us = _decode(block, *_ADDRESS_BITS[version], laps_us, last_us, events)
            yield events

    return Contents("DAT", header.stated_size, parts)


@kernel
def _decode(
    block: Array, x_bits: int, y_bits: int, laps_us: int, last_us: int, events: Events
) -> tuple[int, int]:
    """`laps_us` is when the file's clock last started from zero, and `last_us` its last reading."""
    for index, event in enumerate(events):
        t_us, address = int(block[index]["t"]), int(block[index]["address"])
        if last_us - t_us > _LAP_US // 2:
            laps_us += _LAP_US
        last_us = t_us
        event["t"] = laps_us + t_us
        event["x"] = address & ((1 << x_bits) - 1)
        event["y"] = (address >> x_bits) & ((1 << y_bits) - 1)
        event["p"] = (address >> (x_bits + y_bits)) & 1
    return laps_us, last_us


def write(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    header = f"% Data file containing CD events\n% Version 2\n% Width {width}\n% Height {height}\n"
    x_bits, y_bits = _ADDRESS_BITS[2]
    with path.open("wb") as file:
        file.write(header.encode() + _PIXEL_EVENTS)
        for part in without_silence(parts, _MAX_SILENCE_S, start_us=0):
            x, y, on = (part[name].astype(np.uint32) for name in "xyp")
            block = np.empty(len(part), _RECORD)
            block["t"], block["address"] = part["t"], x | y << x_bits | on << (x_bits + y_bits)
            file.write(block.data)
