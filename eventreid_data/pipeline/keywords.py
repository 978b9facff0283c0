"""Plain keywords as settings, so that `convert(..., window_ms=20, workers=1)` works."""

from collections.abc import Mapping
from dataclasses import fields, replace
from difflib import get_close_matches
from typing import Any, TypeVar

from ..errors import InputError
from ..events.windows import Windows
from ..simulation.sensor import Sensor
from .settings import ConvertSettings, StoreSettings, WorkOptions

Settings = TypeVar("Settings", bound=StoreSettings)


def _names(kind: Any) -> list[str]:
    return [each.name for each in fields(kind)]


_WINDOW_NAMES = [*_names(Windows), "window_ms"]


def with_keywords(
    settings: Settings, options: WorkOptions | None, keywords: Mapping[str, Any]
) -> tuple[Settings, WorkOptions]:
    """The settings and the options, with each keyword put in its place.

    A keyword is a field of either, or of `Windows`, or `window_ms`. With `ConvertSettings` it may
    also be a field of `Sensor`, and `sensor` may name a preset.
    """
    simulated = isinstance(settings, ConvertSettings)
    known = [*_names(settings), *_names(WorkOptions), *_WINDOW_NAMES]
    known += _names(Sensor) if simulated else []
    for name in keywords:
        if name not in known:
            hint = "".join(
                f"; did you mean `{each}`?" for each in get_close_matches(name, known, 1)
            )
            raise InputError(f"`{name}` is not a setting here{hint}")

    def among(names: list[str]) -> dict[str, Any]:
        return {name: keywords[name] for name in names if name in keywords}

    changes = among(_names(settings))
    changes["windows"] = _windows(changes.get("windows", settings.windows), among(_WINDOW_NAMES))
    if isinstance(settings, ConvertSettings):
        sensor = Sensor.of(changes.get("sensor", settings.sensor))
        changes["sensor"] = replace(sensor, **among(_names(Sensor)))
    options = replace(options or WorkOptions(), **among(_names(WorkOptions)))
    return replace(settings, **changes), options


def _windows(windows: Windows, changes: dict[str, Any]) -> Windows:
    """A way of cutting replaces the one before, but the voxel bins stay unless they are named."""
    given = Windows.of(**changes)
    cutting = windows if given.per_image else given
    return replace(cutting, voxel_bins=given.voxel_bins or windows.voxel_bins)
