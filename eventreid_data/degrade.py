"""Degradations of a tracklet's colour images, and the registry to which users add their own."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, is_dataclass
from itertools import chain
from typing import Any, ClassVar, Protocol, TypeVar

import cv2
import numpy as np

from ._support.arrays import Array, Pixels
from .errors import InputError, require_choice, require_range


class Degradation(Protocol):
    """A dataclass that changes a tracklet's images. Its fields are recorded in the store."""

    name: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def apply(self, images: Iterator[Pixels], random: np.random.Generator) -> Iterator[Pixels]:
        """Yield a new image for each of `images`, of the same shape and type.

        Args:
            images: One tracklet's `(H, W, 3)` RGB images. They are uint8, or uint16 if the
                pictures have more than 8 bits.
            random: The source of all chance, so that the same seed gives the same store.
        """


Kind = TypeVar("Kind", bound=type)

DEGRADATIONS: dict[str, type[Degradation]] = {}
"""By name, in the order in which they are applied: as light meets them, and then the users'."""


def register_degradation(kind: Kind) -> Kind:
    """Add a degradation, so that it can be chosen by name and read back from a store's settings.

    Args:
        kind: A dataclass with a `name` and an `apply` method, as `Degradation` describes. Define it
            at the top level of a module or script, where worker processes can find it.

    Example:
        ```python
        @register_degradation
        @dataclass(frozen=True)
        class Haze:
            name = "haze"
            veil: int = 100

            def apply(self, images, random):
                for image in images:
                    yield image // 2 + self.veil


        convert("folder", "pictures", "hazy", degradations=[Haze(veil=80)])
        ```
    """
    _require_degradation(kind)
    added: Any = kind
    taken = DEGRADATIONS.get(added.name)
    if taken and taken.__module__ == __name__:
        raise InputError(f"the name {added.name} belongs to a built-in degradation; choose another")
    DEGRADATIONS[added.name] = added
    return kind


def _require_degradation(kind: type) -> None:
    named = isinstance(getattr(kind, "name", None), str)
    if not (is_dataclass(kind) and named and hasattr(kind, "apply")):
        raise InputError(
            f"{getattr(kind, '__name__', kind)} is not a degradation, which is a dataclass with "
            "a name and a method apply(images, random)"
        )


def create_degradation(name: str, **settings: Any) -> Degradation:
    """The registered degradation of this name, with any of its fields set."""
    require_choice("the degradation", name, DEGRADATIONS)
    try:
        return DEGRADATIONS[name](**settings)
    except TypeError as error:
        raise InputError(f"the degradation {name} cannot take these settings ({error})") from error


def in_order(degradations: Iterable[Degradation | str]) -> tuple[Degradation, ...]:
    """Degradations, or their names, as they are applied. Unregistered ones come last."""
    made = [create_degradation(each) if isinstance(each, str) else each for each in degradations]
    for each in made:
        _require_degradation(type(each))
    if len({each.name for each in made}) < len(made):
        raise InputError("each kind of degradation can be applied once")
    places = {name: place for place, name in enumerate(DEGRADATIONS)}
    return tuple(sorted(made, key=lambda each: places.get(each.name, len(places))))


def degraded(
    images: Iterator[Pixels], degradation: Degradation, random: np.random.Generator
) -> Iterator[Pixels]:
    """`degradation.apply`, held to its promise of one like image for each that it is given."""
    owed: deque[Pixels] = deque()
    fault = f"the degradation {degradation.name} must yield one image for each that it is given"

    def given() -> Iterator[Pixels]:
        for image in images:
            owed.append(image)
            yield image

    for result in degradation.apply(given(), random):
        if not owed:
            raise InputError(f"{fault}, but it yielded more")
        image, result = owed.popleft(), np.asarray(result)
        if (result.shape, result.dtype) != (image.shape, image.dtype):
            raise InputError(
                f"{fault}, as {image.dtype} of shape {image.shape}, not {result.dtype} of shape "
                f"{result.shape}"
            )
        yield result
    if owed or next(images, None) is not None:
        raise InputError(f"{fault}, but it yielded fewer")


@register_degradation
@dataclass(frozen=True)
class Occlusion:
    """A grey square that stays in one place just below mid-height.

    Args:
        side: Its side as a fraction of the image's height: 0.2 is about 25 px of 128.
        grey: Its level, from 0 to 255.
    """

    name: ClassVar[str] = "occlusion"
    side: float = 0.2
    grey: int = 169

    def __post_init__(self) -> None:
        require_range("the occlusion's side", self.side, 0.01, 1)
        require_range("the occlusion's grey", self.grey, 0, 255)

    def apply(self, images: Iterator[Pixels], random: np.random.Generator) -> Iterator[Pixels]:
        across, down = random.uniform(0.25, 0.75), random.uniform(0.5, 0.55)
        for image in images:
            height, width = image.shape[:2]
            side = max(1, round(self.side * height))
            top = min(round(down * height), height - side)
            left = round(across * max(0, width - side))
            covered = image.copy()
            covered[top : top + side, left : left + side] = self.grey * (_white(image) // 255)
            yield covered


@register_degradation
@dataclass(frozen=True)
class AverageBlur:
    """A long exposure: the mean of the images around each one, fewer at a tracklet's ends.

    Args:
        frames: How many images go into each mean.
    """

    name: ClassVar[str] = "average_blur"
    frames: int = 3

    def __post_init__(self) -> None:
        require_range("the number of averaged frames", self.frames, 1, 99)

    def apply(self, images: Iterator[Pixels], random: np.random.Generator) -> Iterator[Pixels]:
        # The window slides past the end, with None for the images that are not there.
        ahead = self.frames // 2
        window: deque[Pixels | None] = deque(maxlen=self.frames)
        for place, image in enumerate(chain(images, [None] * ahead)):
            window.append(image)
            if place >= ahead:
                yield _mean([each for each in window if each is not None])


@register_degradation
@dataclass(frozen=True)
class LineBlur:
    """Motion blur: a uniform line kernel in a random direction.

    Args:
        length_px: The length of the line.
        per_image: Draw a new direction for each image. Otherwise the tracklet has one, and does
            not flicker.
        stretch: Stretch each result so that it runs from black to white.
    """

    name: ClassVar[str] = "line_blur"
    length_px: float = 9
    per_image: bool = False
    stretch: bool = False

    def __post_init__(self) -> None:
        require_range("the blur's length", self.length_px, 1, 255)

    def apply(self, images: Iterator[Pixels], random: np.random.Generator) -> Iterator[Pixels]:
        line = None
        for image in images:
            if line is None or self.per_image:
                line = line_kernel(self.length_px, random.uniform(0, math.pi))
            blurred = np.asarray(cv2.filter2D(image, -1, line), image.dtype)
            if self.stretch and blurred.max() > blurred.min():
                cv2.normalize(blurred, blurred, 0, _white(image), cv2.NORM_MINMAX)
            yield blurred


@register_degradation
@dataclass(frozen=True)
class LowLight:
    """A darker scene.

    Args:
        gain: What every level is multiplied by.
    """

    name: ClassVar[str] = "low_light"
    gain: float = 0.2

    def __post_init__(self) -> None:
        require_range("the low-light gain", self.gain, 0.001, 1)

    def apply(self, images: Iterator[Pixels], random: np.random.Generator) -> Iterator[Pixels]:
        for image in images:
            yield np.asarray(cv2.addWeighted(image, self.gain, image, 0, 0), image.dtype)


def line_kernel(length_px: float, angle: float) -> Array:
    """The share of a centred line segment that crosses each pixel. `angle` is in radians."""
    marks = np.linspace(-0.5, 0.5, 64 * math.ceil(length_px) + 1)
    along_px = (marks[1:] + marks[:-1]) / 2 * length_px
    rows = np.rint(along_px * math.sin(angle)).astype(int)
    columns = np.rint(along_px * math.cos(angle)).astype(int)
    reach_y, reach_x = np.abs(rows).max(), np.abs(columns).max()
    line = np.zeros((2 * reach_y + 1, 2 * reach_x + 1), np.float32)
    np.add.at(line, (rows + reach_y, columns + reach_x), 1)
    return line / len(along_px)


def _white(image: Pixels) -> int:
    return int(np.iinfo(image.dtype).max)


def _mean(images: list[Pixels]) -> Pixels:
    total = images[0].astype(np.float32)
    for image in images[1:]:
        total += image
    total *= np.float32(1 / len(images))
    return np.asarray(np.rint(total, out=total), images[0].dtype)
