"""The loops that turn cut windows of events into counts or voxel grids."""

import math

import numpy as np

from .._support.arrays import Array, Events
from .._support.compiled import kernel
from ..errors import InputError
from .array import require_inside
from .prefetch import EVENTS_AHEAD, prefetch

MAX_BYTES = 64 << 30
_DONE, _OUTSIDE_SENSOR, _OVERFLOW, _UNSORTED = range(4)


class UnsortedError(Exception):
    """An event lies outside the window in which its place in the array puts it."""


def to_frames(
    events: Events, cuts: Array, edges: Array | None, height: int, width: int, voxels: int | None
) -> Array:
    """Frame `i` takes `events[cuts[i]:cuts[i + 1]]`, which must lie within `edges`, if given.

    Counts are tried as uint8 first, and then in wider types for as long as one overflows.
    """
    if edges is not None and not _cut_cleanly(events, cuts, edges):
        raise UnsortedError
    shape = (len(cuts) - 1, voxels or 2, height, width)
    for dtype in (np.float32,) if voxels else (np.uint8, np.uint16, np.uint32, np.uint64):
        size = math.prod(map(int, shape)) * np.dtype(dtype).itemsize
        if size > MAX_BYTES:
            raise InputError(
                f"{shape[0]:,} frames would take {size >> 30:,} GiB, over the limit of "
                f"{MAX_BYTES >> 30}; look for a stray timestamp, or accumulate the stream in parts"
            )
        frames = np.zeros(shape, dtype)
        fill = _spread if voxels else _count
        outcome = fill(events, cuts, edges, frames)
        if outcome == _UNSORTED:
            raise UnsortedError
        if outcome == _OUTSIDE_SENSOR:
            require_inside(events[cuts[0] : cuts[-1]], height, width)
        if outcome == _DONE:
            break
    return frames


@kernel
def cuts_at(events: Events, edges: Array) -> Array:
    """The first event at or after each edge. The result rises even if the times do not."""
    cuts, low = np.empty(len(edges), np.int64), 0
    for index, edge in enumerate(edges):
        high = len(events)
        while low < high:
            middle = (low + high) // 2
            if events[middle]["t"] < edge:
                low = middle + 1
            else:
                high = middle
        cuts[index] = low
    return cuts


@kernel
def _cut_cleanly(events: Events, cuts: Array, edges: Array) -> bool:
    """Whether the events outside all cuts also lie outside all edges."""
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
            prefetch(window, place + np.uint64(EVENTS_AHEAD))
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
    """Share each event's +1 or -1 between the two bins nearest to it in time."""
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
            upper, upper_share = min(lower + 1, bins - 1), position - lower
            grid[lower, y, x] += sign * (1 - upper_share)
            grid[upper, y, x] += sign * upper_share
    return _DONE
