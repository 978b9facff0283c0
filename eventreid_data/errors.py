"""The one exception that means "the input is at fault", and checks that raise it.

A message names an argument as Python spells it, in backticks: "pass `overwrite=True`", or
"lower `clip_len`". The command line shows those as `--overwrite` and `--clip-len`.
"""

import math
from collections.abc import Collection


class InputError(ValueError):
    """A file or a setting cannot be used. The message is one line naming it and the cause."""


def require_range(name: str, value: float, low: float, high: float = math.inf) -> None:
    """Refuse a `value` of the argument `name` that is not finite, or not in `[low, high]`."""
    if not (low <= value <= high and math.isfinite(value)):
        allowed = f"at least {low:,}" if high == math.inf else f"between {low:,} and {high:,}"
        raise InputError(f"{_marked(name)} must be {allowed}, not {value}")


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a `value` of the argument `name` that is not among `choices`."""
    if value not in choices:
        allowed = ", ".join(map(str, choices))
        raise InputError(f"{_marked(name)} must be one of {allowed}, not {value!r}")


def _marked(name: str) -> str:
    return f"`{name}`" if name.isidentifier() else name
