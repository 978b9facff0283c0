"""Training settings from a TOML or JSON file."""

import json
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._support.text import read_text
from ..errors import InputError, require_choice
from .settings import TrainSettings

_PARSERS: dict[str, Callable[[str], Any]] = {".toml": tomllib.loads, ".json": json.loads}


def read_settings(path: Path, model: str | None = None) -> dict[str, Any]:
    """The settings in a file, checked. A run's own `settings.json` will do.

    Args:
        path: The file. Names are those of the flags, with hyphens or underscores, in any case.
        model: The model that they are for, if it is not the one that the file names.
    """
    require_choice(f"{path}: its ending", path.suffix.lower(), _PARSERS)
    text = read_text(path)
    try:
        settings: dict[str, Any] = {}
        for spelled, value in dict(_PARSERS[path.suffix.lower()](text)).items():
            name = spelled.strip().lower().replace("-", "_")
            name = "from_run" if name == "from" else name
            if name in settings:
                raise InputError(f"{name} is given twice")
            settings[name] = value
        # A flag may give the other side of the size.
        any_size = {"height": 64, "width": 64}
        TrainSettings(model, stated=any_size | settings if _has_half_a_size(settings) else settings)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: {str(error).replace('`', '')}") from error
    return settings


def _has_half_a_size(settings: dict[str, Any]) -> bool:
    return ("height" in settings) != ("width" in settings)
