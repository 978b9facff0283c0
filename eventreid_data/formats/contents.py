"""What the reader of each format returns, and the few parts that several readers share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from .._support.arrays import Array
from .._support.words import listed
from ..errors import InputError

PART_EVENTS = 1 << 18
"""Few enough to stay in the cache, and enough to hide Python's overhead."""

TRIGGER = np.dtype([("t", np.int64), ("rising", np.bool_), ("channel", np.uint8)])
"""An edge on one of the camera's trigger inputs, with `t` in microseconds."""

Stream = TypeVar("Stream")


@dataclass(frozen=True)
class Contents:
    """An event file whose header has been read.

    Args:
        format: The format's name, as `eventreid info` shows it.
        size: The sensor's height and width, or None if the file does not say.
        parts: Gives the events in file order, afresh on each call, as structured arrays with the
            fields x, y, t (in microseconds) and p. Parts of bounded size keep memory constant.
        triggers: Gives the edges on the trigger inputs likewise, as `TRIGGER` arrays.
        notes: What the user should be told: whatever was assumed, or is not read.
    """

    format: str
    size: tuple[int, int] | None
    parts: Callable[[], Iterable[Array]]
    triggers: Callable[[], Iterable[Array]] = tuple
    notes: tuple[str, ...] = ()


def make_triggers(t_us: Array, rising: Array | bool, channel: Array | int = 0) -> Array:
    """Pack columns as a `TRIGGER` array."""
    triggers = np.empty(len(t_us), TRIGGER)
    triggers["t"], triggers["rising"], triggers["channel"] = t_us, rising, channel
    return triggers


def choose_stream(path: Path, streams: Mapping[str, Stream], wanted: str | None) -> Stream:
    """The file's only stream of events, or the one that `wanted` names.

    A part of a name will do, such as "left" for "davis/left/events", if no other name has it.
    """
    if not streams:
        raise InputError(f"{path}: holds no stream of events")
    names = list(streams)
    if wanted is not None:
        wanted = str(wanted)
        alike = [name for name in names if wanted.lower() in name.lower()]
        names = [wanted] if wanted in streams else alike
    if len(names) == 1:
        return streams[names[0]]
    choices = listed([*streams][:8], "or") + (", and more" if len(streams) > 8 else "")
    if wanted is None:
        raise InputError(f"{path}: holds {len(streams)} streams of events; pass `stream` {choices}")
    raise InputError(f"{path}: `stream` must be {choices}, not {wanted!r}")


def require_whole_records(path: Path, start: int, record_bytes: int) -> None:
    """Refuse a file that, after `start` bytes of header, ends in the middle of a record."""
    if (path.stat().st_size - start) % record_bytes:
        raise InputError(f"{path}: truncated in the middle of a word of {record_bytes} bytes")


def records(path: Path, start: int, dtype: DTypeLike, count: int = PART_EVENTS) -> Iterator[Array]:
    """The records that follow `start` bytes of header, `count` at a time."""
    with path.open("rb") as file:
        file.seek(start)
        while len(block := np.fromfile(file, dtype, count)):
            yield block


class Clock32:
    """Widens 32-bit microsecond times, which start over every 72 minutes."""

    def __init__(self) -> None:
        self._last_us: int | None = None

    def widen(self, times: Array) -> Array:
        """The next times of the file, as int64. There must be at least one."""
        narrow = times.astype(np.uint32)
        first_us = int(narrow[0]) if self._last_us is None else self._last_us
        # A step that is taken modulo 2**32, with a sign, is right across a wrap too.
        steps_us = np.diff(narrow, prepend=np.uint32(first_us % 2**32)).view(np.int32)
        wide: Array = first_us + steps_us.cumsum(dtype=np.int64)
        self._last_us = int(wide[-1])
        return wide


def without_silence(
    parts: Iterable[Array], longest_s: int, start_us: int | None
) -> Iterator[Array]:
    """Pass sorted parts on to a format that cannot hold a long stretch without events.

    `start_us` is where its clock starts, or None if it starts at the first event.
    """
    last_us = start_us
    for number, part in enumerate(parts):
        times = part["t"]
        steps_us = np.diff(times, prepend=times[0] if last_us is None else last_us)
        worst = int(steps_us.argmax())
        if steps_us[worst] > longest_s * 1_000_000:
            at_start = number == worst == 0
            advice = "export with `from_zero=True`" if at_start else "look for a stray timestamp"
            raise UnwritableError(
                f"cannot be written across more than {longest_s:,} s without events, and there are "
                f"{steps_us[worst] / 1e6:,.0f} s before {times[worst]:,} µs; {advice}, or write "
                "another format, such as .npz"
            )
        last_us = times[-1]
        yield part


class UnwritableError(InputError):
    """The format cannot hold these events. A writer sees only a temporary name, so gives none."""
