"""The event array, and the limits on pictures and sensors."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

EVENT = np.dtype([("x", np.int16), ("y", np.int16), ("t", np.int64), ("p", np.bool_)])
"""tonic's layout: `t` in microseconds, `p` true for ON."""

Events = NDArray[np.void]
Image = NDArray[np.uint8]
Array = NDArray[Any]
TimedImage = tuple[int, Image]
"""A time in microseconds and the grey image shown at it."""
Upsample = int | Literal["auto"]
"""Steps per image interval."""

MAX_SIDE = 8192
"""The most pixels along one side of an image or a sensor. 8K video is 7,680 wide."""


def require_size(height: int, width: int, owner: object = "the size") -> None:
    if not (1 <= height <= MAX_SIDE and 1 <= width <= MAX_SIDE):
        raise InputError(
            f"{owner}: {height} high and {width} wide; each side must be 1 to {MAX_SIDE:,} pixels"
        )


def make_events(x: Array, y: Array, t_us: Array, p: Array) -> Events:
    """Pack four columns. Polarity may be 0/1 or -1/1."""
    events = np.empty(len(t_us), EVENT)
    for name, column in (("x", x), ("y", y)):
        if len(column) and not -MAX_SIDE <= column.min() <= column.max() <= MAX_SIDE:
            raise InputError(f"events have {name} from {column.min()} to {column.max()}")
        events[name] = column
    events["t"] = t_us
    events["p"] = p > 0
    return events


def as_events(events: Array) -> Events:
    """Any structured array with fields `x`, `y`, `t` and `p`, in our layout."""
    if not {"x", "y", "t", "p"} <= set(
        getattr(getattr(events, "dtype", None), "names", None) or ()
    ):
        raise InputError("events must be a structured array with fields x, y, t and p")
    if events.dtype == EVENT:
        return np.ascontiguousarray(events)
    if events["t"].dtype.kind == "f" and not np.all(np.mod(events["t"], 1) == 0):
        raise InputError("event times must be whole microseconds; these are fractional")
    return make_events(events["x"], events["y"], events["t"], events["p"])


def join_events(parts: list[Events]) -> Events:
    """`np.concatenate`, but as bytes: NumPy copies records field by field, many times slower."""
    if len(parts) == 1:
        return parts[0]
    joined: Events = np.concatenate(
        [np.empty(0, np.uint8), *(part.view(np.uint8) for part in parts)]
    ).view(EVENT)
    return joined


def sort_events(events: Events) -> Events:
    """In time order; events with one timestamp keep theirs."""
    times = events["t"]
    if np.all(times[1:] >= times[:-1]):
        return events
    records = events.view(f"V{EVENT.itemsize}")
    return records.take(np.argsort(times, kind="stable")).view(EVENT)


def require_inside(events: Events, height: int, width: int, owner: object = "the stream") -> None:
    x, y = events["x"].view(np.uint16), events["y"].view(np.uint16)
    if len(events) and (x.max() >= width or y.max() >= height):
        stray = events[np.argmax((x >= width) | (y >= height))]
        raise InputError(
            f"{owner} has an event at x={stray['x']}, y={stray['y']}, t={stray['t']} µs, "
            f"outside a sensor {height} high and {width} wide"
        )
