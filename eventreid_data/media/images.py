"""Decoding still images. A damaged file is refused, never half read."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar, cast

import cv2
import numpy as np
import PIL.ExifTags
import PIL.Image
import PIL.ImageOps
import simplejpeg

from .._support.arrays import Pixels, require_size
from ..errors import InputError
from .pictures import Picture
from .reading import read_file

AnyPixels = TypeVar("AnyPixels", bound=Pixels)

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    *(".pgm", ".ppm", ".pnm"),
)
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")
_FAULTS = (OSError, ValueError, SyntaxError, EOFError, PIL.Image.DecompressionBombError)

_JPEG_START, _START_OF_SCAN, _APP1 = b"\xff\xd8", 0xDA, 0xE1
_PNG_BITS_PLACE = 24
# The kind, then width, height and white, with comments allowed before each.
_NETPBM_HEADER = re.compile(rb"P[2356](?:(?:\s|#.*\n)+(\d+)){3}")
# libjpeg's other warnings are about oddities that spoil no pixel, such as a webcam's padding.
_JPEG_DAMAGE = re.compile("premature end|bad huffman|bad arithmetic|instead of rst", re.IGNORECASE)


class EncodedImage(Picture):
    """A still image's file. Grey is the same whether or not colour is asked for as well.

    Args:
        path: The file.
        data: Its bytes, if they have been read already.
    """

    def __init__(self, path: str | Path, data: bytes | None = None):
        self.path = path
        self.data = read_file(path) if data is None else data
        self._plain_size = _plain_jpeg_size(self.data)
        self._rgb: Pixels | None = None

    def size(self) -> tuple[int, int]:
        """Height and width, from the header alone."""
        if self._plain_size:
            return self._plain_size
        picture = self._open()
        try:
            # The base class's method spares decoding a PNG in search of late metadata.
            orientation = PIL.Image.Image.getexif(picture).get(PIL.ExifTags.Base.Orientation)
        except _FAULTS as error:
            raise self._unreadable(error) from error
        # Pillow turns the size of a TIFF by itself.
        on_its_side = orientation in (5, 6, 7, 8) and picture.format != "TIFF"
        return (picture.width, picture.height) if on_its_side else (picture.height, picture.width)

    def saved_bits(self) -> int:
        return 8 if self._plain_size else self._bits_of(self._open())

    def _decoded(self, colour: bool) -> Pixels:
        if self._plain_size and (plain := self._decode_plain_jpeg(colour)) is not None:
            return plain
        if self._rgb is None:
            try:
                with opencv_memory_errors():
                    self._rgb = self._decode_any(self._open())
            except InputError:
                raise
            except (*_FAULTS, cv2.error) as error:
                raise self._unreadable(error) from error
        return self._rgb if colour else to_grey(self._rgb)

    def _decode_plain_jpeg(self, colour: bool) -> Pixels | None:
        """libjpeg-turbo gives luma at half the cost of colour. None if the file is unusual."""
        require_size(*self.size(), self.path)
        colorspace = "RGB" if colour else "GRAY"
        try:
            pixels: Pixels = simplejpeg.decode_jpeg(self.data, colorspace, strict=True)
        except ValueError as error:
            if _JPEG_DAMAGE.search(str(error)):
                raise self._unreadable(error) from error
            return None
        return pixels if colour else pixels[..., 0]

    def _decode_any(self, picture: PIL.Image.Image) -> Pixels:
        require_size(picture.height, picture.width, self.path)
        if picture.format in ("JPEG", "MPO"):
            self._decode_plain_jpeg(colour=False)  # Pillow would paint over damage
        elif (pages := getattr(picture, "n_frames", 1)) > 1:
            raise InputError(f"{self.path}: holds {pages:,} pictures; save each as its own file")
        if picture.mode == "F":
            raise ValueError("floating-point pixels have no fixed range")
        if (bits := self._bits_of(picture)) > 8:
            return self._decode_deep(picture, bits)
        PIL.ImageOps.exif_transpose(picture, in_place=True)
        return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))

    def _decode_deep(self, picture: PIL.Image.Image, bits: int) -> Pixels:
        """With OpenCV, since Pillow cuts colour to 8 bits."""
        picture.load()  # which refuses a cut file, and names the cause
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
        bgr = cv2.imdecode(np.frombuffer(self.data, np.uint8), flags)
        if bgr is None or bgr.dtype != np.uint16:
            raise ValueError(f"its {bits}-bit pixels are of a kind that has no fixed range")
        if white := self._netpbm_white():
            bgr = np.rint(bgr * (65535 / white)).clip(max=65535).astype(np.uint16)
        return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint16)

    def _bits_of(self, picture: PIL.Image.Image) -> int:
        if picture.format == "PNG":
            return max(8, self.data[_PNG_BITS_PLACE])
        if picture.format == "TIFF":
            return max(8, int(np.max(picture.getexif().get(PIL.ExifTags.Base.BitsPerSample, 1))))
        return max(8, self._netpbm_white().bit_length())

    def _netpbm_white(self) -> int:
        """The level that a PGM or PPM calls white; 0 for any other file."""
        header = _NETPBM_HEADER.match(self.data)
        return int(header[1]) if header else 0

    def _open(self) -> PIL.Image.Image:
        try:
            return PIL.Image.open(io.BytesIO(self.data), formats=_FORMATS)
        except _FAULTS as error:
            raise self._unreadable(error) from error

    def _unreadable(self, error: Exception) -> InputError:
        unknown = isinstance(error, PIL.UnidentifiedImageError)
        cause = "not an image" if unknown else f"unreadable image ({error})"
        return InputError(f"{self.path}: {cause if self.data else 'the file is empty'}")


def _plain_jpeg_size(data: bytes) -> tuple[int, int] | None:
    """The size of a JPEG that has nothing, such as EXIF or XMP, that could turn it."""
    if not data.startswith(_JPEG_START):
        return None
    # Each segment is 0xFF, its kind, and a length of two bytes that counts itself.
    place = len(_JPEG_START)
    while place + 4 <= len(data) and (kind := data[place + 1]) != _START_OF_SCAN:
        if data[place] != 0xFF or kind in (_APP1, 0xFF):
            return None
        place += 2 + (data[place + 2] << 8 | data[place + 3])
    try:
        height, width, colorspace, _ = simplejpeg.decode_jpeg_header(data)
    except (ValueError, KeyError):
        return None
    return None if colorspace in ("CMYK", "YCCK") else (height, width)


def to_grey(rgb: AnyPixels) -> AnyPixels:
    """The luma of an `(H, W, 3)` image."""
    return cast(AnyPixels, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def resize(image: AnyPixels, height: int, width: int) -> AnyPixels:
    """Shrink by averaging over areas, or enlarge bilinearly."""
    if image.shape[:2] == (height, width):
        return image
    shrinking = height <= image.shape[0] and width <= image.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cast(AnyPixels, cv2.resize(image, (width, height), interpolation=method))


@contextmanager
def opencv_memory_errors() -> Iterator[None]:
    """Turn OpenCV's own kind of error for a lack of memory into Python's."""
    try:
        yield
    except cv2.error as error:
        if "Insufficient memory" in str(error) or "bad_alloc" in str(error):
            raise MemoryError("OpenCV could not allocate an image") from error
        raise
