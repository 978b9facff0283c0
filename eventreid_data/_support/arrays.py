"""Names for arrays, and the limits on the size of pictures and on their in-between steps."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

Events = NDArray[np.void]
Image = NDArray[np.uint8]
Array = NDArray[Any]
Pixels = NDArray[np.unsignedinteger[Any]]
"""An image of uint8 or uint16. White is the largest number that its type holds."""
TimedImage = tuple[int, Pixels]
"""A time in microseconds and the grey image shown at it."""
Upsample = int | Literal["auto"]
"""Steps per image interval."""

MAX_SIDE = 8192
"""The most pixels along one side of an image or a sensor. 8K video is 7,680 wide."""
MAX_STEPS = 1024
"""The most steps per image interval."""


def require_size(height: int, width: int, owner: object = "the size") -> None:
    """Refuse a size that is empty or over the limit. The message begins with `owner`."""
    if not (1 <= height <= MAX_SIDE and 1 <= width <= MAX_SIDE):
        raise InputError(
            f"{owner}: {height} high and {width} wide; each side must be 1 to {MAX_SIDE:,} pixels"
        )


def require_upsample(upsample: Upsample) -> None:
    """Refuse anything but "auto" and a whole number of steps within the limit."""
    whole = isinstance(upsample, int | np.integer) and 1 <= upsample <= MAX_STEPS
    if not whole and upsample != "auto":
        raise InputError(f"`upsample` must be auto or 1 to {MAX_STEPS:,}, not {upsample!r}")
