"""Splits: the datasets' own, and ours for datasets that have none or when the user asks."""

import hashlib
import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from .._support.arrays import Array
from .._support.seeds import derive_seed
from ..errors import InputError
from ..tracklets import JUNK, Id, Split, Tracklet, id_order, parse_id
from .matlab import read_mat
from .source import EventSource, Source

SEEDED_SPLITS = 10


def choose_splits(
    dataset: Source | EventSource, test_people: Sequence[Id] = (), seeded: bool = False
) -> list[Split[str]]:
    """The dataset's own splits, unless it has none or the user asks for others."""
    if dataset.official_splits and not (test_people or seeded):
        return dataset.official_splits()
    return own_splits(dataset.tracklets, test_people, dataset.query_camera)


def own_splits(
    tracklets: Collection[Tracklet], test_people: Sequence[Id] = (), query_camera: Id | None = None
) -> list[Split[str]]:
    """The split with these test people, or else ten halves that depend only on people's names."""
    tracklets = [tracklet for tracklet in tracklets if tracklet.person != JUNK]
    people = sorted({tracklet.person for tracklet in tracklets}, key=id_order)
    if test_people:
        halves = [[parse_id(str(person)) for person in test_people]]
        if unknown := [person for person in halves[0] if person not in people]:
            raise InputError(f"`test_people` names {unknown[0]}, who is not in the dataset")
    else:
        halves = [_seeded_half(people, number) for number in range(SEEDED_SPLITS)]
    return [
        replace(split_by_person(tracklets, half, query_camera), official=False) for half in halves
    ]


def _seeded_half(people: list[Id], number: int) -> list[Id]:
    return sorted(people, key=lambda person: derive_seed(number, person))[: len(people) // 2]


def split_by_person(
    tracklets: Collection[Tracklet], test_people: Iterable[Id], query_camera: Id | None
) -> Split[str]:
    """Everyone else trains. Without a `query_camera`, each test tracklet is query and gallery."""
    test = set(test_people)
    tested = [tracklet for tracklet in tracklets if tracklet.person in test]
    return Split(
        train=[tracklet.key for tracklet in tracklets if tracklet.person not in test],
        query=[each.key for each in tested if query_camera in (None, each.camera)],
        gallery=[each.key for each in tested if each.camera != query_camera],
    )


def checked_against_release(
    splits: list[Split[str]], tracklets: Collection[Tracklet], release: str, path: Path
) -> list[Split[str]]:
    """Splits from a file, marked official only if their `protocol_digest` is the release's."""
    if protocol_digest(splits, tracklets) == release:
        return splits
    logging.getLogger(__name__).warning(
        f"{path}: differs from the authors' own, so scores from it are marked as unofficial"
    )
    return [replace(split, official=False) for split in splits]


def protocol_digest(splits: list[Split[str]], tracklets: Collection[Tracklet]) -> str:
    """A hash of who is in which part of each split, and in which camera. Order does not count."""
    seen = {each.key: f"{each.person} {each.camera}" for each in tracklets}
    parts = [
        [sorted(seen[key] for key in part) for part in (split.train, split.query, split.gallery)]
        for split in splits
    ]
    return hashlib.sha256(repr(sorted(parts)).encode()).hexdigest()[:16]


def read_half_splits(path: Path, people: list[int]) -> list[list[int]]:
    """Test people from an `ls_set` table: rows of 1-based positions, the test half first."""
    rows = read_mat(path, "ls_set")
    if any(sorted(row) != list(range(1, len(people) + 1)) for row in rows.tolist()):
        raise InputError(f"{path}: splits {rows.shape[1]} people, but there are {len(people)}")
    return [[people[position - 1] for position in row[: len(row) // 2]] for row in rows]


def pick(keys: list[str], positions: Array, path: Path, first: int = 1) -> list[str]:
    """The keys at the positions that `path` gave, which count from `first`."""
    places = positions.ravel() - first
    if places.size and not 0 <= places.min() <= places.max() < len(keys):
        raise InputError(f"{path}: points past the {len(keys):,} test tracklets")
    return [keys[place] for place in places]
