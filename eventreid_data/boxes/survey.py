"""A thin sample of a recording's events, which is enough to tell where its people are."""

from typing import NamedTuple

import numpy as np

from .._support.arrays import Array, Events
from .._support.compiled import kernel

_EVENTS_A_SECOND = 20_000
_MOST_EVENTS = 2_000_000
_FEWEST_OF_A_PART = 64


class Sample(NamedTuple):
    """Events in time order, column by column."""

    t_us: Array
    x: Array
    y: Array


class Survey:
    """Takes a recording's parts in time order, and keeps a sample of bounded size.

    Attributes:
        first_us: The time of the first event.
        last_us: The time of the last event so far.
        event_count: How many events it has been given.
        complete: Set by the caller once the recording has ended.
    """

    def __init__(self) -> None:
        self.first_us = self.last_us = self.event_count = 0
        self.complete = False
        self._parts: list[Sample] = []
        self._kept = 0
        self._events_a_second: float = _EVENTS_A_SECOND

    def add(self, events: Events) -> None:
        """Take the next part, which is sorted and not empty."""
        start_us, self.last_us = int(events[0]["t"]), int(events[-1]["t"])
        if not self.event_count:
            self.first_us = start_us
        self.event_count += len(events)
        wanted = max(_FEWEST_OF_A_PART, self._events_a_second * (self.last_us - start_us) / 1e6)
        self._parts.append(Sample(*_columns(events, max(1, round(len(events) / wanted)))))
        self._kept += len(self._parts[-1].t_us)
        if self._kept > _MOST_EVENTS:
            self._parts = [Sample(*(column[::2].copy() for column in self.sample()))]
            self._kept = len(self._parts[0].t_us)
            self._events_a_second /= 2

    def sample(self) -> Sample:
        """What has been kept so far."""
        if len(self._parts) > 1:
            self._parts = [Sample(*map(np.concatenate, zip(*self._parts, strict=True)))]
        return self._parts[0]


@kernel
def _columns(events: Events, stride: int) -> tuple[Array, Array, Array]:
    count = (len(events) + stride - 1) // stride
    t_us, x, y = np.empty(count, np.int64), np.empty(count, np.int16), np.empty(count, np.int16)
    for index in range(count):
        event = events[index * stride]
        t_us[index], x[index], y[index] = event["t"], event["x"], event["y"]
    return t_us, x, y
