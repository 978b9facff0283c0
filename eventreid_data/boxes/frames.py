"""A whole sensor's count frames, on the clock that boxes use."""

import math
from collections.abc import Iterator

import numpy as np

from .._support.arrays import Array
from ..errors import InputError
from ..events.accumulation import Framer
from ..events.array import NO_EVENTS
from ..events.windows import Windows, require_few_frames
from ..formats.readers import EventStream
from .tracks import Clock


def first_time_us(stream: EventStream) -> int:
    for part in stream:
        return int(part["t"].min())
    raise InputError(f"{stream.path}: holds no events")


def time_span_us(stream: EventStream) -> tuple[int, int]:
    """The first and the last event's time. This reads the whole recording."""
    return first_time_us(stream), max(int(part["t"].max()) for part in stream)


def sensor_frames(stream: EventStream, clock: Clock) -> Iterator[tuple[int, Array]]:
    """Frame numbers with `(2, H, W)` counts, from the first event or frame 0, if that is later."""
    first = frame = max(0, math.floor((first_time_us(stream) - clock.offset_us) / clock.period_us))
    start_us, end_us = clock.times_us(np.array([frame, frame + 1])).tolist()
    framer = Framer(stream.height, stream.width, Windows(), start_us)
    for events in stream.in_time_order():
        last_us = int(events[-1]["t"])
        require_few_frames((last_us - start_us) // clock.period_us, start_us, last_us, stream.path)
        if frame == first:
            events = events[events["t"].searchsorted(start_us) :]
        times_us, taken = np.ascontiguousarray(events["t"]), 0
        while end_us <= last_us:
            taken, since = times_us.searchsorted(end_us), taken
            yield from ((frame, each[0]) for each, _ in framer.push(events[since:taken], end_us))
            frame += 1
            end_us = int(clock.times_us(np.array(frame + 1)))
        framer.hold(events[taken:])
    yield from ((frame, each[0]) for each, _ in framer.push(NO_EVENTS, end_us))
