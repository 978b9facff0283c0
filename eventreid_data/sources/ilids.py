"""iLIDS-VID: `sequences/cam{1,2}/person001/cam1_person001_00317.png`."""

import re
from pathlib import Path

from .._support.listing import list_folder
from ..errors import InputError
from ..media.footage import Footage, ImageFiles
from ..tracklets import Split, Tracklet
from .source import Source, find_nearby, locate, read_half_splits, require, split_by_person

_SPLIT_NAME = "train_test_splits_ilidsvid.mat"
_SPLIT_FILES = (f"train-test people splits/{_SPLIT_NAME}", _SPLIT_NAME)


def read(root: Path) -> Source:
    folder = locate(root, "sequences/cam1", "iLIDS-VID")
    cameras = {camera: require(folder, f"sequences/cam{camera}") for camera in (1, 2)}
    # People come from both cameras, so that a folder lost from one is noticed.
    names = {
        int(match[1]): name
        for people in cameras.values()
        for name in list_folder(people)[0]
        if (match := re.fullmatch(r"person(\d+)", name, re.IGNORECASE))
    }
    footage: dict[Tracklet, Footage] = {
        Tracklet(f"cam{camera}/{name}", person, camera): ImageFiles.in_folder(people / name)
        for camera, people in cameras.items()
        for person, name in sorted(names.items())
    }

    def official_splits() -> list[Split[str]]:
        path = find_nearby(folder, _SPLIT_FILES)
        if path is None:
            raise InputError(
                f"{folder}: no '{_SPLIT_FILES[0]}' here or one folder up; it is in the iLIDS-VID "
                "archive. Add it, or pass --seeded-splits for unofficial ones"
            )
        return [split_by_person(footage, test, 1) for test in read_half_splits(path, sorted(names))]

    return Source(folder, footage, official_splits, query_camera=1, one_size=True)
