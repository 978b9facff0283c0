"""Any recording as events: whole, or streamed in parts."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .._support.arrays import Array, Events, require_size
from ..errors import InputError
from ..events.array import (
    NO_EVENTS,
    as_events,
    is_sorted,
    join_events,
    require_inside,
    sort_events,
)
from .contents import PART_EVENTS, TRIGGER, Contents
from .options import ReadOptions
from .registry import reader_of

MAX_BACKWARDS_US = 1_000_000


@dataclass(frozen=True)
class Recording:
    """All events of a file, and the height and width of its sensor."""

    events: Events
    height: int
    width: int


@dataclass(frozen=True)
class EventStream:
    """An open recording. Iterate over it, any number of times, for event arrays of bounded size.

    They come in file order and on the file's own clock. It can be sent to another process.
    """

    path: Path
    height: int
    width: int
    format: str
    options: ReadOptions = field(repr=False)
    _contents: Contents = field(repr=False)

    def __iter__(self) -> Iterator[Events]:
        # Cameras write packets of a few events each, on which every later step would be slow.
        gathered: list[Events] = []
        count = 0
        for part in self._contents.parts():
            events = as_events(part)
            require_inside(events, self.height, self.width, self.path)
            if len(events):
                gathered.append(events)
                count += len(events)
            if count >= PART_EVENTS // 16:
                yield join_events(gathered)
                gathered, count = [], 0
        if gathered:
            yield join_events(gathered)

    def in_time_order(self) -> Iterator[Events]:
        """The same events, with small steps backwards in time sorted out."""
        return in_time_order(self, self.path)

    def triggers(self) -> Array:
        """The edges on the camera's trigger inputs, in time order. It is empty if there are none.

        The fields are `t` (microseconds, on the events' clock), `rising` and `channel`.
        """
        triggers = np.concatenate([np.empty(0, TRIGGER), *self._contents.triggers()])
        return triggers[np.argsort(triggers["t"], kind="stable")]

    def __reduce__(self) -> tuple[Any, ...]:
        return open_recording, (self.path, self.options, True)


def open_recording(
    path: str | Path, options: ReadOptions | None = None, quiet: bool = False
) -> EventStream:
    """`stream_events` for a caller that has its options in one object.

    Args:
        path: The file. Its ending chooses the format.
        options: What the user says about it.
        quiet: Do not log what was assumed about the file, since that has been said already.
    """
    path, options = Path(path), options or ReadOptions()
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
    read, given_size = reader_of(path), options.size
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    contents = read(path, options)
    size = contents.size or given_size
    if size is None:
        raise InputError(
            f"{path}: does not give the sensor's size; pass `sensor_height` and `sensor_width`"
        )
    if given_size not in (None, tuple(size)):
        raise InputError(
            f"{path}: says that its sensor is {size[0]} high and {size[1]} wide, which contradicts "
            f"`sensor_height={options.sensor_height}` and `sensor_width={options.sensor_width}`"
        )
    require_size(*size, path)
    for note in () if quiet else contents.notes:
        _say_once(f"{path}: {note}")
    return EventStream(path, *size, contents.format, options, contents)


@lru_cache(maxsize=256)
def _say_once(note: str) -> None:
    """One command may open a recording several times."""
    logging.getLogger(__name__).info(note)


def stream_events(
    path: str | Path,
    height: int | None = None,
    width: int | None = None,
    time_unit: str | None = None,
    **options: Any,
) -> EventStream:
    """Open a recording, to go through it in constant memory.

    Args:
        path: The file. Its ending chooses the format.
        height: The sensor's height, for a file that does not give it. Also `sensor_height`.
        width: The sensor's width. Also `sensor_width`.
        time_unit: The unit of times in a text or array file that does not name one, such as "s".
        **options: Any other field of `ReadOptions`, such as `stream="left"`.

    Example:
        ```python
        on_events = sum(part["p"].sum() for part in stream_events("hall.raw"))
        ```
    """
    given: dict[str, Any] = {"sensor_height": height, "sensor_width": width, "time_unit": time_unit}
    return open_recording(path, ReadOptions(**given | options))


def read_events(
    path: str | Path,
    height: int | None = None,
    width: int | None = None,
    time_unit: str | None = None,
    **options: Any,
) -> Recording:
    """Read all of a recording, in file order and on the file's own clock.

    Args:
        path: A recording that fits in memory, at 13 bytes an event.
        height: With `width`, the size of the sensor. Needed only if the file has none.
        width: In pixels, like `height`.
        time_unit: What a text or array file counts in, if it does not say: "s", "ms", "us" or "ns".
        **options: `stream`, `columns` and the rest of `ReadOptions`.

    Example:
        ```python
        hall = read_events("hall.raw")
        frames = accumulate(hall.events, hall.height, hall.width, window_us=33_300)
        ```
    """
    stream = stream_events(path, height, width, time_unit, **options)
    return Recording(join_events(list(stream)), stream.height, stream.width)


def in_time_order(parts: Iterable[Events], owner: object) -> Iterator[Events]:
    """Mend the small steps backwards that real sensors make. A large one is a fault.

    Each part is held back until the next has come, in case that one begins a little earlier.

    Args:
        parts: Event arrays in file order, none of them empty.
        owner: What to name in an error.
    """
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
