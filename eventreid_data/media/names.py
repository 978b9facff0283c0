"""What the names of a folder's pictures say of their order, and of pictures that are missing."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import median_low

from .._support.listing import in_numeric_order
from ..errors import InputError

_NUMBER = re.compile(r"([0-9]+(?:[.,][0-9]+)?)")
_COUNTER = re.compile(r"([0-9]+)")
_FRACTION = re.compile(r"[0-9][.,]([0-9]+)")


def in_time_order(names: Sequence[str]) -> list[str]:
    """In the order of their numbers: 2 before 10, and 12.05 before 12.4."""
    names = in_numeric_order(list(names))
    if _has_decimals(names):
        names.sort(key=lambda name: _parts(name, _NUMBER))
    return names


def ticks_of(folder: Path, names: Sequence[str]) -> tuple[int, ...] | None:
    """Each picture's place in time, counted in intervals, or None if no picture is missing.

    The usual step between the numbers is one interval, so pictures 0, 5, 10 and 25 have the ticks
    0, 1, 2 and 5. `names` are in time order.
    """
    numbers = _changing_numbers(names)
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if not steps:
        return None
    if 0 in steps:
        first, second = names[steps.index(Decimal(0)) :][:2]
        raise InputError(f"{folder}: {first} and {second} have the same number; keep one of them")
    usual = median_low(steps)
    even_steps = sum(abs(step - usual) <= usual / 4 for step in steps)
    # Numbers that rise unevenly say little of time, and only a leap among them shows a gap.
    longest = usual * 3 / 2 if even_steps > len(steps) / 2 else usual * 10
    if max(steps) <= longest:
        return None
    intervals = (round(step / usual) if step > longest else 1 for step in steps)
    return tuple(accumulate(intervals, initial=0))


def _has_decimals(names: Sequence[str]) -> bool:
    """Whether 1.5 is one and a half, and not picture 5 of take 1."""
    fractions = {digits for name in names for digits in _FRACTION.findall(name)}
    if len({len(digits) for digits in fractions}) == 1:
        return True
    # A counter passes from .9 to .10. Decimals of varying length drop such a last zero.
    return bool(fractions) and not any(each.endswith("0") and int(each) for each in fractions)


def _parts(name: str, number: re.Pattern[str]) -> list[str | Decimal]:
    """Text and numbers in turn, without the file's ending."""
    pieces = number.split(name.rpartition(".")[0].lower() or name)
    return [
        Decimal(piece.replace(",", ".")) if place % 2 else piece
        for place, piece in enumerate(pieces)
    ]


def _changing_numbers(names: Sequence[str]) -> list[Decimal]:
    """Each name's number, if the names differ in one number and in nothing else."""
    number = _NUMBER if _has_decimals(names) else _COUNTER
    parts = [_parts(name, number) for name in names]
    if len({len(each) for each in parts}) > 1:
        return []
    changing = [column for column in zip(*parts, strict=True) if len(set(column)) > 1]
    if len(changing) != 1:
        return []
    return [each for each in changing[0] if isinstance(each, Decimal)]
