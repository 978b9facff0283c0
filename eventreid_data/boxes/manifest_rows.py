"""A manifest's rows as people type and save them, with each cell as its column means it."""

import difflib
import logging
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._support.tables import is_comment, read_rows, separator_of, to_number
from .._support.text import read_lines
from .._support.words import counted, listed
from ..errors import InputError
from ..formats.options import READ_COLUMNS
from .labelled import AUTO, TRIGGERS

PATH_COLUMNS = ("boxes", "frame_times", "video", "homography")
_KINDS: dict[str, type] = {
    **dict.fromkeys(("recording", "camera", "person", "person_class", *PATH_COLUMNS), str),
    **dict.fromkeys(("track", "image_height", "image_width"), int),
    **dict.fromkeys(("fps", "offset_ms"), float),
    **READ_COLUMNS,
}
_OTHER_NAMES = {
    "track": ("track_id", "id"),
    "person": ("person_id", "pid", "identity"),
    "camera": ("camera_id", "cam", "camid", "cam_id"),
    "fps": ("frame_rate", "framerate"),
}
# A column of the user's own may be called anything, but these words mean that it was meant for us.
_HINTS = {
    "offset_ms": re.compile(r"start|offset|delay|shift"),
    "fps": re.compile(r"rate|fps|hz"),
    "track": re.compile(r"track|^obj"),
    "person": re.compile(r"^(name|who|subject|label)$|person"),
}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<sign>[,.' \xa0\u202f])\d{3}((?P=sign)\d{3})*(\.\d+)?")

_log = logging.getLogger(__name__)


def manifest_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's place, and its filled cells by column."""
    rows = read_rows(path, comments=False)
    titles = ([column_name(cell) for cell in cells] for _, cells in rows)
    header = _columns(path, next((row for row in titles if "recording" in row and row[1:]), []))
    separator = separator_of(read_lines(path))
    for line, cells in rows:
        place = f"{path}, line {line}"
        row = dict(zip(header, cells, strict=False))
        if is_comment(cells[0]) and not _is_named_with_hash(path, header[0], row):
            continue
        if len(cells) > len(header):
            raise InputError(f"{place}: has more cells than the header has columns")
        filled = {name: cell for name, cell in row.items() if cell and name in _KINDS}
        yield place, {name: _typed(place, name, cell, separator) for name, cell in filled.items()}


def column_name(cell: str) -> str:
    """A header's cell as we spell it: "Offset (ms)" is `offset_ms`."""
    return re.sub(r"[\W_]+", "_", cell.lower()).strip("_")


def name_in(cell: str) -> str:
    """The person or camera in a cell. Spreadsheets write 7 as 7.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", unicodedata.normalize("NFC", cell))


def _is_named_with_hash(path: Path, first_column: str, row: dict[str, str]) -> bool:
    """Whether a row that starts with `#` is about the person #12, say, and not a comment."""
    first = row[first_column]
    if first_column == "recording" or first_column in PATH_COLUMNS:
        return (path.parent / first).exists()
    return "recording" in row and not re.match(r"#(\s|#|$)", first)


def _columns(path: Path, header: list[str]) -> list[str]:
    """The header in our own words. Other columns are named, or refused if they look like ours."""
    for column, others in _OTHER_NAMES.items():
        # Without a column of people, `id` may just as well be the person's.
        other = next((name for name in others if name in header), None)
        named = {"person", *_OTHER_NAMES["person"]} & set(header)
        if other and column not in header and (other != "id" or named):
            header[header.index(other)] = column
    if missing := [name for name in ("recording", "camera") if name not in header]:
        raise InputError(
            f"{path}: has no column {missing[0]}, as a manifest must; a recording needs `boxes` "
            "or `detect`"
        )
    absent = [name for name in _KINDS if name not in header]
    unknown = [name for name in header if name not in _KINDS]
    for name in header:
        if name in _KINDS and header.count(name) > 1:
            raise InputError(f"{path}: column {name} is repeated")
    for name in unknown:
        hints = difflib.get_close_matches(name, absent, 1, cutoff=0.75)
        hints += [ours for ours, words in _HINTS.items() if ours in absent and words.search(name)]
        hints += ["person"] if name == "id" and "person" in absent else []
        if hints:
            raise InputError(f"{path}: column {name} is unknown; rename it, perhaps to {hints[0]}")
    if unknown:
        named_columns = listed(name or "one with no name" for name in unknown)
        _log.info(f"{path}: did not use {counted(len(unknown), 'column')}: {named_columns}.")
    return header


def _typed(place: str, column: str, cell: str, separator: str) -> Any:
    if re.fullmatch(r"#([A-Z/0]+[!?]|N/A)", cell):
        raise InputError(f"{place}: {column} is {cell}, a spreadsheet's error")
    if column in ("person", "camera", "person_class"):
        return name_in(cell)
    if (column, cell.lower()) in (("offset_ms", AUTO), ("frame_times", TRIGGERS)):
        return cell.lower()
    kind = _KINDS[column]
    if kind is str:
        return cell
    number = to_number(cell if column == "fps" else _ungrouped(place, column, cell, separator))
    if number is None or (kind is int and number % 1 != 0):
        raise InputError(f"{place}: {column} must be a number, not {cell!r}")
    return kind(number)


def _ungrouped(place: str, column: str, cell: str, separator: str) -> str:
    """Take the thousands' signs out of 2,000, which in some countries means 2."""
    grouped = _GROUPED.fullmatch(cell)
    if not grouped:
        return cell
    sign = grouped["sign"]
    # Commas part the cells only where the point is the decimal sign.
    if sign in ",." and separator != "," and len(re.findall("[,.]", cell)) == 1:
        plain, decimal = cell.replace(sign, ""), f"{to_number(cell):g}"
        raise InputError(
            f"{place}: {column} {cell} may be {plain} or {decimal}; write one of these"
        )
    return cell if sign == "." and cell.count(".") == 1 else cell.replace(sign, "")
