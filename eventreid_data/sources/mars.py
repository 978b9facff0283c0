"""MARS: `bbox_{train,test}/0001/0001C1T0001F001.jpg`, with tables in `info/`.

EvReID's authors release the same tree with pictures of events, under `event/` beside `rgb/`.
"""

import os
import re
from dataclasses import replace
from pathlib import Path

from .._support.listing import find, list_each, list_folder
from .._support.text import read_lines
from ..errors import InputError
from ..media.footage import ImageFiles
from ..media.images import IMAGE_SUFFIXES
from ..tracklets import JUNK, Split, Tracklet
from .layout import find_nearby, locate, require
from .matlab import read_mat
from .passages import EventPictures
from .source import EventSource, Source
from .splits import checked_against_release, pick

_RELEASE = "8810f4357fa872a4"  # the `protocol_digest` of the authors' own files
_ORIGIN = "info/ is a separate download, from github.com/liangzheng06/MARS-evaluation"
_NAME = re.compile(
    r"(?P<tracklet>(?P<person>\d{4}|00-1)C(?P<camera>\d+)T\d+)F\d+\.jpg", re.IGNORECASE
)
_PARTS = ("train", "test")

_Part = dict[Tracklet, ImageFiles]


def read(root: Path) -> Source:
    folder = locate(root, "bbox_train", "MARS")
    if folder.name.lower() == "event":
        raise InputError(f"{folder}: holds pictures of events; convert it as mars-events")
    info = find_nearby(folder, ["info"]) or folder / "info"
    train, test = (_read_part(require(folder, f"bbox_{part}"), info, part) for part in _PARTS)
    return Source(folder, {**train, **test}, lambda: _splits(info, train, test), one_size=True)


def read_event_pictures(root: Path) -> EventSource:
    folder = locate(root, ("event/bbox_train", "event/train"), "MARS with pictures of events")
    events, rgb = require(folder, "event"), find(folder, "rgb")
    info = find_nearby(folder, ["info", "rgb/info", "event/info"]) or folder / "info"
    parts, passages = [], {}
    for part in _PARTS:
        parts.append(_read_part(_part_in(events, part), info, part))
        colours = _part_in(rgb, part) if rgb else None
        for tracklet, pictures in parts[-1].items():
            colour = replace(pictures, path=colours / pictures.path.name) if colours else None
            passages[tracklet] = EventPictures(pictures, colour)
    return EventSource(folder, passages, lambda: _splits(info, *parts), fps=25)


def _part_in(tree: Path, part: str) -> Path:
    return find(tree, part) or require(tree, f"bbox_{part}")


def _splits(info: Path, train: _Part, test: _Part) -> list[Split[str]]:
    path = require(info, "query_IDX.mat", _ORIGIN)
    query = pick([tracklet.key for tracklet in test], read_mat(path, "query_IDX"), path)
    gallery = [tracklet.key for tracklet in test if tracklet.person != JUNK]
    split = Split([tracklet.key for tracklet in train], query, gallery)
    return checked_against_release([split], train | test, _RELEASE, info)


def _read_part(images: Path, info: Path, part: str) -> _Part:
    """A row of the table gives a first and a last line of the name list, a person and a camera."""
    table_path = require(info, f"tracks_{part}_info.mat", _ORIGIN)
    table = read_mat(table_path, f"track_{part}_info")
    name_list = find(info, f"{part}_name.txt")
    names = read_name_list(name_list) if name_list else _list_images(images)
    if table.shape[1:] != (4,) or table[:, 1].max(initial=0) != len(names):
        raise InputError(
            f"{name_list or images}: has {len(names):,} images, which does not fit {table_path}"
        )

    footage = {}
    for row, (first, last, person, camera) in enumerate(table.tolist(), 1):
        files = names[first - 1 : last]
        name = _NAME.fullmatch(files[0]) if files else None
        is_one_tracklet = name and files[-1].startswith(name["tracklet"])
        if not (name and is_one_tracklet and _seen_in(name) == (person, camera)):
            raise InputError(
                f"{name_list or images}: images {first:,} to {last:,} are not person {person} "
                f"in camera {camera}, as row {row:,} of {table_path.name} says"
            )
        tracklet = Tracklet(name["tracklet"], person, camera)
        footage[tracklet] = ImageFiles(images / name["person"], tuple(files))
    return footage


def _seen_in(name: re.Match[str]) -> tuple[int, int]:
    """The person and the camera."""
    return JUNK if name["person"] == "00-1" else int(name["person"]), int(name["camera"])


def read_name_list(path: Path) -> list[str]:
    """Titles and empty rows name no image; the tables would expose any image lost with them."""
    names = (line.strip("\"',; \t") for line in read_lines(path))
    return [name for name in names if name.lower().endswith(IMAGE_SUFFIXES)]


def _list_images(images: Path) -> list[str]:
    """The published name lists are the folders' listings in plain character order."""
    people = sorted(list_folder(images)[0])
    listings = map(sorted, list_each(os.listdir, (images / each for each in people)).values())
    return [name for listing in listings for name in listing if _NAME.fullmatch(name)]
