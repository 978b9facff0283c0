"""One tracklet's pictures of events on their way into a shard, by the nearest of three colours.

A picture says only where an event was, so a frame holds 0 or 1 for each pixel and polarity.
"""

import hashlib
import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from isal import isal_zlib

from .._support.arrays import Array, Image
from .._support.compiled import kernel
from ..errors import InputError
from ..media.images import EncodedImage
from ..sources.passages import EventPictures
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .passages import colour_picture
from .runner import Advance
from .settings import StoreSettings

Colour = tuple[int, int, int]

_FAR = 100  # a distance between colours, well beyond what JPEG or resizing does to most pixels
_PIXELS_TO_SAMPLE = 200


@dataclass(frozen=True)
class Palette:
    """The red, green and blue of the three kinds of pixel."""

    background_colour: Colour
    off_colour: Colour
    on_colour: Colour

    def __post_init__(self) -> None:
        for name, colour in vars(self).items():
            if len(colour) != 3 or not all(value in range(256) for value in colour):
                raise InputError(f"`{name}` must be three whole numbers from 0 to 255")
        if len(np.unique(self.colours, axis=0)) < 3:
            raise InputError("`on_colour`, `off_colour` and `background_colour` must all differ")

    @cached_property
    def colours(self) -> Array:
        """A row each for the background, OFF and ON."""
        return np.array([self.background_colour, self.off_colour, self.on_colour], np.float32)

    def require_fit(self, rgb: Image, owner: object) -> None:
        """Refuse a photograph, or a picture of events in other colours."""
        pixels = rgb.reshape(-1, 1, 3)[:: rgb[..., 0].size // _PIXELS_TO_SAMPLE | 1]
        distances = np.linalg.norm(pixels - self.colours, axis=2).min(axis=1)
        if np.mean(distances > _FAR) > 0.5:
            commonest = ",".join(str(int(value)) for value in np.median(pixels, axis=0)[0])
            raise InputError(
                f"{owner}: most pixels are near {commonest}, and far from all three colours of a "
                "picture of events; set `background_colour`, `on_colour` and `off_colour`"
            )


@dataclass(frozen=True)
class PicturesTask:
    """A `runner.Task` for one tracklet's `EventPictures`."""

    tracklet: Tracklet
    passage: EventPictures
    settings: StoreSettings
    palette: Palette
    fps: float
    keep_rgb: bool

    @property
    def tracklets(self) -> list[Tracklet]:
        return [self.tracklet]

    @property
    def work(self) -> int:
        return max(1, self.passage.pictures.length())

    def fingerprints(self) -> dict[str, str]:
        digest = hashlib.sha256()
        for image in self._images():
            digest.update(_checksums(image.data))
        return {self.tracklet.key: digest.hexdigest()}

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        size, colours = self.settings.size, self.palette.colours
        writer, digest, marked = shard.begin(self.tracklet, 0), hashlib.sha256(), 0
        for number, image in enumerate(self._images()):
            digest.update(_checksums(image.data))
            rgb = _pixels(image, size)
            if number == 0:
                self.palette.require_fit(rgb, image.path)
            frame = np.empty((1, 2, *size), np.uint8)
            marked += _mark(rgb.ravel(), colours, *frame.reshape(2, -1))
            if self.keep_rgb and self.passage.rgb:
                colour = colour_picture(self.passage.rgb, number, size)
                writer.add_image(round(number * 1e6 / self.fps), colour)
            writer.add_frames([(frame, [round((number + 1) * 1e6 / self.fps)])])
        shard.end(self.tracklet, marked, digest.hexdigest())
        advance(self.work)

    def _images(self) -> Iterator[EncodedImage]:
        folder = os.path.join(self.passage.pictures.path, "")
        return (EncodedImage(folder + name) for name in self.passage.pictures.names)


def _checksums(data: bytes) -> bytes:
    """Hashing all of an uncompressed picture would take longer than decoding it."""
    return struct.pack("<2I", isal_zlib.crc32(data), isal_zlib.adler32(data))


def _pixels(image: EncodedImage, size: tuple[int, int]) -> Array:
    """RGB of this size. Nothing is blended, which would make colours of neither kind of event."""
    rgb = None
    if image.data.startswith(b"BM"):  # EvReID's, which OpenCV reads several times as fast as Pillow
        with suppress(cv2.error):
            rgb = cv2.imdecode(np.frombuffer(image.data, np.uint8), cv2.IMREAD_COLOR)
    rgb = image.rgb() if rgb is None else cv2.cvtColor(rgb, cv2.COLOR_BGR2RGB)
    if rgb.shape[:2] == size:
        return rgb
    return cv2.resize(rgb, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


@kernel
def _mark(rgb: Array, colours: Array, off: Array, on: Array) -> int:
    """Mark the pixels that are nearest to the OFF and to the ON colour. Returns how many."""
    ground, off_colour, on_colour = colours
    # A pixel is nearer to a colour than to the ground by 2 pixel·(colour − ground) − bias.
    off_r, off_g, off_b = np.float32(2) * (off_colour - ground)
    on_r, on_g, on_b = np.float32(2) * (on_colour - ground)
    off_bias = np.sum(off_colour * off_colour - ground * ground)
    on_bias = np.sum(on_colour * on_colour - ground * ground)
    marked = np.int32(0)
    for pixel in range(len(on)):
        r, g, b = (
            np.float32(rgb[3 * pixel]),
            np.float32(rgb[3 * pixel + 1]),
            np.float32(rgb[3 * pixel + 2]),
        )
        off_gain = r * off_r + g * off_g + b * off_b - off_bias
        on_gain = r * on_r + g * on_g + b * on_b - on_bias
        is_on, is_off = (on_gain > 0) & (on_gain >= off_gain), (off_gain > 0) & (off_gain > on_gain)
        on[pixel], off[pixel] = is_on, is_off
        marked = np.int32(marked + (is_on | is_off))
    return int(marked)
