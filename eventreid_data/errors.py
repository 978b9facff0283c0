"""The one exception that means "the input is at fault", and checks that raise it."""

import math
from collections.abc import Collection


class InputError(ValueError):
    """A file or a setting cannot be used. The message is one line naming it and the cause."""


def require_range(name: str, value: float, low: float, high: float = math.inf) -> None:
    """Refuse a value outside `[low, high]`, or one that is not finite."""
    if not (low <= value <= high and math.isfinite(value)):
        allowed = f"at least {low:,}" if high == math.inf else f"between {low:,} and {high:,}"
        raise InputError(f"{name} must be {allowed}, not {value}")


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
