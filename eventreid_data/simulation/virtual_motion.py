"""A clip from one still picture, made by moving it about as a tracker's box moves on a person."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._support.arrays import Array, Pixels
from ..errors import InputError, require_range

# A third of a full turn, give or take, keeps the picture near its place and shows every edge.
_TURN, _TURN_SPREAD = 2 * math.pi / 3, math.pi / 4
_PULL_TO_CENTRE = 0.25
_ROLL_AND_ZOOM = 0.5  # how far these move the picture's ends, as a share of a step


@dataclass(frozen=True)
class VirtualMotion:
    """How a still picture moves before the sensor. Its path depends on the seed and its key.

    Args:
        frames: How many steps it takes, which is the number of frames that it gives.
        shift: The length of a step, as a fraction of the picture's height. The default is about
            2 pixels of 128. The picture also turns and zooms a little.
    """

    frames: int = 8
    shift: float = 0.015

    def __post_init__(self) -> None:
        require_range("still_frames", self.frames, 1, 10_000)
        require_range("still_shift", self.shift, 0.0001, 0.25)
        if self.frames != int(self.frames):
            raise InputError(f"`still_frames` must be a whole number, not {self.frames}")

    def poses(self, height: int, width: int, random: np.random.Generator) -> Iterator[Array]:
        """The `frames + 1` affine maps of the path, each `(2, 3)`. The first moves nothing."""
        yield np.eye(2, 3)
        centre = complex(width - 1, height - 1) / 2
        # As complex numbers, a shift is a sum, and a turn with a zoom is a product.
        offset, heading = 0j, random.uniform(0, 2 * math.pi)
        for _ in range(int(self.frames)):
            heading += _TURN + random.uniform(-_TURN_SPREAD, _TURN_SPREAD)
            offset += self.shift * height * np.exp(1j * heading) - _PULL_TO_CENTRE * offset
            zoom, roll = random.uniform(-2, 2, 2) * self.shift * _ROLL_AND_ZOOM
            factor = np.exp(complex(zoom, roll))
            origin = centre + offset - factor * centre
            yield np.array(
                [[factor.real, -factor.imag, origin.real], [factor.imag, factor.real, origin.imag]]
            )


def moved(image: Pixels, pose: Array) -> Pixels:
    """The image in this pose. Its mirror image fills the border, since a blank would fire."""
    import cv2  # settings import this module, and the command line imports those

    height, width = image.shape[:2]
    posed = cv2.warpAffine(image, pose, (width, height), borderMode=cv2.BORDER_REFLECT)
    return np.asarray(posed, image.dtype)
