"""Tracklets and splits: who was seen by which camera, and who trains or is searched for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

Id = int | str
"""A person or a camera as the dataset names it. Names that are numbers are ints."""

JUNK = -1
"""The person id of detections that count as neither right nor wrong."""


@dataclass(frozen=True)
class Tracklet:
    """One person's unbroken passage before one camera.

    Args:
        key: Its name, which no other tracklet of the dataset has.
        person: Who it shows.
        camera: Which camera saw them.
    """

    key: str
    person: Id
    camera: Id


Member = TypeVar("Member")


@dataclass(frozen=True)
class Split(Generic[Member]):
    """Which tracklets train a model, and which test it.

    Sources list tracklets' keys here, and an opened store lists their records.

    Args:
        train: The tracklets to train on.
        query: The tracklets whose person is searched for.
        gallery: The tracklets among which each query is searched for.
        official: Whether the dataset's authors made this split, so that its scores compare with
            published ones.
    """

    train: list[Member]
    query: list[Member]
    gallery: list[Member]
    official: bool = True


def parse_id(name: str) -> Id:
    """`"0007"` is 7; any other text stays as it is."""
    digits = name.removeprefix("-")
    return int(name) if digits.isascii() and digits.isdigit() and len(digits) < 19 else name


def id_order(identifier: Id) -> tuple[bool, Id]:
    """Sort key: numbers first, then text."""
    return isinstance(identifier, str), identifier


def numbered(ids: Iterable[Id]) -> dict[Id, int]:
    """An integer for each id: numbers stay, and text follows the largest of them."""
    unique = set(ids)
    numbers: dict[Id, int] = {each: each for each in unique if isinstance(each, int)}
    names = sorted(each for each in unique if isinstance(each, str))
    first = max([0, *numbers.values()]) + 1
    return numbers | {name: number for number, name in enumerate(names, first)}
