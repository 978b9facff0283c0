"""PRID-2011: `multi_shot/cam_{a,b}/person_0001/0001.png`. Only the protocol's 178 people."""

import json
import logging
from collections.abc import Collection
from pathlib import Path

from .._support.listing import list_each, list_folder
from .._support.text import read_text
from ..errors import InputError
from ..media.footage import Footage, ImageFiles
from ..tracklets import Split, Tracklet
from .layout import find_nearby, locate, require
from .source import Source
from .splits import checked_against_release, read_half_splits, split_by_person

# Only numbers 1 to 200 are the same person in both cameras, and these have too few images.
_LEFT_OUT = {6, 19, 31, 52, 57, 62, 71, 94, 106, 120, 136}
_LEFT_OUT |= {138, 139, 142, 145, 158, 159, 166, 183, 190, 199, 200}
PEOPLE = [person for person in range(1, 201) if person not in _LEFT_OUT]
QUERY_CAMERA = "cam_a"
_RELEASE = "7d00394dd4595884"  # the `protocol_digest` of the authors' own files
_SPLIT_FILES = (
    "splits_prid2011.json",
    "train_test_splits_prid.mat",
    "train-test people splits/train_test_splits_prid.mat",
)


def read(root: Path) -> Source:
    folder = locate(root, "multi_shot", "PRID-2011")
    places = tracklet_folders(require(folder, "multi_shot"))
    images = list_each(ImageFiles.in_folder, places.values())
    footage: dict[Tracklet, Footage] = {each: images[place] for each, place in places.items()}
    return Source(folder, footage, lambda: read_splits(folder, places), QUERY_CAMERA, one_size=True)


def tracklet_folders(cameras: Path) -> dict[Tracklet, Path]:
    """From the folder that holds `cam_a` and `cam_b`. A missing one is reported in its turn."""
    places: dict[Tracklet, Path] = {}
    others = 0
    for camera in ("cam_a", "cam_b"):
        people = require(cameras, camera)
        names = {f"person_{person:04d}": person for person in PEOPLE}
        places |= {
            Tracklet(f"{camera}/{name}", person, camera): people / name
            for name, person in names.items()
        }
        others += len(set(list_folder(people)[0]) - names.keys())
    if others:
        logging.getLogger(__name__).info(
            f"{cameras}: left out {others:,} folders of people who are not among the protocol's 178"
        )
    return places


def read_splits(folder: Path, tracklets: Collection[Tracklet], above: int = 1) -> list[Split[str]]:
    """From the split file in `folder`, or up to `above` levels above it."""
    path = find_nearby(folder, _SPLIT_FILES, above)
    if path is None:
        raise InputError(
            f"{folder}: no split file here or in the folder above; add {_SPLIT_FILES[0]} or "
            f"{_SPLIT_FILES[1]}, which ships with iLIDS-VID, or pass `seeded_splits=True` "
            "for unofficial ones"
        )
    if path.suffix.lower() == ".mat":
        halves = read_half_splits(path, PEOPLE)
        splits = [split_by_person(tracklets, test, QUERY_CAMERA) for test in halves]
    else:
        splits = [
            split_by_person([t for t in tracklets if t.person in train | test], test, QUERY_CAMERA)
            for train, test in _listed_people(path)
        ]
    return checked_against_release(splits, tracklets, _RELEASE, path)


def _listed_people(path: Path) -> list[tuple[set[int], set[int]]]:
    """The training and the test people of each split. Without a list, all others train."""
    text, people = read_text(path), []
    try:
        for split in json.loads(text):
            test = {int(name[-4:]) for name in split["test"]}
            train = {int(name[-4:]) for name in split.get("train", ())} or set(PEOPLE) - test
            people.append((train, test))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not a list of splits with test people ({error})") from error
    if not people:
        raise InputError(f"{path}: lists no splits")
    for train, test in people:
        if strangers := (train | test) - set(PEOPLE):
            raise InputError(f"{path}: person {min(strangers)} is not among the protocol's 178")
        if train & test:
            raise InputError(f"{path}: person {min(train & test)} is in both train and test")
    return people
