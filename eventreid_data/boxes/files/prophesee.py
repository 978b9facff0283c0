"""Prophesee's `*_bbox.npy`: an array of boxes that carry their own times."""

from pathlib import Path

import numpy as np

from ..._support.arrays import Array
from ...errors import InputError
from ..box import BoxFile, Corners, Size, checked_box
from .classes import Class, class_names, only_people

_PEDESTRIANS = {(240, 304): 1, (720, 1280): 0}
"""Their class in the Gen1 dataset and in the 1-megapixel one, by the sensor's size."""


def read_prophesee(path: Path, sensor: Size, person_class: Class | None = None) -> BoxFile:
    """Read the people's boxes. Each distinct time becomes a frame."""
    table = _load(path)
    fields = table.dtype.names or ()
    time_field = next((name for name in ("t", "ts") if name in fields), None)
    if time_field is None or not {"x", "y", "w", "h"} <= set(fields):
        raise InputError(f"{path}: not Prophesee's boxes, which have the fields t, x, y, w and h")
    if not np.all(np.abs(table[time_field].astype(float)) < 2**62):
        raise InputError(f"{path}: has a time that lies beyond any clock")
    times_us, frames = np.unique(table[time_field].astype(np.int64), return_inverse=True)

    def column(name: str, default: float = 0) -> list[float]:
        values = table[name] if name in fields else np.full(len(table), default)
        return list(values.astype(float).tolist())

    tracks = column("track_id", -1)
    if len(set(tracks)) == 1 and len(times_us) < len(table):
        tracks = [-1] * len(table)  # a file without tracks gives every box one id
    shapes = zip(column("x"), column("y"), column("w"), column("h"), strict=True)
    corners = [Corners(x, y, x + width, y + height) for x, y, width, height in shapes]
    rows = zip(frames.tolist(), tracks, corners, column("class_confidence", 1), strict=True)
    boxes = [checked_box(f"{path}, box {index + 1}", *row) for index, row in enumerate(rows)]

    classes = [int(kind) for kind in np.nan_to_num(column("class_id"))]
    lone_class = classes[0] if len(set(classes)) == 1 else None
    usual = _PEDESTRIANS.get(sensor, lone_class) if "class_id" in fields else 0
    names = class_names([path.parent], first=0)
    people = only_people(path, list(zip(classes, boxes, strict=True)), names, usual, person_class)
    return BoxFile(path, people, times_us=times_us)


def _load(path: Path) -> Array:
    try:
        table: Array = np.lib.format.open_memmap(path, mode="r").reshape(-1)
    except Exception as error:  # a damaged header raises half a dozen kinds
        raise InputError(f"{path}: not a NumPy array of boxes ({error})") from error
    return table
