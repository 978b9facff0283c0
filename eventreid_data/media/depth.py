"""Pictures of more than 8 bits.

Cameras of 10, 12 or 14 bits often save their numbers unscaled in 16-bit files, and nothing in such
a file says which number is white. The number of bits in use is therefore passed along with them.
"""

import cv2
import numpy as np

from .._support.arrays import Image, Pixels
from ..errors import InputError

USUAL_DEPTHS = (8, 10, 12, 14, 16)


def bits_in_use(pixels: Pixels) -> int:
    """The fewest bits, among those that cameras have, that hold the brightest pixel."""
    brightest = int(pixels.max(initial=0))
    return next(bits for bits in USUAL_DEPTHS if brightest < 2**bits)


def stretched(pixels: Pixels, bit_depth: int, owner: object) -> Pixels:
    """uint16 in which white is 65,535, from numbers in which it is `2**bit_depth - 1`."""
    white = 2**bit_depth - 1
    if (brightest := int(pixels.max(initial=0))) > white:
        raise InputError(
            f"{owner}: holds the level {brightest:,}, which is too bright for "
            f"`bit_depth={bit_depth}`"
        )
    if white == 65535:
        return pixels
    return np.asarray(np.rint(pixels * np.float32(65535 / white)), np.uint16)


def to_eight_bits(pixels: Pixels) -> Image:
    """The same picture as uint8."""
    if pixels.dtype == np.uint8:
        return np.asarray(pixels, np.uint8)
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=1 / 257), np.uint8)
