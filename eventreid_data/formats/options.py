"""What a user says about a recording, where the file itself does not."""

import pickle
import re
from dataclasses import asdict, dataclass
from typing import Any

from ..errors import InputError
from . import registry

UNITS_US = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
_UNIT_SPELLINGS = {
    "s": r"s|secs?|seconds?",
    "ms": r"ms|msecs?|millis(?:econds?)?",
    "us": r"[uµμ]s|[uµμ]secs?|micros(?:econds?)?",
    "ns": r"ns|nsecs?|nanos(?:econds?)?",
}
ASK_FOR_UNIT = "pass `time_unit`, such as s, ms, 100us, us or ns"

READ_COLUMNS: dict[str, type] = {
    "sensor_height": int,
    "sensor_width": int,
    "time_unit": str,
    "stream": str,
    "columns": str,
}
"""The type of each field of `ReadOptions`, for tables that have a column for each."""


@dataclass(frozen=True)
class ReadOptions:
    """How to read a recording. A value that contradicts the file is refused.

    Args:
        sensor_height: The sensor's height in pixels, for a file that does not give it.
        sensor_width: Its width. Give both or neither.
        time_unit: The unit of the times in a text or array file that does not name one: "s", "ms",
            "us", "ns", or a multiple such as "100us". Cameras' own formats have a fixed unit.
        stream: Which camera to read from a file that holds several. The error that you get without
            it lists the names.
        columns: What the columns of a text or array file hold, such as "x,y,t,p". It replaces any
            names in the file. A column with another name is not read.
    """

    sensor_height: int | None = None
    sensor_width: int | None = None
    time_unit: str | None = None
    stream: str | None = None
    columns: str | None = None

    @classmethod
    def take(cls, keywords: dict[str, Any]) -> "ReadOptions":
        """Remove from `keywords` those that are fields of this class, and make one of them."""
        return cls(**{name: keywords.pop(name) for name in READ_COLUMNS if name in keywords})

    @property
    def size(self) -> tuple[int, int] | None:
        """Height and width, if they were given."""
        if self.sensor_height is None and self.sensor_width is None:
            return None
        if self.sensor_height is None or self.sensor_width is None:
            raise InputError("give both `sensor_height` and `sensor_width`, or neither")
        return self.sensor_height, self.sensor_width

    @property
    def unit_us(self) -> float | None:
        """Microseconds per unit of `time_unit`, if it was given."""
        return parse_time_unit(self.time_unit) if self.time_unit else None

    def record(self) -> dict[str, Any]:
        """The fields that are set."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def __reduce__(self) -> tuple[Any, ...]:
        # A spawned worker starts with only the built-in formats, so the user's travel with this.
        added = {ending: each for ending, each in registry.ADDED.items() if _pickles(each)}
        return _unpickled, (self.record(), added)


def _pickles(value: object) -> bool:
    try:
        pickle.dumps(value)
    except (pickle.PicklingError, AttributeError):
        return False  # a lambda or an inner function, which forked workers inherit anyway
    return True


def _unpickled(fields: dict[str, Any], added: dict[str, registry.Format]) -> ReadOptions:
    registry.ADDED.update(added)
    return ReadOptions(**fields)


def named_unit_us(text: str) -> float | None:
    """Microseconds per unit, or None if `text` is no unit of time."""
    for unit, spellings in _UNIT_SPELLINGS.items():
        if match := re.fullmatch(rf"(\d+\.?\d*)? ?(?:{spellings})", text.strip().lower()):
            return float(match[1] or 1) * UNITS_US[unit] or None
    return None


def parse_time_unit(text: str) -> float:
    """Microseconds per unit, from "s", "ms", "us", "ns" or a multiple such as "100us"."""
    if unit_us := named_unit_us(text):
        return unit_us
    raise InputError(f"`time_unit` must be like s, ms, 100us, us or ns, not {text!r}")
