"""The event array."""

import numpy as np

from .._support.arrays import MAX_SIDE, Array, Events
from .._support.compiled import kernel
from ..errors import InputError

EVENT = np.dtype([("x", np.int16), ("y", np.int16), ("t", np.int64), ("p", np.bool_)])
"""tonic's layout: `t` in microseconds, `p` true for ON."""
NO_EVENTS: Events = np.empty(0, EVENT)


def make_events(x: Array, y: Array, t_us: Array, p: Array, owner: object = "the stream") -> Events:
    """Pack four columns of one length. Polarity may be 0/1 or -1/1."""
    events = np.empty(len(t_us), EVENT)
    x, y, t_us, p = (
        each.astype(each.dtype.newbyteorder("="), copy=False) for each in (x, y, t_us, p)
    )
    if not len(x) == len(y) == len(t_us) == len(p):
        raise InputError(f"{owner}: x, y, t and p differ in length")
    if (stray := _pack(x, y, t_us, p, events)) >= 0:
        raise InputError(f"{owner} has an event at x={x[stray]}, y={y[stray]}, outside any sensor")
    return events


@kernel
def _pack(x: Array, y: Array, t_us: Array, p: Array, events: Events) -> int:
    """Returns the index of the first event that no sensor could hold, or -1."""
    for index, event in enumerate(events):
        if not (-MAX_SIDE <= x[index] <= MAX_SIDE and -MAX_SIDE <= y[index] <= MAX_SIDE):
            return index
        event["x"], event["y"] = np.int16(x[index]), np.int16(y[index])
        event["t"], event["p"] = np.int64(t_us[index]), p[index] > 0
    return -1


def as_events(events: Array) -> Events:
    """Any structured array with fields `x`, `y`, `t` and `p`, in our layout."""
    names = events.dtype.names if isinstance(events, np.ndarray) else None
    if not {"x", "y", "t", "p"} <= set(names or ()):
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


@kernel
def is_sorted(events: Events) -> bool:
    """Whether time never runs backwards."""
    rising = True
    for index in range(1, len(events)):
        rising &= events[index]["t"] >= events[index - 1]["t"]
    return rising


def sort_events(events: Events) -> Events:
    """In time order; events with one timestamp keep theirs."""
    if is_sorted(events):
        return events
    records = events.view(f"V{EVENT.itemsize}")
    return records.take(np.argsort(events["t"], kind="stable")).view(EVENT)


@kernel
def _first_outside(events: Events, height: int, width: int) -> int:
    for index, event in enumerate(events):
        if np.uint16(event["x"]) >= width or np.uint16(event["y"]) >= height:
            return index
    return -1


def require_inside(events: Events, height: int, width: int, owner: object = "the stream") -> None:
    """Refuse events outside a sensor of this size. The message begins with `owner`."""
    if (index := _first_outside(events, height, width)) >= 0:
        stray = events[index]
        raise InputError(
            f"{owner} has an event at x={stray['x']}, y={stray['y']}, t={stray['t']} µs, "
            f"outside a sensor {height} high and {width} wide"
        )
