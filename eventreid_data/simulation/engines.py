"""The simulators that `engine` chooses between. Each is imported when it is chosen."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from ..errors import require_choice
from .sensor import Sensor

if TYPE_CHECKING:
    from .._support.arrays import Array, Events, TimedImage

ENGINES = {"native": (".simulator", "Simulator"), "v2e": (".upstream", "UpstreamSimulator")}
"""By name, the module and the class."""


class Engine(Protocol):
    """What `Simulator` offers, and so what any other engine must."""

    event_count: int

    def events(self, images: Iterable["TimedImage"]) -> "Events": ...
    def counts(self, images: Iterable["TimedImage"]) -> "Array": ...


def engine_named(name: str) -> Callable[[int, int, Sensor, int], Engine]:
    """A class that takes height, width, sensor and seed."""
    require_choice("engine", name, ENGINES)
    module, class_name = ENGINES[name]
    engine: type[Engine] = getattr(import_module(module, __package__), class_name)
    return engine
