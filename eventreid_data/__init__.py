"""Person re-identification with event cameras."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .simulation.sensor import Sensor

if TYPE_CHECKING:
    from .events.accumulation import accumulate
    from .formats.readers import read_events, stream_events
    from .formats.writers import write_events
    from .pipeline.simulate import simulate
    from .simulation.simulator import Simulator
    from .store.reader import open_store

__all__ = [
    "InputError",
    "Sensor",
    "Simulator",
    "accumulate",
    "open_store",
    "read_events",
    "simulate",
    "stream_events",
    "write_events",
]

# Imported on first use, so that `eventreid --help` does not wait for numba and h5py.
_HOMES = {
    "Simulator": ".simulation.simulator",
    "accumulate": ".events.accumulation",
    "open_store": ".store.reader",
    "read_events": ".formats.readers",
    "simulate": ".pipeline.simulate",
    "stream_events": ".formats.readers",
    "write_events": ".formats.writers",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
