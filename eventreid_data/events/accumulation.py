"""Events to frames: counts per polarity, or voxel grids."""

from collections.abc import Iterator, Sequence

import numpy as np

from .._support.arrays import Array, Events, require_size
from .._support.compiled import kernel
from ..errors import InputError
from .array import NO_EVENTS, as_events, join_events, require_inside, sort_events
from .windows import Windows, require_few_frames

MAX_BYTES = 64 << 30
_STREAM_BLOCK_CELLS = 1 << 23
_DONE, _OUTSIDE_SENSOR, _OVERFLOW, _UNSORTED = range(4)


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
    """Count events into `(T, 2, H, W)` frames, OFF in channel 0, as uint8 or as wide as needed.

    Give one of `window_us`, `count`, `bins` and `edges_us`. Windows are half-open, and empty or
    partial ones are kept. Only `start_us`, `end_us` and `edges_us` can leave events out. Without
    `start_us`, fixed-time windows begin at the multiple of `window_us` that precedes the events.

    With `voxel_bins`, each window becomes a float32 grid `(voxel_bins, H, W)`: an event adds +1
    or -1, shared between the two bins nearest to it in time.
    """
    require_size(height, width)
    events = as_events(events)
    windows = Windows(window_us, count, bins, voxel_bins)
    if windows.per_image == (edges_us is None):
        raise InputError("give exactly one of window_us, count, bins and edges_us")
    if edges_us is not None and (start_us is not None or end_us is not None):
        raise InputError("edges_us already fixes the start and the end")
    if start_us is not None and end_us is not None and end_us < start_us:
        raise InputError(f"end_us, {end_us}, comes before start_us, {start_us}")

    if windows.count:
        events = events if start_us is None else events[events["t"] >= start_us]
        events = events if end_us is None else events[events["t"] < end_us]
        cuts = np.append(np.arange(0, len(events), windows.count), len(events))
        return _frames(events, cuts, None, height, width, windows.voxel_bins)

    def attempt(events: Events) -> Array:
        edges = _grid(events, windows, start_us, end_us) if edges_us is None else _edges(edges_us)
        cuts = _cuts(events, edges)
        lost = (start_us is None and cuts[0] > 0) or (end_us is None and cuts[-1] < len(events))
        if lost and edges_us is None:
            raise _UnsortedError
        return _frames(events, cuts, edges, height, width, windows.voxel_bins)

    # Most streams are sorted, and the counting pass notices those that are not at no extra cost.
    try:
        return attempt(events)
    except _UnsortedError:
        return attempt(sort_events(events))


class Framer:
    """`accumulate` for a sorted stream that arrives in parts. Yields frames with their end times.

    A count window ends at the time of the next window's first event.
    """

    def __init__(self, height: int, width: int, windows: Windows, start_us: int):
        self._size, self._windows = (height, width), windows
        self._origin_us = self._start_us = self._until_us = start_us
        self._pending: list[Events] = []
        self._waiting = 0
        self._block = max(1, _STREAM_BLOCK_CELLS // (windows.channels * height * width))

    def hold(self, events: Events) -> None:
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
        if self._windows.count:
            yield from self._by_count(np.unique([0, self._waiting]))
        elif self._until_us > self._start_us:
            yield from self._by_time(
                _grid(NO_EVENTS, self._windows, self._start_us, self._until_us)
            )

    def _by_time(self, edges: Array) -> Iterator[tuple[Array, Array]]:
        if len(edges) > 1:
            events = join_events(self._pending)
            yield from self._emit(events, _cuts(events, edges), edges[1:], edges)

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
            part = slice(first, first + self._block + 1)
            frames = _frames(
                events[cuts[first] : cuts[part][-1]],
                cuts[part] - cuts[first],
                None if edges is None else edges[part],
                *self._size,
                self._windows.voxel_bins,
            )
            yield frames, ends[first : first + self._block]


class _UnsortedError(Exception):
    pass


def _edges(edges_us: Sequence[int] | Array) -> Array:
    edges = np.asarray(edges_us)
    if edges.ndim != 1 or not len(edges) or not np.all(edges[1:] >= edges[:-1]):
        raise InputError("edges_us must be a list of rising times")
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
        count = -(-span_us // window_us)
        require_few_frames(count, start_us, end_us)
        return start_us + np.minimum(np.arange(count + 1, dtype=np.int64) * window_us, span_us)
    bins = windows.bins or 1
    return np.array([start_us - (-index * span_us // bins) for index in range(bins + 1)], np.int64)


def _frames(
    events: Events, cuts: Array, edges: Array | None, height: int, width: int, voxels: int | None
) -> Array:
    """Frame `i` takes `events[cuts[i]:cuts[i + 1]]`, which must lie within `edges`, if given."""
    if edges is not None and not _cut_cleanly(events, cuts, edges):
        raise _UnsortedError
    shape = (len(cuts) - 1, voxels or 2, height, width)
    for dtype in (np.float32,) if voxels else (np.uint8, np.uint16, np.uint32, np.uint64):
        if (size := np.prod(shape, dtype=object) * np.dtype(dtype).itemsize) > MAX_BYTES:
            raise InputError(
                f"{shape[0]:,} frames would take {size >> 30:,} GiB, over the limit of "
                f"{MAX_BYTES >> 30}; look for a stray timestamp, or accumulate the stream in parts"
            )
        frames = np.zeros(shape, dtype)
        outcome = (
            _spread(events, cuts, edges, frames) if voxels else _count(events, cuts, edges, frames)
        )
        if outcome == _UNSORTED:
            raise _UnsortedError
        if outcome == _OUTSIDE_SENSOR:
            require_inside(events[cuts[0] : cuts[-1]], height, width)
        if outcome == _DONE:
            break
    return frames


@kernel
def _cuts(events: Events, edges: Array) -> Array:
    """The first event at or after each edge. The result rises even if the times do not."""
    cuts, low = np.empty(len(edges), np.int64), 0
    for index, edge in enumerate(edges):
        high = len(events)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if events[middle]["t"] < edge else (low, middle)
        cuts[index] = low
    return cuts


@kernel
def _cut_cleanly(events: Events, cuts: Array, edges: Array) -> bool:
    clean = True
    for event in events[: cuts[0]]:
        clean &= event["t"] < edges[0]
    for event in events[cuts[-1] :]:
        clean &= event["t"] >= edges[-1]
    return clean


@kernel
def _count(events: Events, cuts: Array, edges: Array | None, frames: Array) -> int:
    height, width = np.uint64(frames.shape[2]), np.uint64(frames.shape[3])
    for index in range(len(frames)):
        cells, window = frames[index].reshape(-1), events[cuts[index] : cuts[index + 1]]
        if len(window) > len(cells) // 64:
            cells[:] = 0  # it is already; one sweep brings it into the cache faster than misses do
        start_us = 0 if edges is None else edges[index]
        span_us = np.uint64(0 if edges is None else edges[index + 1] - start_us)
        for place in range(np.uint64(len(window))):
            event = window[place]
            # As unsigned numbers, negative ones fail the same comparison as large ones.
            x, y = np.uint64(np.uint16(event["x"])), np.uint64(np.uint16(event["y"]))
            if edges is not None and np.uint64(event["t"] - start_us) >= span_us:
                return _UNSORTED
            if x >= width:
                return _OUTSIDE_SENSOR
            if y >= height:
                return _OUTSIDE_SENSOR
            cell = (np.uint64(event["p"]) * height + y) * width + x
            cells[cell] += 1
            if not cells[cell]:
                return _OVERFLOW
    return _DONE


@kernel
def _spread(events: Events, cuts: Array, edges: Array | None, frames: Array) -> int:
    bins, height, width = frames.shape[1:]
    for index, grid in enumerate(frames):
        window = events[cuts[index] : cuts[index + 1]]
        if edges is None:
            start_us, end_us = window["t"].min(), window["t"].max()
        else:
            start_us, end_us = edges[index], edges[index + 1]
        bins_per_us = (bins - 1) / max(1.0, float(end_us) - float(start_us))
        for event in window:
            x, y, t_us = event["x"], event["y"], event["t"]
            if edges is not None and not start_us <= t_us < end_us:
                return _UNSORTED
            if not (0 <= x < width and 0 <= y < height):
                return _OUTSIDE_SENSOR
            position = min(np.uint64(t_us - start_us) * bins_per_us, bins - 1)
            lower, sign = int(position), 2.0 * event["p"] - 1
            grid[lower, y, x] += sign * (1 - (position - lower))
            grid[min(lower + 1, bins - 1), y, x] += sign * (position - lower)
    return _DONE
