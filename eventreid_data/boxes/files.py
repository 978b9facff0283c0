"""Box files: MOT, YOLO text and Event-ReID's JSON."""

import configparser
import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .._support.listing import find, list_folder, with_suffix
from .._support.tables import read_rows, to_number
from .._support.text import read_text
from ..errors import InputError

SEQUENCE_INFO = "seqinfo.ini"
_MAX_COORDINATE = 10**6
_MAX_FRAME = 10**13  # room for clocks that count from 1970
_MOT_COLUMNS = ("frame", "id", "left", "top", "width", "height", "conf")
_MOT_NAMES = {"trackid": "id", "track": "id", "x": "left", "y": "top", "w": "width", "h": "height"}


class Box(NamedTuple):
    """Frames and pixels count from 0, and a box ends just before `right` and `bottom`."""

    frame: int
    track: int | None
    left: float
    top: float
    right: float
    bottom: float
    confidence: float = 1.0


@dataclass(frozen=True)
class BoxFile:
    path: Path
    boxes: list[Box]
    fps: float | None = None
    offset_us: int | None = None
    """This and `fps` come from a `seqinfo.ini`, if there is one."""


def read_boxes(path: Path, height: int, width: int) -> BoxFile:
    """A MOT file, a JSON file, or a folder of YOLO or JSON files. The size is the sensor's."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    names = list_folder(path)[1] if path.is_dir() else []
    if path.is_dir() and (json_names := with_suffix(names, (".json",))):
        boxes = [box for name in json_names for box in _read_json(path / name)]
    elif path.is_dir():
        boxes = list(_read_yolo(path, with_suffix(names, (".txt",)), height, width))
    else:
        boxes = list(_read_json(path) if path.suffix.lower() == ".json" else _read_mot(path))
    if not boxes:
        raise InputError(f"{path}: holds no boxes")
    return BoxFile(path, boxes, *_sequence_info(path))


def mot_text(boxes: Iterable[Box]) -> str:
    return "".join(
        f"{box.frame + 1},{box.track},{box.left + 1:.2f},{box.top + 1:.2f},"
        f"{box.right - box.left:.2f},{box.bottom - box.top:.2f},{box.confidence:.3f},-1,-1,-1\n"
        for box in boxes
    )


def sequence_info_text(fps: float, offset_us: int) -> str:
    return f"[Sequence]\nframeRate={fps!r}\noffsetUs={offset_us}\n"


def _checked(place: str, frame: float, track: float | None, *corners: float) -> Box:
    left, top, right, bottom = corners
    if not all(abs(value) < _MAX_COORDINATE for value in corners):
        raise InputError(f"{place}: the box lies far outside any sensor")
    if right <= left or bottom <= top:
        raise InputError(f"{place}: the box has no area")
    if not all(abs(value) < _MAX_FRAME and value % 1 == 0 for value in (frame, track or 0)):
        raise InputError(f"{place}: frames and track ids must be whole numbers")
    untracked = track is None or track < 0
    return Box(int(frame), None if untracked else int(track or 0), left, top, right, bottom)


def _numeric_rows(path: Path) -> Iterator[tuple[str, list[float], list[str]]]:
    """Each row of numbers with its place, and the last row of text above the first."""
    header: list[str] = []
    started = False
    for line, cells in read_rows(path):
        numbers = [to_number(cell) for cell in cells]
        if not started and (len(cells) == 1 or all(each is None for each in numbers[:3])):
            header = cells
            continue
        started = True
        if None in numbers[:7]:
            raise InputError(f"{path}, line {line}: {cells[numbers.index(None)]!r} is not a number")
        yield f"{path}, line {line}", [math.nan if n is None else n for n in numbers], header


def _read_mot(path: Path) -> Iterator[Box]:
    places: list[int] = []
    for place, numbers, header in _numeric_rows(path):
        places = places or _mot_places(path, header)
        if len(numbers) <= max(places[:6]):
            raise InputError(f"{place}: a MOT row is {','.join(_MOT_COLUMNS[:6])}")
        frame, track, left, top, width, height = (numbers[each] for each in places[:6])
        if frame < 1:
            raise InputError(f"{place}: MOT counts frames from 1")
        if numbers[places[6] : places[6] + 1] != [0]:
            left, top = left - 1, top - 1
            yield _checked(place, frame - 1, track, left, top, left + width, top + height)


def _mot_places(path: Path, header: list[str]) -> list[int]:
    """Where a header names the columns, they may come in any order."""
    plain = (re.sub(r"^bb|[\W_]|(?<=conf)idence", "", name.lower()) for name in header)
    names = [_MOT_NAMES.get(name, name) for name in plain]
    if all(column in names for column in _MOT_COLUMNS[:6]):
        return [names.index(each) if each in names else len(names) for each in _MOT_COLUMNS]
    if {"x2", "right", "xmax", "cx"} & set(names):
        raise InputError(f"{path}: its columns must be {','.join(_MOT_COLUMNS[:6])}")
    return list(range(len(_MOT_COLUMNS)))


def _read_yolo(folder: Path, names: list[str], height: int, width: int) -> Iterator[Box]:
    numbered = [(re.search(r"(\d+)\.txt$", name, re.IGNORECASE), name) for name in names]
    frames = {name: int(match[1]) for match, name in numbered if match}
    if len(set(frames.values())) < len(frames):
        raise InputError(f"{folder}: two files have one frame number; give each video a folder")
    first = min([1, *frames.values()])  # ultralytics counts from 1, and other tools from 0
    for name, frame in frames.items():
        for place, numbers, _ in _numeric_rows(folder / name):
            if not (5 <= len(numbers) <= 7 and all(-1 <= each <= 2 for each in numbers[1:5])):
                raise InputError(f"{place}: a YOLO row is `class cx cy w h [conf] [id]`, in 0..1")
            kind, x, y, across, down, *rest = numbers
            # Alone, a whole number is a track id and a fraction a confidence.
            track = rest[-1] if len(rest) == 2 or (rest and rest[0] % 1 == 0) else None
            corners = [(x - across / 2) * width, (y - down / 2) * height]
            corners += [(x + across / 2) * width, (y + down / 2) * height]
            if kind == 0:
                yield _checked(place, frame - first, track, *corners)


def _read_json(path: Path) -> Iterator[Box]:
    text = read_text(path)
    try:
        content = json.loads(text)
        single = len(content) == 2 and not isinstance(content[1], list)
        entries = [
            (float(frame), [float(value) for value in (left, top, right, bottom)])
            for (left, top, right, bottom), frame in ([content] if single else content)
        ]
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: not JSON boxes, [[x1, y1, x2, y2], frame] ({error})") from error
    for frame, corners in entries:
        yield _checked(f"{path}, frame {frame:g}", frame, None, *corners)


def _sequence_info(path: Path) -> tuple[float | None, int | None]:
    folder = path.absolute().parent
    info = find(folder.parent if folder.name.lower() in ("gt", "det") else folder, SEQUENCE_INFO)
    if info is None:
        return None, None
    parser, text = configparser.ConfigParser(interpolation=None), read_text(info)
    try:
        parser.read_string(text.lower())
        section = parser["sequence"]
        return section.getfloat("framerate"), section.getint("offsetus")
    except (configparser.Error, KeyError, ValueError) as error:
        raise InputError(f"{info}: not a MOT sequence description ({error})") from error
