"""The simulators that `--engine` chooses between."""

from collections.abc import Callable, Iterable
from typing import Protocol

from .._support.arrays import Array, Events, TimedImage
from .sensor import Sensor
from .simulator import Simulator
from .upstream import UpstreamSimulator


class Engine(Protocol):
    event_count: int

    def events(self, images: Iterable[TimedImage]) -> Events: ...
    def counts(self, images: Iterable[TimedImage]) -> Array: ...


ENGINES: dict[str, Callable[[int, int, Sensor, int], Engine]] = {
    "native": Simulator,
    "v2e": UpstreamSimulator,
}
"""Each takes height, width, sensor and seed."""
