"""Finding people with ultralytics YOLO."""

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
from .._support.words import listed
from ..errors import InputError, require_range
from .box import Box
from .files.classes import person_classes
from .tracker import DEFAULT_CONFIDENCE

_WEAKEST = 0.1  # the least confidence that can carry a track on
_SAME_PERSON_OVERLAP = 0.5  # at ultralytics' 0.7, one person often gets two boxes


@cache
def import_ultralytics() -> Any:
    """Import it safely. By default it phones home, installs, unpickles code and patches torch."""
    os.environ.update(YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", ULTRALYTICS_SAFE_LOAD="true")
    os.environ["YOLO_OFFLINE"] = "true"
    save, threads, environment = torch.save, cv2.getNumThreads(), dict(os.environ)
    ultralytics = import_extra("ultralytics", "yolo")
    torch.save = save
    cv2.setNumThreads(threads)
    if "OMP_NUM_THREADS" not in environment:
        os.environ.pop("OMP_NUM_THREADS", None)
    return ultralytics


class Detector:
    """Finds people in pictures. Call it with an `(H, W, 3)` RGB image.

    Args:
        weights: A file, or the name of a model that ultralytics then downloads.
        confidence: The least that a detection needs to start a track. The detector also returns
            somewhat weaker ones, which a tracker may use to carry a track on.
        device: "auto", "cpu" or "cuda".
        person_class: The number or name of the model's class for people, if it is not "person".
    """

    def __init__(
        self,
        weights: str | Path,
        confidence: float = DEFAULT_CONFIDENCE,
        device: str = "auto",
        person_class: int | str | None = None,
    ):
        require_range("confidence", confidence, 0, 1)
        weights = str(weights)
        if not Path(weights).is_file() and Path(weights).name != weights:
            raise InputError(f"{weights}: no such file of weights")
        ultralytics = import_ultralytics()
        try:
            self._model = ultralytics.YOLO(weights, task="detect")
        except Exception as error:  # from torch, pickle, urllib or ultralytics itself
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{weights}: gave no YOLO model ({cause})") from error
        self.confidence = confidence
        self._options = {
            "conf": max(min(_WEAKEST, confidence / 2), 0.001),
            "iou": _SAME_PERSON_OVERLAP,
            "classes": _people_among(weights, self._model.names, person_class),
            "agnostic_nms": True,
            "device": None if device == "auto" else device,
            "verbose": False,
        }

    def __call__(self, rgb: Image) -> Array:
        """The people's boxes, as `(N, 5)` left, top, right, bottom and confidence."""
        bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
        found = self._model.predict(bgr, **self._options)[0].boxes.data
        return np.array(found[:, :5].tolist(), float).reshape(-1, 5)


def _people_among(weights: str, names: dict[int, str], chosen: int | str | None) -> list[int]:
    if chosen is not None:
        wanted = str(chosen).casefold()
        people = [n for n, name in names.items() if wanted in (str(n), name.casefold())]
    else:
        unnamed = all(name == str(number) for number, name in names.items())
        people = [0] if unnamed else person_classes(names)
    if not people:
        raise InputError(
            f"{weights}: its classes are {listed(names.values())}; say which marks people with "
            "`person_class`"
        )
    return people


def read_homography(path: Path) -> Array:
    """The 3 by 3 matrix in a text file. Rows with words in them are titles."""
    rows = [[to_number(cell) for cell in cells] for _, cells in read_rows(path)]
    matrix = np.array([number for row in rows if None not in row for number in row], float)
    if matrix.size != 9 or not abs(np.linalg.det(matrix.reshape(3, 3))) > 0:
        raise InputError(f"{path}: a homography is an invertible matrix of 3 rows of 3 numbers")
    return matrix.reshape(3, 3)


def warp_box(box: Box, homography: Array) -> Box:
    """The upright box around the warped corners."""
    corners = [(x, y) for x in (box.left, box.right) for y in (box.top, box.bottom)]
    warped = cv2.perspectiveTransform(np.array([corners], float), homography)[0]
    (left, top), (right, bottom) = warped.min(0).tolist(), warped.max(0).tolist()
    return box._replace(left=left, top=top, right=right, bottom=bottom)
