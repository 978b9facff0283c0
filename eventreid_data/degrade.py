"""Degradations of a tracklet's colour images. Each is a recorded setting."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import cv2
import numpy as np

from ._support.arrays import Array, Image
from .errors import require_range


class Degradation(Protocol):
    name: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def apply(self, images: Iterator[Image], random: np.random.Generator) -> Iterator[Image]:
        """One image out for each image in, of the same shape."""


@dataclass(frozen=True)
class Occlusion:
    """A grey square that stays in one place just below mid-height."""

    name: ClassVar[str] = "occlusion"
    side: float = 0.2
    """As a fraction of the image's height: 0.2 is about 25 px of 128."""
    grey: int = 169

    def __post_init__(self) -> None:
        require_range("the occlusion's side", self.side, 0.01, 1)
        require_range("the occlusion's grey", self.grey, 0, 255)

    def apply(self, images: Iterator[Image], random: np.random.Generator) -> Iterator[Image]:
        across, down = random.uniform(0.25, 0.75), random.uniform(0.5, 0.55)
        for image in images:
            height, width = image.shape[:2]
            side = max(1, round(self.side * height))
            top = min(round(down * height), height - side)
            left = round(across * max(0, width - side))
            image = image.copy()
            image[top : top + side, left : left + side] = self.grey
            yield image


@dataclass(frozen=True)
class AverageBlur:
    """A long exposure: the mean of the frames around each one, fewer at a tracklet's ends."""

    name: ClassVar[str] = "average_blur"
    frames: int = 3

    def __post_init__(self) -> None:
        require_range("the number of averaged frames", self.frames, 1, 99)

    def apply(self, images: Iterator[Image], random: np.random.Generator) -> Iterator[Image]:
        ahead = self.frames // 2
        window: deque[Image] = deque(maxlen=self.frames)
        seen = 0
        for seen, image in enumerate(images, 1):
            window.append(image)
            if seen > ahead:
                yield _mean(list(window))
        for index in range(max(0, seen - ahead), seen):
            first = index - (self.frames - 1 - ahead)
            yield _mean(list(window)[max(0, first - (seen - len(window))) :])


@dataclass(frozen=True)
class LineBlur:
    """Motion blur: a uniform line kernel in a random direction."""

    name: ClassVar[str] = "line_blur"
    length_px: float = 9
    per_image: bool = False
    """A new direction for each image. Otherwise the tracklet has one, and does not flicker."""
    stretch: bool = False
    """Stretch each result to 0..255."""

    def __post_init__(self) -> None:
        require_range("the blur's length", self.length_px, 1, 255)

    def apply(self, images: Iterator[Image], random: np.random.Generator) -> Iterator[Image]:
        line = None
        for image in images:
            if line is None or self.per_image:
                line = line_kernel(self.length_px, random.uniform(0, math.pi))
            blurred = np.asarray(cv2.filter2D(image, -1, line), np.uint8)
            if self.stretch and blurred.max() > blurred.min():
                cv2.normalize(blurred, blurred, 0, 255, cv2.NORM_MINMAX)
            yield blurred


@dataclass(frozen=True)
class LowLight:
    """Every level multiplied by `gain`."""

    name: ClassVar[str] = "low_light"
    gain: float = 0.2

    def __post_init__(self) -> None:
        require_range("the low-light gain", self.gain, 0.001, 1)

    def apply(self, images: Iterator[Image], random: np.random.Generator) -> Iterator[Image]:
        for image in images:
            yield np.asarray(cv2.convertScaleAbs(image, alpha=self.gain))


DEGRADATIONS: dict[str, type[Degradation]] = {
    kind.name: kind for kind in (Occlusion, AverageBlur, LineBlur, LowLight)
}
"""In the order in which light meets them."""


def line_kernel(length_px: float, angle: float) -> Array:
    """The share of a centred line segment that crosses each pixel."""
    along = np.linspace(-0.5, 0.5, 64 * math.ceil(length_px) + 1)
    along = (along[1:] + along[:-1]) / 2 * length_px
    rows, columns = (np.rint(along * f(angle)).astype(int) for f in (math.sin, math.cos))
    reach_y, reach_x = np.abs(rows).max(), np.abs(columns).max()
    line = np.zeros((2 * reach_y + 1, 2 * reach_x + 1), np.float32)
    np.add.at(line, (rows + reach_y, columns + reach_x), 1)
    return line / len(along)


def _mean(images: list[Image]) -> Image:
    total = images[0].astype(np.uint16)
    for image in images[1:]:
        total += image
    return np.asarray(cv2.convertScaleAbs(total, alpha=1 / len(images)))
