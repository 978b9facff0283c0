"""Splits of our own, for datasets that have none or when the user asks."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from .._support.seeds import derive_seed
from ..errors import InputError
from ..tracklets import JUNK, Id, Split, Tracklet, id_order, parse_id
from .source import split_by_person

SEEDED_SPLITS = 10


def own_splits(
    tracklets: Collection[Tracklet], test_people: Sequence[Id] = (), query_camera: Id | None = None
) -> list[Split[str]]:
    """The split with these test people, or else ten halves that depend only on people's names."""
    tracklets = [tracklet for tracklet in tracklets if tracklet.person != JUNK]
    people = sorted({tracklet.person for tracklet in tracklets}, key=id_order)
    if test_people:
        halves = [[parse_id(str(person)) for person in test_people]]
        if unknown := [person for person in halves[0] if person not in people]:
            raise InputError(f"--test-people names {unknown[0]}, who is not in the dataset")
    else:
        halves = [_seeded_half(people, number) for number in range(SEEDED_SPLITS)]
    return [
        replace(split_by_person(tracklets, half, query_camera), official=False) for half in halves
    ]


def _seeded_half(people: list[Id], number: int) -> list[Id]:
    return sorted(people, key=lambda person: derive_seed(number, person))[: len(people) // 2]
