"""AEDAT 2.0, from jAER and v2e: a 32-bit address and a 32-bit time for each event.

The meaning of an address depends on the camera. Both families count x from the right and y from
the bottom, so we turn the picture upright.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .._support.arrays import Array, Events
from ..errors import InputError
from ..events.array import make_events
from .contents import Clock32, Contents, make_triggers, records, require_whole_records
from .inivation import DVS128, camera_size
from .options import ReadOptions

_RECORD = np.dtype([("address", ">u4"), ("t", ">u4")])
_DAVIS_SAMPLE = 1 << 31  # of a grey frame, or of the motion sensor
_DAVIS_TRIGGER, _DVS128_TRIGGER = 1 << 10, 1 << 15
_DAVIS_FALLING_EDGE = _DAVIS_TRIGGER | 2


def read(path: Path, header: str, options: ReadOptions) -> Contents:
    require_whole_records(path, len(header), _RECORD.itemsize)
    tick = re.search(r"(?i)timestamps tick(?: is|:) *([^\r\n]*)", header)
    if tick and tick[1].replace(" ", "") != "1us":
        raise InputError(f"{path}: its times tick every {tick[1]}, and we read only ticks of 1 us")
    match = re.search(r"(?i)AEChip: *(\S+)", header)
    chip = match[1].rpartition(".")[2] if match else ""
    if chip and (not camera_size(chip) or "stereo" in chip.lower()):
        raise InputError(f"{path}: is from a {chip}; we know the addresses of DAVIS and DVS128")
    size = camera_size(chip) or options.size
    is_davis = "davis" in chip.lower() or size != DVS128

    def decoded() -> Iterator[tuple[Events, Array]]:
        assert size  # a file of unknown size is refused before any of it is read
        clock = Clock32()
        for block in records(path, len(header), _RECORD):
            addresses, t_us = block["address"].astype(np.int64), clock.widen(block["t"])
            yield (_davis if is_davis else _dvs128)(addresses, t_us, size)

    camera = "DAVIS" if is_davis else "DVS128"
    return Contents(
        "AEDAT 2.0",
        size,
        parts=lambda: (events for events, _ in decoded()),
        triggers=lambda: (triggers for _, triggers in decoded()),
        notes=() if chip else (f"names no camera, so its addresses are read as a {camera}'s",),
    )


def _davis(addresses: Array, t_us: Array, size: tuple[int, int]) -> tuple[Events, Array]:
    kinds = addresses & (_DAVIS_SAMPLE | _DAVIS_TRIGGER)
    is_pixel, is_trigger = kinds == 0, kinds == _DAVIS_TRIGGER
    pixels = addresses[is_pixel]
    x, y, on = (pixels >> 12) & 0x3FF, (pixels >> 22) & 0x1FF, (pixels >> 11) & 1
    triggers = make_triggers(t_us[is_trigger], addresses[is_trigger] != _DAVIS_FALLING_EDGE)
    return _upright(x, y, t_us[is_pixel], on, size), triggers


def _dvs128(addresses: Array, t_us: Array, size: tuple[int, int]) -> tuple[Events, Array]:
    is_pixel = addresses & _DVS128_TRIGGER == 0
    pixels = addresses[is_pixel]
    # Higher bits stay in y, so that the addresses of another camera fall outside the sensor.
    x, y, off = (pixels >> 1) & 0x7F, np.minimum(pixels >> 8, 0xFF), pixels & 1
    return _upright(x, y, t_us[is_pixel], 1 - off, size), make_triggers(t_us[~is_pixel], True)


def _upright(x: Array, y: Array, t_us: Array, on: Array, size: tuple[int, int]) -> Events:
    height, width = size
    return make_events(width - 1 - x, height - 1 - y, t_us, on)
