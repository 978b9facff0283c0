"""Folders of YOLO files: one for each frame, with rows of `class cx cy w h [conf] [id]`."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..._support.listing import list_folder, with_suffix
from ..._support.tables import read_rows, to_number
from ..._support.words import counted
from ...errors import InputError
from ..box import Box, BoxFile, Corners, Size, checked_box
from .classes import CLASS_LISTS, Class, class_names, only_people

# Roboflow turns walk-0012.jpg into walk-0012_jpg.rf.HASH.txt.
_FRAME_NAME = re.compile(
    r"(?i)(?P<video>.*?)(?P<number>\d+)([_.](jpe?g|png|bmp))*(\.rf\.\w+)?\.txt"
)
# CVAT writes frame_000000.txt, and Roboflow walk_mp4-0000. Ultralytics starts at walk_1.txt.
_COUNTS_FROM_ZERO = re.compile(r"(?i)frame_\d{6}\D|.*_(mp4|mov|avi|mkv)-\d+\D")
_NOT_FRAMES = re.compile(r"(?i)readme.*|(train|val|valid|test)\.txt")
_DEEPEST_FOLDER = 2  # train/labels, or labels/train

_log = logging.getLogger(__name__)


class _Row(NamedTuple):
    place: str
    frame: int
    kind: int
    corners: Corners
    rest: list[float]
    """Nothing, a confidence, a track id, or both."""


def read_yolo(folder: Path, sensor: Size, person_class: Class | None = None) -> BoxFile:
    """Read the people in a folder, or in a dataset's sub-folders, onto a sensor of this size."""
    files = _frame_files(folder)
    from_zero = 0 in files or all(_COUNTS_FROM_ZERO.match(path.name) for path in files.values())
    first_number = 0 if from_zero else 1
    rows = [
        row for number, path in files.items() for row in _rows(path, number - first_number, sensor)
    ]
    sixth_is_id = _sixth_column_holds_ids(rows)
    classed = [(row.kind, _box(row, sixth_is_id)) for row in rows]
    names = class_names(_folders_of_dataset(folder), first=0)
    boxes = only_people(folder, classed, names, 0, person_class)
    known = "certain" if 0 in files else "guessed"
    return BoxFile(
        folder,
        boxes,
        image_size=sensor,
        is_relative=True,
        first_number=first_number,
        first_number_is=known,
    )


def _folders_of_dataset(folder: Path) -> list[Path]:
    """Where a list of classes may lie: with the labels, or above `train/labels` and its like."""
    folders = [folder.absolute(), folder.absolute().parent]
    if folders[1].name.lower() in ("labels", "train", "val", "valid", "test"):
        folders.append(folders[1].parent)
    return folders


def _text_files(folder: Path, depth: int = 0) -> Iterator[Path]:
    folders, names = list_folder(folder)
    yield from (folder / name for name in with_suffix(names, (".txt",)))
    for name in folders if depth < _DEEPEST_FOLDER else []:
        yield from _text_files(folder / name, depth + 1)


def _frame_files(folder: Path) -> dict[int, Path]:
    """Each frame's file, by the number in its name."""
    files: dict[int, Path] = {}
    videos: dict[str, Path] = {}
    unnumbered = []
    for path in _text_files(folder):
        if named := _FRAME_NAME.fullmatch(path.name):
            videos.setdefault(named["video"].lower(), path)
            other = files.setdefault(int(named["number"]), path)
            if other != path or len(videos) > 1:
                other = other if other != path else next(iter(videos.values()))
                raise InputError(
                    f"{folder}: {other.name} and {path.name} are not two frames of one video; "
                    "give each video a folder, without augmented copies"
                )
        elif path.name.lower() not in CLASS_LISTS and not _NOT_FRAMES.fullmatch(path.name):
            unnumbered.append(path.name)
    if unnumbered:
        _log.warning(
            f"{folder}: left out {counted(len(unnumbered), 'file')} with no frame number at the "
            f"end of the name, such as {unnumbered[0]}."
        )
    return files


def _rows(path: Path, frame: int, sensor: Size) -> Iterator[_Row]:
    height, width = sensor
    for index, (line, cells) in enumerate(read_rows(path)):
        place = f"{path}, line {line}"
        numbers = [number for number in map(to_number, cells) if number is not None]
        if index == 0 and len(numbers) < 2:
            continue  # a header
        fits = 5 <= len(numbers) == len(cells) <= 7 and numbers[0] % 1 == 0
        if not (fits and all(-1 <= fraction <= 2 for fraction in numbers[1:5])):
            raise InputError(f"{place}: a YOLO row is `class cx cy w h [conf] [id]`, in 0..1")
        kind, x, y, across, down, *rest = numbers
        left, right = (x - across / 2) * width, (x + across / 2) * width
        top, bottom = (y - down / 2) * height, (y + down / 2) * height
        yield _Row(place, frame, int(kind), Corners(left, top, right, bottom), rest)


def _sixth_column_holds_ids(rows: list[_Row]) -> bool:
    """A last, sixth number is a confidence or a track id. One row cannot tell: 1 may be either."""
    sixths = Counter((row.frame, row.rest[0]) for row in rows if len(row.rest) == 1)
    if any(value % 1 for _, value in sixths):
        return False
    only_ones = all(value == 1 for _, value in sixths)
    return not (only_ones and max(sixths.values(), default=0) > 1)


def _box(row: _Row, sixth_is_id: bool) -> Box:
    confidence, track = 1.0, None
    if len(row.rest) == 2:
        confidence, track = row.rest
    elif row.rest and sixth_is_id:
        track = row.rest[0]
    elif row.rest:
        confidence = row.rest[0]
    return checked_box(row.place, row.frame, track, row.corners, confidence)
