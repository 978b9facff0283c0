"""Describing a setting once, for its checks, its flag and its help. Nothing here loads torch."""

import difflib
import inspect
import math
import numbers
import os
import typing
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from ..errors import InputError, require_choice, require_range

_KIND_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Within:
    """The range of a numeric setting, as in `tau: Annotated[float, Within(1)] = 2.0`."""

    low: float = -math.inf
    high: float = math.inf


Stripes = Annotated[int, "Pool the body in this many horizontal stripes.", Within(1, 64)]
PooledStages = Annotated[int, "Pool this many of the network's last stages.", Within(1, 4)]


@dataclass(frozen=True)
class Option:
    """A setting: its name, the type and range of its values, its default and its meaning."""

    name: str
    kind: type
    default: Any = None
    meaning: str = ""
    choices: tuple[str, ...] = ()
    within: Within | None = None

    def checked(self, value: Any) -> Any:
        """`value` in this setting's type. A wrong one raises `InputError`."""
        if self.kind not in _KIND_WORDS:
            if not is_plain(value):
                raise InputError(f"`{self.name}` must be a value that JSON can hold, not {value!r}")
            return tuple(value) if self.kind is tuple and isinstance(value, list) else value
        if value is None and self.default is None:
            return None
        value = _converted(value, self.kind)
        has_right_type = type(value) is self.kind
        if not has_right_type:
            raise InputError(f"`{self.name}` must be {_KIND_WORDS[self.kind]}, not {value!r}")
        if self.choices:
            require_choice(self.name, value, self.choices)
        if self.within:
            require_range(self.name, value, self.within.low, self.within.high)
        return value


def is_plain(value: Any) -> bool:
    """Whether a run's record, which is JSON, can hold this value."""
    if isinstance(value, tuple | list):
        return all(map(is_plain, value))
    if isinstance(value, dict):
        return all(isinstance(key, str) and is_plain(each) for key, each in value.items())
    return value is None or isinstance(value, bool | int | float | str)


def _converted(value: Any, kind: type) -> Any:
    """NumPy's numbers and paths mean the same as Python's numbers and text."""
    if isinstance(value, bool):
        return value
    if kind is int and isinstance(value, numbers.Integral):
        return int(value)
    if kind is float and isinstance(value, numbers.Real):
        return float(value)
    return os.fspath(value) if kind is str and isinstance(value, os.PathLike) else value


def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """The named arguments of a class or function. A required one has the default `empty`.

    An argument's type comes from its default. `Literal` gives choices, and `Annotated` may add a
    sentence of help and a `Within`.
    """
    signature = inspect.signature(function)
    with suppress(NameError):  # a type that is imported only for type checkers
        signature = inspect.signature(function, eval_str=True)
    return {
        name: _option_of(parameter)
        for name, parameter in signature.parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def _option_of(parameter: inspect.Parameter) -> Option:
    hint, notes = parameter.annotation, list[Any]()
    if typing.get_origin(hint) is Annotated:
        hint, *notes = typing.get_args(hint)
    is_choice = typing.get_origin(hint) is Literal
    return Option(
        parameter.name,
        hint if hint in (int, float, str, bool) else type(parameter.default),
        parameter.default,
        meaning=next((note for note in notes if isinstance(note, str)), ""),
        choices=typing.get_args(hint) if is_choice else (),
        within=next((note for note in notes if isinstance(note, Within)), None),
    )


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Words that offer the nearest known name, such as "; try epochs", if one is near."""
    nearest = difflib.get_close_matches(wrong, list(known), n=1)
    return f"; try {nearest[0]}" if nearest else ""
