"""What HDF5 attributes, or the small arrays of an archive, say about the events beside them."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from .options import named_unit_us

KEYS = {"height", "width", "sensor_height", "sensor_width", "geometry", "sensor_resolution"}
KEYS |= {"sensor_size", "time_unit", "time_units", "t_unit", "unit", "units", "t_offset"}
"""Every name that is looked for here."""


def stated_size(facts: Mapping[str, Any]) -> tuple[int, int] | None:
    """Height and width from the attributes or small arrays that go with a table."""
    with suppress(ValueError, TypeError):
        for prefix in ("", "sensor_"):
            if f"{prefix}height" in facts and f"{prefix}width" in facts:
                return _number(facts[f"{prefix}height"]), _number(facts[f"{prefix}width"])
        if "geometry" in facts:  # Prophesee's
            width, height = _text(facts["geometry"]).split("x")
            return int(height), int(width)
        if "sensor_resolution" in facts:  # event_utils'
            height, width = facts["sensor_resolution"]
            return int(height), int(width)
        if "sensor_size" in facts:  # tonic's, which has the polarities last
            width, height, _ = facts["sensor_size"]
            return int(height), int(width)
    return None


def stated_unit_us(facts: Mapping[str, Any], path: Path) -> float | None:
    """The unit of time that the attributes or small arrays of a table give."""
    for key in ("time_unit", "time_units", "t_unit", "unit", "units"):
        if key in facts and (unit_us := named_unit_us(_text(facts[key]))):
            return unit_us
        if key in facts and key.startswith("t"):
            raise InputError(f"{path}: its {key}, {_text(facts[key])!r}, is no unit that we know")
    return None


def stated_offset_us(facts: Mapping[str, Any]) -> int:
    """DSEC's `t_offset`, which is added to every time."""
    return _number(facts.get("t_offset", 0))


def _number(value: Any) -> int:
    return int(np.ravel(value)[0])


def _text(value: Any) -> str:
    return str(np.ravel(value).astype(str)[0])
