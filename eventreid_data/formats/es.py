"""Event Stream, the format of Sepia and faery."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from .._support.arrays import Array, Events
from .._support.compiled import kernel
from .._support.extras import import_extra
from ..errors import InputError
from ..events.array import make_events
from .contents import Contents, records, without_silence
from .faery_files import cut_short, write_with_faery
from .options import ReadOptions

_HEADER_BYTES = 20
_EVENT_BYTES = 5
_FIRST_TIME_BYTE = {"dvs": 0xFE, "atis": 0xFC}
"""By the type of stream: a byte of this value or more stands alone, and only moves the clock."""
_MAX_SILENCE_S = 3600  # a silence costs 28 MB an hour


def read(path: Path, options: ReadOptions) -> Contents:
    faery = import_extra("faery", "recordings")
    with _named_faults(path):
        stream = faery.events_stream_from_file(path, file_type="es")
    width, height = stream.dimensions()
    # faery would drop half an event at the end without a word.
    overhang = 0
    for block in records(path, _HEADER_BYTES, np.uint8):
        overhang = _overhang(block, overhang, _FIRST_TIME_BYTE[stream.event_type])
    if overhang:
        raise InputError(f"{path}: truncated in the middle of an event")

    def parts() -> Iterator[Events]:
        with _named_faults(path):
            for part in stream:
                yield make_events(part["x"], part["y"], part["t"], part["on"], path)

    notes = ("its exposure measurements are not read",) if stream.event_type == "atis" else ()
    return Contents("Event Stream", (height, width), parts, notes=notes)


@contextmanager
def _named_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # faery raises plain exceptions
        raise InputError(
            f"{path}: not a sound Event Stream file of pixel events ({error})"
        ) from error


@kernel
def _overhang(block: Array, place: int, first_time_byte: int) -> int:
    """From an event that starts at `place`: how far the block's last event reaches past its end."""
    while place < len(block):
        place += 1 if block[place] >= first_time_byte else _EVENT_BYTES
    return place - len(block)


def write(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    parts = without_silence(parts, _MAX_SILENCE_S, start_us=0)
    count = write_with_faery(path, parts, height, width, "es")
    try:
        found = sum(map(len, read(path, ReadOptions()).parts()))
    except InputError as error:
        raise cut_short() from error
    if found != count:
        raise cut_short()
