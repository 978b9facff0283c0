"""Which recordings make a store, and who is who in them."""

import difflib
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._support.tables import read_rows, to_number
from ..errors import InputError, require_range
from ..formats.readers import EventStream, stream_events
from ..tracklets import Id, parse_id

_REQUIRED = ("recording", "camera", "boxes")
_NUMBERS = {"fps": float, "offset_ms": float, "sensor_height": int, "sensor_width": int}
_COLUMNS = (*_REQUIRED, "track", "person", *_NUMBERS, "time_unit")


@dataclass(frozen=True)
class LabelledRecording:
    recording: Path
    boxes: Path
    camera: Id = 1
    fps: float | None = None
    """Box frames a second; by default one per 33.3 ms."""
    offset_ms: float | None = None
    """When the first box frame starts on the recording's own clock; by default at 0."""
    sensor_height: int | None = None
    sensor_width: int | None = None
    time_unit: str | None = None
    people: dict[int | None, Id] = field(default_factory=dict)
    """By track id. `None` stands for every other track."""

    def __post_init__(self) -> None:
        if self.fps is not None:
            require_range("fps", self.fps, 0.001, 100_000)
        if self.offset_ms is not None:
            require_range("offset_ms", self.offset_ms, -(10**15), 10**15)

    def open(self) -> EventStream:
        return stream_events(self.recording, self.sensor_height, self.sensor_width, self.time_unit)


def read_manifest(path: Path, **defaults: Any) -> dict[str, LabelledRecording]:
    """By each recording's name as the manifest spells it. `defaults` fill in empty cells."""
    rows = read_rows(path)
    headers = ([re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells] for _, cells in rows)
    header = next((names for names in headers if "recording" in names), [])
    if missing := [name for name in _REQUIRED if name not in header]:
        raise InputError(
            f"{path}: has no column {missing[0]}, as a manifest must; a recording needs --boxes "
            "or --detect"
        )
    _require_plain_columns(path, header)

    facts: dict[str, dict[str, Any]] = defaultdict(dict)
    people: dict[str, dict[int | None, Id]] = defaultdict(dict)
    names: dict[Path, str] = {}
    for line, cells in rows:
        place = f"{path}, line {line}"
        if len(cells) > len(header):
            raise InputError(f"{place}: has more cells than the header has columns")
        pairs = zip(header, cells, strict=False)
        row = {name: _typed(place, name, cell) for name, cell in pairs if cell and name in _COLUMNS}
        if "recording" not in row:
            raise InputError(f"{place}: names no recording")
        name = names.setdefault((path.parent / row["recording"]).resolve(), row.pop("recording"))
        track, person = row.pop("track", None), row.pop("person", None)
        if person is not None and people[name].setdefault(track, person) != person:
            raise InputError(f"{place}: that track is already person {people[name][track]}")
        for column, value in row.items():
            if facts[name].setdefault(column, value) != value:
                raise InputError(f"{place}: {name} already has {column} {facts[name][column]}")
    if not names:
        raise InputError(f"{path}: lists no recordings")
    _require_one_spelling(path, [each for labels in people.values() for each in labels.values()])
    _require_one_spelling(path, [each.get("camera") for each in facts.values()])

    recordings = {}
    for name in names.values():
        if missing := [column for column in _REQUIRED[1:] if column not in facts[name]]:
            raise InputError(f"{path}: gives no {missing[0]} for {name}")
        paths = {"recording": path.parent / name, "boxes": path.parent / facts[name]["boxes"]}
        recordings[name] = LabelledRecording(**defaults | facts[name] | paths, people=people[name])
    return recordings


def _require_plain_columns(path: Path, header: list[str]) -> None:
    """Columns of the user's own are ignored, but not one that may be a misspelling of ours."""
    absent = [name for name in _COLUMNS if name not in header]
    for name in header:
        if name in _COLUMNS and header.count(name) > 1:
            raise InputError(f"{path}: column {name} is repeated")
        if name not in _COLUMNS and (hints := difflib.get_close_matches(name, absent, 1)):
            raise InputError(f"{path}: column {name} is unknown; rename it, perhaps to {hints[0]}")


def _typed(place: str, column: str, cell: str) -> Any:
    if kind := (_NUMBERS | {"track": int}).get(column):
        number = to_number(cell)
        if number is None or (kind is int and number % 1 != 0):
            raise InputError(f"{place}: {column} must be a number, not {cell!r}")
        return kind(number)
    if column in ("person", "camera"):
        return parse_id(re.sub(r"^(\d+)[.,]0+$", r"\1", cell))  # spreadsheets write 7 as 7.0
    return cell.replace("\\", "/")


def _require_one_spelling(path: Path, names: list[Id | None]) -> None:
    """`Ann` and `ann` as two people would put one person on both sides of a split."""
    spellings: dict[str, Id | None] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", str(name)).casefold()
        if (other := spellings.setdefault(plain, name)) != name:
            raise InputError(
                f"{path}: {other} and {name} differ only in case or form; use one spelling"
            )
