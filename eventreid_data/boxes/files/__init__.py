"""Box files, with a module for each format."""

from dataclasses import replace
from pathlib import Path

from ..._support.listing import find, list_folder, with_suffix
from ...errors import InputError
from ..box import BoxFile
from .event_reid import read_event_reid
from .mot import read_mot
from .prophesee import read_prophesee
from .sequence_info import read_sequence_info
from .yolo import read_yolo

_MOT_FILES_OF_A_SEQUENCE = ("gt/gt.txt", "gt.txt", "det/det.txt")


def read_boxes(
    path: str | Path, height: int, width: int, person_class: int | str | None = None
) -> BoxFile:
    """Read the people's boxes, and say what else was left out.

    Args:
        path: A MOT file or sequence, a folder of YOLO files, Prophesee's `*_bbox.npy`, or a file or
            folder of Event-ReID's JSON.
        height: The sensor's height, which YOLO's fractions are multiplied by.
        width: The sensor's width.
        person_class: The number or name of the class that marks people, where the usual one is
            not right.
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        inner = (find(path, name) for name in _MOT_FILES_OF_A_SEQUENCE)
        path = next(filter(None, inner), path)

    if path.is_dir() and (names := with_suffix(list_folder(path)[1], (".json",))):
        file = read_event_reid(path, [path / name for name in names])
    elif path.is_dir():
        file = read_yolo(path, (height, width), person_class)
    elif path.suffix.lower() == ".json":
        file = read_event_reid(path, [path])
    elif path.suffix.lower() == ".npy":
        file = read_prophesee(path, (height, width), person_class)
    else:
        file = read_mot(path, person_class)
    if not file.boxes:
        raise InputError(f"{path}: holds no boxes")
    if file.times_us is not None:
        return file
    info = read_sequence_info(path)
    image_size = file.image_size or info.image_size
    return replace(file, fps=info.fps, offset_us=info.offset_us, image_size=image_size)
