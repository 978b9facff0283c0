"""Decoding still images. A damaged file is refused, never half read."""

import io
from pathlib import Path

import cv2
import numpy as np
import PIL.ExifTags
import PIL.Image
import PIL.ImageOps
import simplejpeg

from .._support.arrays import Image, require_size
from ..errors import InputError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")
_FAULTS = (OSError, ValueError, SyntaxError, EOFError, PIL.Image.DecompressionBombError)


class EncodedImage:
    """A file's bytes. Grey is the same whether or not colour is asked for as well."""

    def __init__(self, path: str | Path):
        self.path = path
        try:
            with open(path, "rb", buffering=0) as file:
                self.data = file.read()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        # libjpeg-turbo gives luma at half the cost of colour, but knows nothing of EXIF rotation.
        self._plain_jpeg = self.data.startswith(b"\xff\xd8") and b"Exif" not in self.data[:64]
        self._rgb: Image | None = None

    def size(self) -> tuple[int, int]:
        """Height and width, from the header alone."""
        try:
            if self._plain_jpeg:
                height, width = simplejpeg.decode_jpeg_header(self.data)[:2]
            else:
                picture = self._open()
                width, height = picture.size
                if PIL.Image.Image.getexif(picture).get(PIL.ExifTags.Base.Orientation, 1) > 4:
                    height, width = width, height
        except _FAULTS as error:
            raise self._unreadable(error) from error
        return height, width

    def grey(self) -> Image:
        return self._decode_jpeg("GRAY")[..., 0] if self._plain_jpeg else to_grey(self.rgb())

    def rgb(self) -> Image:
        if self._rgb is None:
            self._rgb = self._decode_jpeg("RGB") if self._plain_jpeg else self._decode_other()
        return self._rgb

    def _decode_jpeg(self, colorspace: str) -> Image:
        require_size(*self.size(), self.path)
        try:
            return np.asarray(simplejpeg.decode_jpeg(self.data, colorspace, strict=True))
        except ValueError as error:
            raise self._unreadable(error) from error

    def _decode_other(self) -> Image:
        try:
            picture = self._open()
            require_size(picture.height, picture.width, "too large")
            PIL.ImageOps.exif_transpose(picture, in_place=True)
            if picture.mode == "F":
                raise ValueError("floating-point pixels have no fixed range")
            if picture.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it
                picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
        except _FAULTS as error:
            raise self._unreadable(error) from error

    def _open(self) -> PIL.Image.Image:
        return PIL.Image.open(io.BytesIO(self.data), formats=_FORMATS)

    def _unreadable(self, error: Exception) -> InputError:
        unknown = isinstance(error, PIL.UnidentifiedImageError)
        cause = "not an image" if unknown else f"unreadable image ({error})"
        return InputError(f"{self.path}: {cause if self.data else 'the file is empty'}")


def to_grey(rgb: Image) -> Image:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def resize(image: Image, height: int, width: int) -> Image:
    if image.shape[:2] == (height, width):
        return image
    shrinking = height <= image.shape[0] and width <= image.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (width, height), interpolation=method))
