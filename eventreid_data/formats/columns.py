"""Which column of a table is which: by its name, or else by what it holds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from .._support.arrays import MAX_SIDE, Array, Events
from ..errors import InputError
from .options import named_unit_us

ROLES = "txyp"
CAMERA = "camera"
# Where two names fit, the earlier pattern wins: beside `y`, a column `row` only counts lines.
_NAMES = {
    "t": (r"t|ts|times?|time_?stamps?|stamp",),
    "x": (r"xs?|x_?(pos|addr|coord)\w*|(pixel|pos)_?x", r"col|cols|columns?"),
    "y": (r"ys?|y_?(pos|addr|coord)\w*|(pixel|pos)_?y", r"rows?"),
    "p": (r"ps?|pols?|polarity|polarities|on|is_?on|on_?off", r"sign"),
    CAMERA: (r"(cam|camera|stream|source|sensor)(_?id)?",),
}
_PREFIX = re.compile(r"\A(section_)?events?[_.]")
_REMARK = re.compile(r"(?P<name>.+?)\s*(?:[(\[](?P<remark>[^()\[\]]*)[)\]]|@\d+)")
_USUAL_ORDERS = ("txyp", "xytp", "xypt")  # v2e and RPG; tonic and MVSEC; Prophesee


@dataclass(frozen=True)
class Name:
    """What a column's name says.

    Args:
        role: "t", "x", "y", "p" or "camera". None for a column that means nothing to us.
        doubt: 0 for a name that can mean nothing else, and more for one that can.
        unit_us: The unit that the name of a time column gives, in microseconds.
    """

    role: str | None
    doubt: int = 0
    unit_us: float | None = None


@lru_cache(maxsize=1024)
def read_name(text: str) -> Name:
    """The meaning of a name such as "X", "x@640", "polarity", "t_us" or "time [s]"."""
    name, remark = _PREFIX.sub("", text.strip().lower()), ""
    if match := _REMARK.fullmatch(name):
        name, remark = match["name"], match["remark"] or ""
    name = re.sub(r"[\s/-]+", "_", name)
    stem, _, last_word = name.rpartition("_")
    if stem and (named_unit_us(last_word) or last_word == "px"):
        name, remark = stem.removesuffix("_in"), last_word
    for role, patterns in _NAMES.items():
        for doubt, pattern in enumerate(patterns):
            if re.fullmatch(pattern, name):
                return Name(role, doubt, named_unit_us(remark) if role == "t" else None)
    return Name(None)


def places_by_role(names: Sequence[str]) -> dict[str, list[int]]:
    """For each role that some name has, the columns with the best claim to it."""
    meanings = [read_name(name) for name in names]
    places = {}
    for role in _NAMES:
        claims = {place: each.doubt for place, each in enumerate(meanings) if each.role == role}
        if claims:
            places[role] = [place for place in claims if claims[place] == min(claims.values())]
    return places


def names_events(names: Sequence[str]) -> bool:
    """Whether there are names for time, x, y and polarity among these."""
    return set(ROLES) <= places_by_role(names).keys()


def event_columns(lengths: Mapping[str, int], path: Path) -> list[str]:
    """Of arrays that lie side by side, by name and length: those that make a table of events."""
    names = [*lengths]
    if not names_events(names):
        return []
    places = places_by_role(names)
    needed = {lengths[names[places[role][0]]] for role in ROLES}
    if len(needed) > 1:
        raise InputError(f"{path}: truncated; x, y, t and p differ in length")
    return [name for name in names if lengths[name] in needed]


def likely_order(columns: Sequence[Array], size: tuple[int, int] | None) -> str:
    """The usual order that four unnamed columns fit best. "txyp" if others fit no better."""
    height, width = size or (MAX_SIDE, MAX_SIDE)

    def evidence(order: str) -> tuple[bool, bool]:
        t, x, y, p = (columns[order.index(role)] for role in ROLES)
        is_polarity = np.all((p == 0) | (p == 1) | (p == -1))
        is_inside = np.all((x >= 0) & (x < width) & (y >= 0) & (y < height))
        fits = bool(is_polarity and is_inside and not np.any(x % 1) and not np.any(y % 1))
        mostly_rises = np.count_nonzero(t[1:] < t[:-1]) <= len(t) // 10
        return fits, fits and bool(mostly_rises)

    return max(_USUAL_ORDERS, key=evidence)


def recast(events: Events, dtype: np.dtype[np.void]) -> Array:
    """Events in another library's structured type."""
    theirs = np.empty(len(events), dtype)
    for role in ROLES:
        theirs[role] = events[role]
    return theirs
