"""Tracklets and splits: who was seen by which camera, and who trains or is searched for."""

from dataclasses import dataclass
from typing import Generic, TypeVar

Id = int | str
"""A person or a camera as the dataset names it. Names that are numbers are ints."""

JUNK = -1
"""The person id of detections that count as neither right nor wrong."""


@dataclass(frozen=True)
class Tracklet:
    """One person's unbroken passage before one camera."""

    key: str
    person: Id
    camera: Id


Member = TypeVar("Member")


@dataclass(frozen=True)
class Split(Generic[Member]):
    """Sources and manifests list tracklet keys here; an opened store lists tracklet records."""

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
