"""What a decoded picture offers, whether it comes from a file or from a video."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from .._support.arrays import Image, Pixels
from ..errors import InputError
from .depth import bits_in_use, stretched, to_eight_bits


class Picture(ABC):
    """One picture, upright as a viewer shows it. It is decoded when its pixels are asked for."""

    path: object
    """The file that it comes from."""

    @abstractmethod
    def size(self) -> tuple[int, int]:
        """Height and width."""

    @abstractmethod
    def saved_bits(self) -> int:
        """The bits of a sample, as the file declares them."""

    @abstractmethod
    def _decoded(self, colour: bool) -> Pixels:
        """uint8, or uint16 scaled up from the declared bits if those are more than 8."""

    def grey(self) -> Image:
        """`(H, W)` uint8."""
        return to_eight_bits(self._decoded(colour=False))

    def rgb(self) -> Image:
        """`(H, W, 3)` uint8."""
        return to_eight_bits(self._decoded(colour=True))

    def bits_in_use(self) -> int:
        """The declared bits. Of a 16-bit file, only as many as its brightest pixel needs."""
        saved = self.saved_bits()
        return bits_in_use(self._decoded(colour=True)) if saved == 16 else saved

    def pixels(self, colour: bool, bit_depth: int | None) -> Pixels:
        """Grey or RGB at full depth.

        Args:
            colour: Whether to give `(H, W, 3)` RGB, or else `(H, W)` grey.
            bit_depth: How many bits of a 16-bit file are in use. The result is then uint16,
                whatever the file holds. None gives uint8, and is for footage of 8 bits.
        """
        pixels = self._decoded(colour)
        if pixels.dtype == np.uint8:
            return pixels if bit_depth is None else stretched(pixels, 8, self.path)
        if bit_depth is None:
            raise InputError(f"{self.path}: has more than 8 bits, unlike the pictures before it")
        return stretched(pixels, bit_depth, self.path) if self.saved_bits() == 16 else pixels


class Cropped(Picture):
    """A picture without its margins.

    Args:
        whole: The picture.
        margins: The pixels to cut off at the left, the right, the top and the bottom.
    """

    def __init__(self, whole: Picture, margins: Sequence[int]):
        if len(margins) != 4 or not all(each == int(each) and each >= 0 for each in margins):
            raise InputError("`crop` takes four numbers of pixels: left, right, top and bottom")
        left, right, top, bottom = map(int, margins)
        height, width = whole.size()
        if left + right >= width or top + bottom >= height:
            raise InputError(
                f"{whole.path}: `crop` leaves nothing of a picture {height} high and {width} wide"
            )
        self.path, self._whole = whole.path, whole
        self._rows, self._columns = slice(top, height - bottom), slice(left, width - right)

    def size(self) -> tuple[int, int]:
        return self._rows.stop - self._rows.start, self._columns.stop - self._columns.start

    def saved_bits(self) -> int:
        return self._whole.saved_bits()

    def _decoded(self, colour: bool) -> Pixels:
        return np.ascontiguousarray(self._whole._decoded(colour)[self._rows, self._columns])
