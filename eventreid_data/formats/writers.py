"""Writing events as a file that other tools open, and one format as another."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from .._support.arrays import Array, Events, require_size
from .._support.files import new_file
from .._support.progress import progress_bar
from ..errors import InputError, require_range
from ..events.array import as_events, require_inside
from .contents import PART_EVENTS, UnwritableError
from .options import ReadOptions
from .readers import EventStream, in_time_order, open_recording
from .registry import writer_of

_LATEST_S = 2**62 / 1e6


def write_events(
    path: str | Path,
    events: Array | Iterable[Array],
    height: int,
    width: int,
    overwrite: bool = False,
) -> None:
    """Write events to a file. It appears only once it is whole.

    Args:
        path: The file. Its ending chooses the format: .h5, .raw, .dat, .aedat4, .es, .npz, .npy,
            .csv or .txt.
        events: A structured array with the fields x, y, t (in microseconds) and p, or an iterable
            of such arrays. Small steps backwards in time are sorted out.
        height: The sensor's height in pixels.
        width: Its width.
        overwrite: Replace a file that is already there.
    """
    path = Path(path)
    write = writer_of(path)
    require_size(height, width, path)

    def checked() -> Iterator[Events]:
        for whole in map(as_events, [events] if isinstance(events, np.ndarray) else events):
            require_inside(whole, height, width)
            for first in range(0, len(whole), PART_EVENTS):
                yield whole[first : first + PART_EVENTS]

    def in_order() -> Iterator[Events]:
        for part in in_time_order(checked(), path):
            if part[0]["t"] < 0:
                raise UnwritableError(f"cannot hold the negative time {part[0]['t']:,} µs")
            yield part

    try:
        with new_file(path, overwrite) as partial_path:
            write(partial_path, in_order(), height, width)
    except UnwritableError as error:
        raise InputError(f"{path}: {error}") from error


def export_recording(
    recording: str | Path,
    output: str | Path,
    reading: ReadOptions | None = None,
    *,
    start_s: float | None = None,
    stop_s: float | None = None,
    from_zero: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> int:
    """Write a recording, or a stretch of it, in another format. Memory stays constant.

    Only pixel events are carried over: no triggers, grey frames or motion samples.

    Args:
        recording: The file to read.
        output: The file to write. Its ending chooses the format.
        reading: How to read `recording`, where the file does not say.
        start_s: Leave out events before this time, in seconds on the recording's own clock.
        stop_s: Leave out events from this time on.
        from_zero: Count time from `start_s`, or else from the first event.
        overwrite: Replace a file that is already there.
        progress: Show a progress bar.

    Returns:
        The number of events written.

    Example:
        ```python
        export_recording("hall.raw", "door.h5", start_s=12, stop_s=15.5)
        ```
    """
    stream, output = open_recording(recording, reading), Path(output)
    if output.exists() and output.samefile(stream.path):
        raise InputError(f"{output}: is the recording itself; choose another output")
    start_us, stop_us = _microseconds("start_s", start_s), _microseconds("stop_s", stop_s)
    if start_us is not None and stop_us is not None and stop_us <= start_us:
        raise InputError(f"`stop_s={stop_s:g}` must be later than `start_s={start_s:g}`")
    count = 0

    def kept(advance: Callable[[int], None]) -> Iterator[Events]:
        nonlocal count
        zero_us = start_us
        for part in _between(stream, start_us, stop_us):
            if from_zero:
                zero_us = int(part[0]["t"]) if zero_us is None else zero_us
                part = part.copy()
                part["t"] -= zero_us
            count += len(part)
            advance(len(part))
            yield part

    with progress_bar("Events", None, shown=progress) as advance:
        write_events(output, kept(advance), stream.height, stream.width, overwrite)
    return count


def _microseconds(name: str, seconds: float | None) -> int | None:
    if seconds is None:
        return None
    require_range(name, seconds, -_LATEST_S, _LATEST_S)
    return round(seconds * 1e6)


def _between(stream: EventStream, start_us: int | None, stop_us: int | None) -> Iterator[Events]:
    """The parts of a stretch of time. A stretch without any event is taken for a mistake."""
    first_us, last_us, is_empty = None, 0, True
    for part in stream.in_time_order():
        times = part["t"]
        first_us, last_us = times[0] if first_us is None else first_us, times[-1]
        start = 0 if start_us is None else times.searchsorted(start_us)
        stop = len(part) if stop_us is None else times.searchsorted(stop_us)
        if start < stop:
            is_empty = False
            yield part[start:stop]
        if stop < len(part) and not is_empty:
            return
    if is_empty and first_us is not None:
        raise InputError(
            f"{stream.path}: has no events between `start_s` and `stop_s`; its own clock runs from "
            f"{first_us / 1e6:.6f} s to {last_us / 1e6:.6f} s"
        )
