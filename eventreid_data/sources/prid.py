"""PRID-2011: `multi_shot/cam_{a,b}/person_0001/0001.png`. Only the protocol's 178 people."""

import json
from pathlib import Path

from .._support.text import read_text
from ..errors import InputError
from ..media.footage import Footage, ImageFiles
from ..tracklets import Split, Tracklet
from .source import Source, find_nearby, locate, read_half_splits, require, split_by_person

# Only numbers 1 to 200 are the same person in both cameras, and these have too few images.
_LEFT_OUT = {6, 19, 31, 52, 57, 62, 71, 94, 106, 120, 136}
_LEFT_OUT |= {138, 139, 142, 145, 158, 159, 166, 183, 190, 199, 200}
PEOPLE = [person for person in range(1, 201) if person not in _LEFT_OUT]
_SPLIT_FILES = (
    "splits_prid2011.json",
    "train_test_splits_prid.mat",
    "train-test people splits/train_test_splits_prid.mat",
)


def read(root: Path) -> Source:
    folder = locate(root, "multi_shot", "PRID-2011")
    footage: dict[Tracklet, Footage] = {}
    for camera in ("cam_a", "cam_b"):
        people = require(folder, f"multi_shot/{camera}")
        for person in PEOPLE:
            name = f"person_{person:04d}"
            footage[Tracklet(f"{camera}/{name}", person, camera)] = ImageFiles.in_folder(
                people / name
            )

    def official_splits() -> list[Split[str]]:
        return [split_by_person(footage, test, "cam_a") for test in _test_people(folder)]

    return Source(folder, footage, official_splits, query_camera="cam_a", one_size=True)


def _test_people(folder: Path) -> list[list[int]]:
    path = find_nearby(folder, _SPLIT_FILES)
    if path is None:
        raise InputError(
            f"{folder}: no split file here or one folder up; add {_SPLIT_FILES[0]} or "
            f"{_SPLIT_FILES[1]}, which ships with iLIDS-VID, or pass --seeded-splits "
            "for unofficial ones"
        )
    if path.suffix.lower() == ".mat":
        return read_half_splits(path, PEOPLE)
    text = read_text(path)
    try:
        halves = [[int(name[-4:]) for name in split["test"]] for split in json.loads(text)]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not a list of splits with test people ({error})") from error
    if strangers := {person for half in halves for person in half} - set(PEOPLE):
        raise InputError(f"{path}: person {min(strangers)} is not among the protocol's 178")
    return halves
