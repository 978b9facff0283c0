"""Event-ReID's JSON: one person's boxes, each as `[[x1, y1, x2, y2], frame]`."""

import json
from pathlib import Path

from ..._support.text import read_text
from ...errors import InputError
from ..box import Box, BoxFile, Corners, checked_box, counted_from

_RELEASE_KEY = "bounding_boxes"


def read_event_reid(path: Path, files: list[Path]) -> BoxFile:
    """Read `files`, which are `path` itself or the files in it.

    Frames count from 1 under the key `bounding_boxes`, as in the dataset's release, and from 0 in
    a bare list.
    """
    boxes: list[Box] = []
    first_number = 0
    for file in files:
        found, as_released = _read_file(file)
        boxes += found
        first_number = int(as_released)
    lowest = min((box.frame for box in boxes), default=0)
    first_number = min(first_number, max(0, lowest))
    if len({box.frame for box in boxes}) == len(set(boxes)):
        boxes = [box._replace(track=1) for box in boxes]
    return BoxFile(
        path,
        counted_from(first_number, boxes),
        first_number=first_number,
        first_number_is="specified" if lowest > 0 else "certain",
    )


def _read_file(path: Path) -> tuple[list[Box], bool]:
    text = read_text(path)
    try:
        content = json.loads(text)
        as_released = isinstance(content, dict)
        content = content[_RELEASE_KEY] if as_released else content
        is_one_entry = len(content) == 2 and not isinstance(content[1], list)
        entries = [
            (float(frame), Corners(*map(float, corners)))
            for corners, frame in ([content] if is_one_entry else content)
        ]
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: not JSON boxes, [[x1, y1, x2, y2], frame] ({error})") from error
    boxes = [
        checked_box(f"{path}, frame {frame:g}", frame, None, corners) for frame, corners in entries
    ]
    return boxes, as_released
