"""MARS: `bbox_{train,test}/0001/0001C1T0001F001.jpg`, with tables in `info/`."""

import os
import re
from pathlib import Path

from .._support.listing import find, list_folder
from .._support.text import read_lines
from ..errors import InputError
from ..media.footage import Footage, ImageFiles
from ..tracklets import JUNK, Split, Tracklet
from .source import Source, find_nearby, locate, pick, read_mat, require

_ORIGIN = "info/ is a separate download, from github.com/liangzheng06/MARS-evaluation"
_NAME = re.compile(r"((\d{4}|00-1)C(\d+)T\d+)F\d+\.jpg", re.IGNORECASE)


def read(root: Path) -> Source:
    folder = locate(root, "bbox_train", "MARS")
    info = find_nearby(folder, ["info"]) or folder / "info"
    train, test = (_read_part(folder, info, part) for part in ("train", "test"))

    def official_splits() -> list[Split[str]]:
        path = require(info, "query_IDX.mat", _ORIGIN)
        query = pick([tracklet.key for tracklet in test], read_mat(path, "query_IDX"), path)
        gallery = [tracklet.key for tracklet in test if tracklet.person != JUNK]
        return [Split([tracklet.key for tracklet in train], query, gallery)]

    return Source(folder, train | test, official_splits, one_size=True)


def _read_part(folder: Path, info: Path, part: str) -> dict[Tracklet, Footage]:
    images = require(folder, f"bbox_{part}")
    table_path = require(info, f"tracks_{part}_info.mat", _ORIGIN)
    table = read_mat(table_path, f"track_{part}_info")
    if name_list := find(info, f"{part}_name.txt"):
        names = [name for line in read_lines(name_list) if (name := _listed_name(line))]
    else:
        names = _list_images(images)
    if table.shape[1:] != (4,) or table[:, 1].max(initial=0) != len(names):
        raise InputError(
            f"{name_list or images}: has {len(names):,} images, which does not fit {table_path}"
        )

    footage: dict[Tracklet, Footage] = {}
    for row, (first, last, person, camera) in enumerate(table.tolist(), 1):
        files = names[first - 1 : last]
        match = _NAME.fullmatch(files[0]) if files else None
        if not (
            match
            and (JUNK if match[2] == "00-1" else int(match[2]), int(match[3])) == (person, camera)
            and files[-1].startswith(match[1])
        ):
            raise InputError(
                f"{name_list or images}: images {first:,} to {last:,} are not person {person} "
                f"in camera {camera}, as row {row:,} of {table_path.name} says"
            )
        footage[Tracklet(match[1], person, camera)] = ImageFiles(images / match[2], tuple(files))
    return footage


def _listed_name(line: str) -> str:
    """Titles and empty rows name no image; the tables would expose any image lost with them."""
    name = line.strip("\"',; \t")
    return name if name[-4:].lower() == ".jpg" else ""


def _list_images(images: Path) -> list[str]:
    """The published name lists are the folders' listings in plain character order."""
    people = sorted(list_folder(images)[0])
    listings = (sorted(os.listdir(images / person)) for person in people)
    return [name for listing in listings for name in listing if _NAME.fullmatch(name)]
