"""A whole sensor's events and count frames, on the clock that boxes use."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from .._support.arrays import Array, Events
from ..errors import InputError
from ..events.accumulation import accumulate
from ..events.array import join_events
from ..events.windows import require_few_frames
from ..formats.readers import EventStream
from .box import Size
from .tracks import Clock


def first_time_us(stream: EventStream) -> int:
    """When a recording's first event happened."""
    for part in stream.in_time_order():
        return int(part[0]["t"])
    raise InputError(f"{stream.path}: holds no events")


def steady_clock(period_us: float, first_us: int) -> Clock:
    """A clock whose frame 0 holds the time `first_us`, and starts at a multiple of the period."""
    return Clock(period_us, min(first_us, round(first_us // period_us * period_us)))


def frame_events(
    parts: Iterable[Events], clock: Clock, owner: object = "the stream"
) -> Iterator[tuple[int, Events]]:
    """Cut a stream into frames, each as soon as a later event shows that it is over.

    Args:
        parts: Events in time order.
        clock: When the frames happen.
        owner: Names the stream in a message.

    Yields:
        The number and the events of each frame, from that of the first event, or frame 0 if that
        is later, to that of the last event.
    """
    frames = None
    held: list[Events] = []
    for events in parts:
        if not len(events):
            continue
        last_us = int(events[-1]["t"])
        if frames is None:
            frames = _spans_us(clock, max(0, clock.frame_at(int(events[0]["t"]))))
            frame, start_us, end_us = next(frames)
        # A live stream may run for ever, but no single part can be that long.
        require_few_frames((last_us - start_us) / clock.period_us, start_us, last_us, owner)
        while end_us <= last_us:
            since, until = _index_at(events, start_us), _index_at(events, end_us)
            yield frame, join_events([*held, events[since:until]])
            events, held = events[until:], []
            frame, start_us, end_us = next(frames)
        held.append(events[_index_at(events, start_us) :])
    if any(map(len, held)):
        yield frame, join_events(held)


def sensor_frames(
    parts: Iterable[Events], sensor: Size, clock: Clock, owner: object = "the stream"
) -> Iterator[tuple[int, Array]]:
    """`frame_events`, with each frame's events as `(2, H, W)` counts."""
    for frame, events in frame_events(parts, clock, owner):
        yield frame, count_frame(events, sensor)


def count_frame(events: Events, sensor: Size) -> Array:
    """All these events as one `(2, H, W)` frame of counts."""
    if not len(events):
        return np.zeros((2, *sensor), np.uint8)
    counts: Array = accumulate(events, *sensor, count=len(events))[0]
    return counts


def _spans_us(clock: Clock, first: int) -> Iterator[tuple[int, int, int]]:
    """Each frame from `first` on, with its start and its end."""
    for block in count(first, 256):
        frames = np.arange(block, block + 256)
        columns = (frames, clock.starts_us(frames), clock.ends_us(frames))
        yield from zip(*(column.tolist() for column in columns), strict=True)


def _index_at(events: Events, t_us: int) -> int:
    """NumPy's own search would first copy all the times out of their records."""
    return bisect_left(events["t"], t_us)
