"""Any recording as events: whole, or streamed in parts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._support.arrays import Events, require_size
from ..errors import InputError
from ..events.array import NO_EVENTS, is_sorted, join_events, require_inside, sort_events
from .binary import open_aedat4, open_dat, open_raw
from .contents import Contents
from .event_text import open_text
from .hdf5 import open_hdf5

MAX_BACKWARDS_US = 1_000_000
_OPENERS = {
    ".raw": open_raw,
    ".dat": open_dat,
    ".aedat4": open_aedat4,
    ".h5": open_hdf5,
    ".hdf5": open_hdf5,
}
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
RECORDING_SUFFIXES = (*_OPENERS, *_TEXT_SUFFIXES)


@dataclass(frozen=True)
class Recording:
    events: Events
    height: int
    width: int


@dataclass(frozen=True)
class EventStream:
    """Iterate over it, any number of times, for event arrays of bounded size in file order."""

    path: Path
    height: int
    width: int
    format: str
    _contents: Contents

    def __iter__(self) -> Iterator[Events]:
        for events in self._contents.parts():
            require_inside(events, self.height, self.width, self.path)
            if len(events):
                yield events

    def in_time_order(self) -> Iterator[Events]:
        return in_time_order(self, self.path)


def stream_events(
    path: str | Path,
    height: int | None = None,
    width: int | None = None,
    time_unit: str | None = None,
) -> EventStream:
    """Open a recording. Give the sensor's size, or a text file's time unit, where it does not."""
    path = Path(path)
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
    if suffix not in RECORDING_SUFFIXES:
        raise InputError(f"{path}: a recording ends in one of {', '.join(RECORDING_SUFFIXES)}")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    if (height is None) != (width is None):
        raise InputError("give both the sensor's height and its width, or neither")
    contents = _OPENERS[suffix](path) if suffix in _OPENERS else open_text(path, time_unit)
    size = contents.size if height is None or width is None else (height, width)
    if size is None:
        raise InputError(
            f"{path}: does not give the sensor's size; pass --sensor-height and --sensor-width"
        )
    require_size(*size, path)
    return EventStream(path, *size, contents.format, contents)


def read_events(
    path: str | Path,
    height: int | None = None,
    width: int | None = None,
    time_unit: str | None = None,
) -> Recording:
    """All of a recording, in file order and on the file's own clock."""
    stream = stream_events(path, height, width, time_unit)
    return Recording(join_events(list(stream)), stream.height, stream.width)


def in_time_order(parts: Iterable[Events], owner: object) -> Iterator[Events]:
    """Mend the small steps backwards that real sensors make. A large one is a fault."""
    held, released_us = NO_EVENTS, None
    for part in parts:
        if not is_sorted(part):
            _require_small_steps(part, owner)
            part = sort_events(part)
        if len(held) and part[0]["t"] < held[-1]["t"]:
            too_late = released_us is not None and part[0]["t"] < released_us
            if too_late or held[-1]["t"] - part[0]["t"] > MAX_BACKWARDS_US:
                raise _backwards(owner, held[-1]["t"], part[0]["t"])
            merged = sort_events(join_events([held, part]))
            held, part = merged[: len(held)], merged[len(held) :]
        if len(held):
            released_us = held[-1]["t"]
            yield held
        held = part
    if len(held):
        yield held


def _require_small_steps(events: Events, owner: object) -> None:
    times = events["t"]
    worst = int(np.argmin(np.diff(times)))
    if times[worst] - times[worst + 1] > MAX_BACKWARDS_US:
        raise _backwards(owner, times[worst], times[worst + 1])


def _backwards(owner: object, before_us: int, after_us: int) -> InputError:
    return InputError(
        f"{owner}: time runs back from {before_us:,} to {after_us:,} µs; look for a stray "
        "timestamp, or for two recordings in one file"
    )
