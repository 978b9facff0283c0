"""Names for arrays, and the limit on the size of pictures and sensors."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

Events = NDArray[np.void]
Image = NDArray[np.uint8]
Array = NDArray[Any]
TimedImage = tuple[int, Image]
"""A time in microseconds and the grey image shown at it."""
Upsample = int | Literal["auto"]
"""Steps per image interval."""

MAX_SIDE = 8192
"""The most pixels along one side of an image or a sensor. 8K video is 7,680 wide."""


def require_size(height: int, width: int, owner: object = "the size") -> None:
    if not (1 <= height <= MAX_SIDE and 1 <= width <= MAX_SIDE):
        raise InputError(
            f"{owner}: {height} high and {width} wide; each side must be 1 to {MAX_SIDE:,} pixels"
        )
