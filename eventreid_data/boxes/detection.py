"""Finding and following people with ultralytics YOLO."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from .._support.arrays import Array, Image
from .._support.extras import import_extra
from .._support.tables import read_rows, to_number
from ..errors import InputError
from .files import Box


@cache
def import_ultralytics() -> Any:
    """By default it phones home, installs packages, unpickles code and patches torch."""
    os.environ.update(YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", ULTRALYTICS_SAFE_LOAD="true")
    os.environ["YOLO_OFFLINE"] = "true"
    save, threads, environment = torch.save, cv2.getNumThreads(), dict(os.environ)
    ultralytics = import_extra("ultralytics", "yolo")
    import_extra("lap", "yolo")  # its tracker's
    torch.save = save
    cv2.setNumThreads(threads)
    if "OMP_NUM_THREADS" not in environment:
        os.environ.pop("OMP_NUM_THREADS", None)
    return ultralytics


class Detector:
    """`weights` is a file, or the name of a model that ultralytics then downloads."""

    def __init__(self, weights: str, confidence: float = 0.25, device: str = "auto"):
        if not Path(weights).is_file() and Path(weights).name != weights:
            raise InputError(f"{weights}: no such file of weights")
        ultralytics = import_ultralytics()
        try:
            self._model = ultralytics.YOLO(weights, task="detect")
        except Exception as error:  # from torch, pickle, urllib or ultralytics itself
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{weights}: gave no YOLO model ({cause})") from error
        people = [number for number, name in self._model.names.items() if name.lower() == "person"]
        self._options = {"conf": confidence, "classes": people or [0], "verbose": False}
        self._options |= {
            "tracker": "bytetrack.yaml",
            "device": None if device == "auto" else device,
        }

    def follow(self, frame: int, rgb: Image) -> list[Box]:
        """The people in the next image, with ids carried over from the earlier ones."""
        bgr = np.ascontiguousarray(rgb[..., ::-1])
        found = self._model.track(bgr, persist=True, **self._options)[0].boxes
        return [
            Box(frame, int(track), left, top, right, bottom, confidence)
            for left, top, right, bottom, track, confidence, _ in (
                found.data.tolist() if found.is_track else []
            )
        ]


def read_homography(path: Path) -> Array:
    numbers = [[to_number(cell) for cell in cells] for _, cells in read_rows(path)]
    matrix = np.array([each for row in numbers if None not in row for each in row], float)
    if matrix.size != 9 or not abs(np.linalg.det(matrix.reshape(3, 3))) > 0:
        raise InputError(f"{path}: a homography is an invertible matrix of 3 rows of 3 numbers")
    return matrix.reshape(3, 3)


def warp_box(box: Box, homography: Array) -> Box:
    """The upright box around the warped corners."""
    corners = [(x, y) for x in (box.left, box.right) for y in (box.top, box.bottom)]
    warped = cv2.perspectiveTransform(np.array([corners], float), homography)[0]
    (left, top), (right, bottom) = warped.min(0).tolist(), warped.max(0).tolist()
    return box._replace(left=left, top=top, right=right, bottom=bottom)
