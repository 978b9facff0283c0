"""Events to frames: counts per polarity, or voxel grids."""

from collections.abc import Iterator, Sequence

import numpy as np

from .._support.arrays import Array, Events, require_size
from ..errors import InputError
from .array import NO_EVENTS, as_events, join_events, sort_events
from .counting import UnsortedError, cuts_at, to_frames
from .windows import Windows, require_few_frames

_STREAM_BLOCK_CELLS = 1 << 23


def accumulate(
    events: Array,
    height: int,
    width: int,
    *,
    window_us: int | None = None,
    count: int | None = None,
    bins: int | None = None,
    edges_us: Sequence[int] | Array | None = None,
    start_us: int | None = None,
    end_us: int | None = None,
    voxel_bins: int | None = None,
) -> Array:
    """Count events into frames.

    Give one of `window_us`, `count`, `bins` and `edges_us`. Windows are half-open, and empty or
    partial ones are kept. Only `start_us`, `end_us` and `edges_us` can leave events out.

    Args:
        events: A structured array with the fields `x`, `y`, `t` in microseconds and `p`.
        height: The sensor's height.
        width: Its width.
        window_us: Cut frames of this duration.
        count: Cut frames of this many events.
        bins: Cut this many frames of equal duration.
        edges_us: Cut at these times. Frame `i` runs from edge `i` up to edge `i + 1`.
        start_us: Leave out earlier events, and begin here. Without it, frames of `window_us` begin
            at the multiple of that duration which precedes the events.
        end_us: Leave out the events from this time on, and end here.
        voxel_bins: Make each frame a voxel grid of this many bins. An event adds +1 or -1, shared
            between the two bins nearest to it in time.

    Returns:
        Counts of shape `(T, 2, H, W)` with OFF in channel 0, as uint8 or as wide as they need.
        Voxel grids are float32, `(T, voxel_bins, H, W)`.

    Example:
        `frames = accumulate(events, 128, 64, window_us=40_000)`
    """
    require_size(height, width)
    events = as_events(events)
    windows = Windows(window_us, count, bins, voxel_bins)
    if windows.per_image == (edges_us is None):
        raise InputError("give exactly one of `window_us`, `count`, `bins` and `edges_us`")
    if edges_us is not None and (start_us is not None or end_us is not None):
        raise InputError("`edges_us` already fixes the start and the end")
    if start_us is not None and end_us is not None and end_us < start_us:
        raise InputError(f"`end_us`, {end_us}, comes before `start_us`, {start_us}")

    if windows.count:
        events = events if start_us is None else events[events["t"] >= start_us]
        events = events if end_us is None else events[events["t"] < end_us]
        cuts = np.append(np.arange(0, len(events), windows.count), len(events))
        return to_frames(events, cuts, None, height, width, windows.voxel_bins)

    def attempt(events: Events) -> Array:
        edges = _grid(events, windows, start_us, end_us) if edges_us is None else _edges(edges_us)
        cuts = cuts_at(events, edges)
        # A grid from the first event to the last misses some only if they are out of order.
        misses_early = start_us is None and cuts[0] > 0
        misses_late = end_us is None and cuts[-1] < len(events)
        if edges_us is None and (misses_early or misses_late):
            raise UnsortedError
        return to_frames(events, cuts, edges, height, width, windows.voxel_bins)

    # Most streams are sorted, and the counting pass notices those that are not at no extra cost.
    try:
        return attempt(events)
    except UnsortedError:
        return attempt(sort_events(events))


class Framer:
    """`accumulate` for a sorted stream that arrives in parts. Yields frames with their end times.

    A count window ends at the time of the next window's first event.

    Args:
        height: The sensor's height.
        width: Its width.
        windows: How to cut. With a frame per image, each call of `push` ends one.
        start_us: When the first frame begins.
    """

    def __init__(self, height: int, width: int, windows: Windows, start_us: int):
        self._size, self._windows = (height, width), windows
        self._origin_us = self._start_us = self._until_us = start_us
        self._pending: list[Events] = []
        self._waiting = 0
        self._block = max(1, _STREAM_BLOCK_CELLS // (windows.channels * height * width))

    def hold(self, events: Events) -> None:
        """Take events without cutting any frame yet."""
        if len(events):
            self._pending.append(events)
            self._waiting += len(events)

    def push(self, events: Events, until_us: int) -> Iterator[tuple[Array, Array]]:
        """Take events; no later call brings one from before `until_us`."""
        self.hold(events)
        self._until_us = until_us
        if window_us := self._windows.window_us:
            frames = (until_us - self._origin_us) // window_us
            require_few_frames(frames, self._origin_us, until_us)
            yield from self._by_time(np.arange(self._start_us, until_us + 1, window_us))
        elif count := self._windows.count:
            yield from self._by_count(np.arange(0, self._waiting, count))
        elif self._windows.per_image and until_us > self._start_us:
            yield from self._by_time(np.array([self._start_us, until_us]))

    def finish(self) -> Iterator[tuple[Array, Array]]:
        """The frames of what is left, of which the last may be partial."""
        if self._windows.count:
            yield from self._by_count(np.unique([0, self._waiting]))
        elif self._until_us > self._start_us:
            yield from self._by_time(
                _grid(NO_EVENTS, self._windows, self._start_us, self._until_us)
            )

    def _by_time(self, edges: Array) -> Iterator[tuple[Array, Array]]:
        if len(edges) > 1:
            events = join_events(self._pending)
            yield from self._emit(events, cuts_at(events, edges), edges[1:], edges)

    def _by_count(self, cuts: Array) -> Iterator[tuple[Array, Array]]:
        if len(cuts) > 1:
            events = join_events(self._pending)
            ends = events["t"][np.minimum(cuts[1:], len(events) - 1)]
            ends[cuts[1:] == len(events)] = self._until_us
            yield from self._emit(events, cuts, ends, None)

    def _emit(
        self, events: Events, cuts: Array, ends: Array, edges: Array | None
    ) -> Iterator[tuple[Array, Array]]:
        self._pending, self._waiting = [], 0
        self.hold(events[cuts[-1] :])
        self._start_us = int(ends[-1])
        for first in range(0, len(ends), self._block):
            bounds = slice(first, first + self._block + 1)  # one more than the block has frames
            block_cuts = cuts[bounds]
            frames = to_frames(
                events[block_cuts[0] : block_cuts[-1]],
                block_cuts - block_cuts[0],
                None if edges is None else edges[bounds],
                *self._size,
                self._windows.voxel_bins,
            )
            yield frames, ends[first : first + self._block]


def _edges(edges_us: Sequence[int] | Array) -> Array:
    edges = np.asarray(edges_us)
    if edges.ndim != 1 or not len(edges) or not np.all(edges[1:] >= edges[:-1]):
        raise InputError("`edges_us` must be a list of rising times")
    return (np.ceil(edges) if edges.dtype.kind == "f" else edges).astype(np.int64)


def _grid(events: Events, windows: Windows, start_us: int | None, end_us: int | None) -> Array:
    """Edges of equal windows, taking the events to be sorted."""
    if start_us is None:
        start_us = int(events[0]["t"]) if len(events) else end_us or 0
        start_us -= start_us % (windows.window_us or 1)
    if end_us is None:
        end_us = int(events[-1]["t"]) + 1 if len(events) else start_us
        end_us += (start_us - end_us) % (windows.window_us or 1)
    start_us, span_us = int(start_us), max(0, int(end_us) - int(start_us))
    if window_us := windows.window_us:
        count = _divide_up(span_us, window_us)
        require_few_frames(count, start_us, end_us)
        return start_us + np.minimum(np.arange(count + 1, dtype=np.int64) * window_us, span_us)
    bins = windows.bins or 1
    offsets_us = [_divide_up(index * span_us, bins) for index in range(bins + 1)]
    return start_us + np.array(offsets_us, np.int64)


def _divide_up(dividend: int, divisor: int) -> int:
    """In whole numbers, which stay exact where floats would not."""
    return (dividend + divisor - 1) // divisor
