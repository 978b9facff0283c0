"""MOT files: `frame,id,left,top,width,height,conf,...`, or the columns that a header names."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path

from ..._support.tables import is_comment, read_rows, to_number
from ..._support.words import counted, listed
from ...errors import InputError
from ..box import Box, BoxFile, Corners, checked_box, counted_from
from .classes import Class, class_names, only_people

Columns = dict[str, int]
"""The position of each column that we read."""

_PLAIN_COLUMNS = ("frame", "id", "left", "top", "width", "height", "conf")
_CLASS_POSITION = 7
_SPELLINGS = {
    "frame": "frame frameid frameno framenum framenumber frameidx frameindex",
    "id": "id track trackid trackerid objectid objid targetid personid identity",
    "left": "left x x1 xmin xtl",
    "top": "top y y1 ymin ytl",
    "width": "width w",
    "height": "height h",
    "right": "right x2 xmax xbr",
    "bottom": "bottom y2 ymax ybr",
    "centre_x": "cx xc xcenter xcentre centerx centrex",
    "centre_y": "cy yc ycenter ycentre centery centrey",
    "conf": "conf confidence score notignored",
    "class": "class classid cls category categoryid label classname",
}
_COLUMN_OF = {each: column for column, names in _SPELLINGS.items() for each in names.split()}
_SHAPES = (
    {"left", "top", "width", "height"},
    {"left", "top", "right", "bottom"},
    {"centre_x", "centre_y", "width", "height"},
)

_log = logging.getLogger(__name__)


def read_mot(path: Path, person_class: Class | None = None) -> BoxFile:
    """Read the people in a MOT file, whose pixels count from 1."""
    header, rows = _header_and_rows(path)
    columns = _named_columns(path, header) if header else _plain_columns(rows)
    _require_plain_numbers(path, rows)
    boxes = [_box(f"{path}, line {line}", cells, columns) for line, cells in rows]
    first_number = min([1, *(box.frame for box in boxes)])
    boxes = counted_from(first_number, boxes)

    if "class" in columns:
        classes = [_class(cells[columns["class"]]) for _, cells in rows]
        # MOT16 and CVAT number classes from 1, and detectors trained on COCO from 0.
        first_class = 0 if 0 in classes else 1
        names = class_names([path.parent], first_class)
        classed = list(zip(classes, boxes, strict=True))
        boxes = only_people(path, classed, names, first_class, person_class)
    elif person_class is not None:
        raise InputError(f"{path}: has no column of classes for `person_class` to choose from")
    known = "specified" if first_number else "certain"
    return BoxFile(
        path, _not_ignored(path, boxes), first_number=first_number, first_number_is=known
    )


def mot_text(boxes: Iterable[Box]) -> str:
    """These boxes as the text of a MOT file."""
    return "".join(
        f"{box.frame + 1},{box.track},{box.left + 1:.2f},{box.top + 1:.2f},"
        f"{box.width:.2f},{box.height:.2f},{max(box.confidence, 0.001):.3f},-1,-1,-1\n"
        for box in boxes
    )


def _header_and_rows(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, which may be a comment or be missing, and the rows below any titles."""
    header: list[str] = []
    rows: list[tuple[int, list[str]]] = []
    for line, cells in read_rows(path, comments=False):
        if not is_comment(cells[0]) and (rows or _count_numbers(cells) > 2):
            rows.append((line, cells))
        elif not rows and not _is_foreign(cells):
            header = cells[1:] if cells[0] == "#" else cells
        elif not (rows or header or is_comment(cells[0]) or _count_numbers(cells)):
            header = cells if len(cells) >= len(_PLAIN_COLUMNS) - 1 else []
    # A sentence above a file that is parted by spaces is a title, however long.
    is_title = rows and len(header) != len(rows[0][1]) and _is_foreign(header)
    return [] if is_title else header, rows


def _count_numbers(cells: list[str]) -> int:
    return sum(to_number(cell) is not None for cell in cells[:_CLASS_POSITION])


def _is_foreign(header: list[str]) -> bool:
    """Whether a row of words has hardly any of the names that we know."""
    return sum(_plain(cell) in _COLUMN_OF for cell in header) < 2


def _plain(name: str) -> str:
    return re.sub(r"^(bbox|bb|box)", "", re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.lower()))


def _named_columns(path: Path, header: list[str]) -> Columns:
    columns: Columns = {}
    unread = []
    for position, name in enumerate(header):
        # MOT's own header ends in the world coordinates x, y, z, so the first of a name counts.
        column = _COLUMN_OF.get(_plain(name))
        if column and column not in columns:
            columns[column] = position
        elif name:
            unread.append(name)
    if "frame" not in columns or not any(shape <= columns.keys() for shape in _SHAPES):
        raise InputError(
            f"{path}: its columns must be named {', '.join(_PLAIN_COLUMNS[:6])}, in any order, "
            f"not {', '.join(header)}"
        )
    if unread:
        _log.info(f"{path}: did not use {counted(len(unread), 'column')}: {listed(unread)}.")
    return columns


def _plain_columns(rows: list[tuple[int, list[str]]]) -> Columns:
    """The eighth column is a class, unless it is MOT15's -1, or the first of x, y and z."""
    columns = {name: position for position, name in enumerate(_PLAIN_COLUMNS)}

    def has_class(cells: list[str]) -> bool:
        if len(cells) <= _CLASS_POSITION:
            return False
        kind = to_number(cells[_CLASS_POSITION])
        has_z = len(cells) > 9 and to_number(cells[9]) != -1
        return not has_z and (kind is None or (kind >= 0 and kind % 1 == 0))

    if rows and all(has_class(cells) for _, cells in rows):
        columns["class"] = _CLASS_POSITION
    return columns


def _require_plain_numbers(path: Path, rows: list[tuple[int, list[str]]]) -> None:
    """A spreadsheet may write 1041 as 1,041 or as 1.041, which would pass for a fraction."""
    with_commas = [cell for _, cells in rows for cell in cells if "," in cell]
    if not with_commas:
        return
    commas_are_decimal = any(re.fullmatch(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))", c) for c in with_commas)
    grouped = re.compile(r"[1-9]\.\d{3}(,\d+)?" if commas_are_decimal else r"[1-9],\d{3}(\.\d+)?")
    for line, cells in rows:
        if cell := next(filter(grouped.fullmatch, cells[:6]), None):
            raise InputError(f"{path}, line {line}: write {cell} without a sign for thousands")


def _box(place: str, cells: list[str], columns: Columns) -> Box:
    """One row, still with the file's own frame number."""
    row: dict[str, float] = {}
    for name, position in columns.items():
        cell = cells[position] if position < len(cells) else ""
        if not cell and name not in ("id", "conf"):
            raise InputError(f"{place}: has no {name}; a row is {','.join(columns)}")
        if cell and name != "class":
            if (number := to_number(cell)) is None:
                raise InputError(f"{place}: {cell!r} is not a number")
            row[name] = number
    if row["frame"] < 0:
        raise InputError(f"{place}: frames count from 1 or from 0")
    return checked_box(place, row["frame"], row.get("id"), _corners(row), row.get("conf", 1.0))


def _corners(row: dict[str, float]) -> Corners:
    if "left" in row and "top" in row:
        left, top = row["left"], row["top"]
    else:
        left, top = row["centre_x"] - row["width"] / 2, row["centre_y"] - row["height"] / 2
    if "right" in row and "bottom" in row:
        width, height = row["right"] - left, row["bottom"] - top
    else:
        width, height = row["width"], row["height"]
    return Corners(left - 1, top - 1, left - 1 + width, top - 1 + height)


def _class(cell: str) -> Class:
    number = to_number(cell)
    return cell if number is None else int(number)


def _not_ignored(path: Path, boxes: list[Box]) -> list[Box]:
    """In ground truth, a confidence of 0 marks a box to ignore."""
    kept = [box for box in boxes if box.confidence != 0]
    if boxes and not kept:
        raise InputError(
            f"{path}: every box has a confidence of 0, which in MOT means that it is to be "
            "ignored; set the confidences to 1, or add a header that names the columns"
        )
    if len(kept) < len(boxes):
        _log.info(f"{path}: left out {counted(len(boxes) - len(kept), 'box')} of confidence 0.")
    return kept
