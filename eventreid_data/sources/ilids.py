"""iLIDS-VID: `sequences/cam{1,2}/person001/cam1_person001_00317.png`."""

import re
from collections.abc import Collection
from pathlib import Path

from .._support.listing import list_each, list_folder
from ..errors import InputError
from ..media.footage import Footage, ImageFiles
from ..tracklets import Split, Tracklet
from .layout import find_nearby, locate, not_found, report_left_out, require
from .source import Source
from .splits import checked_against_release, read_half_splits, split_by_person

QUERY_CAMERA = 1
_RELEASE = "2f7de98271fae6d9"  # the `protocol_digest` of the authors' own files
_SPLIT_NAME = "train_test_splits_ilidsvid.mat"
_SPLIT_FILES = (f"train-test people splits/{_SPLIT_NAME}", _SPLIT_NAME)


def read(root: Path) -> Source:
    folder = locate(root, "sequences/cam1", "iLIDS-VID")
    places = tracklet_folders(require(folder, "sequences"))
    images = list_each(ImageFiles.in_folder, places.values())
    footage: dict[Tracklet, Footage] = {each: images[place] for each, place in places.items()}
    return Source(folder, footage, lambda: read_splits(folder, places), QUERY_CAMERA, one_size=True)


def tracklet_folders(sequences: Path) -> dict[Tracklet, Path]:
    """From the folder that holds `cam1` and `cam2`."""
    cameras = {camera: require(sequences, f"cam{camera}") for camera in (1, 2)}
    # People come from both cameras, so that a folder lost from one is noticed.
    names, others = {}, []
    for people in cameras.values():
        for name in list_folder(people)[0]:
            if match := re.fullmatch(r"person(\d+)", name, re.IGNORECASE):
                names[int(match[1])] = name
            else:
                others.append(people / name)
    if not names:
        raise not_found(cameras[1], "a camera of iLIDS-VID", "folders like person001")
    report_left_out(sequences, others, "as they are not named like person001")
    return {
        Tracklet(f"cam{camera}/{name}", person, camera): people / name
        for camera, people in cameras.items()
        for person, name in sorted(names.items())
    }


def read_splits(folder: Path, tracklets: Collection[Tracklet], above: int = 1) -> list[Split[str]]:
    """From the split file in `folder`, or up to `above` levels above it."""
    path = find_nearby(folder, _SPLIT_FILES, above)
    if path is None:
        raise InputError(
            f"{folder}: no '{_SPLIT_FILES[0]}' here or in the folder above; it is in the iLIDS-VID "
            "archive. Add it, or pass `seeded_splits=True` for unofficial ones"
        )
    people = sorted({int(tracklet.person) for tracklet in tracklets})
    halves = read_half_splits(path, people)
    splits = [split_by_person(tracklets, test, QUERY_CAMERA) for test in halves]
    return checked_against_release(splits, tracklets, _RELEASE, path)
