"""Optional packages, and the command that installs each."""

from importlib import import_module
from typing import Any

from ..errors import InputError


def import_extra(module: str, extra: str) -> Any:
    """Import `module`, or say that the extra named `extra` installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{error.name} is not installed; run: pip install "eventreid[{extra}]"'
        ) from error
