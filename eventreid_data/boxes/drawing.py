"""Boxes drawn on pictures, for a person to check."""

from collections.abc import Iterable

import cv2
import numpy as np

from .._support.arrays import Image
from .box import Box

# All are far from the red and the blue of events, and dark enough to read on white.
_COLOURS = ((0, 140, 0), (0, 0, 0), (190, 120, 0), (0, 130, 130), (110, 110, 0), (100, 100, 100))
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw_boxes(image: Image, boxes: Iterable[tuple[Box, str]]) -> Image:
    """Draw boxes with their captions on an RGB image, in place, in a colour for each track."""
    thickness = 1 + min(image.shape[:2]) // 400
    for box, caption in boxes:
        colour = _COLOURS[(box.track or 0) % len(_COLOURS)]
        left, top, right, bottom = np.clip(box.corners, -1e5, 1e5).round().astype(int).tolist()
        cv2.rectangle(image, (left, top), (right - 1, bottom - 1), colour, thickness)
        write_on(image, caption, left, top - 4 if top > 16 else bottom + 14, colour)
    return image


def write_on(
    image: Image, text: str, left: int, baseline: int, colour: tuple[int, int, int] = (0, 0, 0)
) -> None:
    """Write a short text on an RGB image, in place."""
    cv2.putText(image, text, (left, baseline), _FONT, 0.5, colour, 1, cv2.LINE_AA)
