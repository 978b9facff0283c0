"""Where a tracklet's pictures are, and how to play them."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from .._support.arrays import Image
from .._support.files import checksum
from .._support.listing import list_folder, with_suffix
from ..errors import InputError
from .images import IMAGE_SUFFIXES, EncodedImage


class Picture(Protocol):
    def size(self) -> tuple[int, int]: ...
    def grey(self) -> Image: ...
    def rgb(self) -> Image: ...


@dataclass(frozen=True)
class ImageFiles:
    """Images in time order. `ticks` counts frame intervals where some were left out."""

    path: Path
    names: tuple[str, ...]
    ticks: tuple[int, ...] | None = None

    @classmethod
    def in_folder(cls, folder: Path) -> "ImageFiles":
        files = list_folder(folder)[1] if folder.is_dir() else []
        return cls(folder, tuple(with_suffix(files, IMAGE_SUFFIXES)))

    def length(self) -> int:
        return len(self.names)

    def play(
        self, fps: float, digest: "hashlib._Hash | None" = None
    ) -> Iterator[tuple[int, Picture]]:
        if not self.names:
            cause = "holds no images" if self.path.is_dir() else "the folder is missing"
            raise InputError(f"{self.path}: {cause}")
        folder = os.path.join(self.path, "")
        for tick, name in zip(self.ticks or range(len(self.names)), self.names, strict=True):
            image = EncodedImage(folder + name)
            if digest:
                digest.update(image.data)
            yield round(tick * 1e6 / fps), image

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for _ in self.play(1, digest):
            pass
        return digest.hexdigest()


@dataclass(frozen=True)
class VideoFile:
    """A video keeps its own times, whatever frame rate images are given."""

    path: Path

    def length(self) -> int:
        from .video import declared_length  # FFmpeg takes a while to load

        return declared_length(self.path)

    def play(
        self, fps: float, digest: "hashlib._Hash | None" = None
    ) -> Iterator[tuple[int, Picture]]:
        from .video import read_video

        yield from read_video(self.path)
        if digest:
            digest.update(checksum(self.path).encode())

    def fingerprint(self) -> str:
        return hashlib.sha256(checksum(self.path).encode()).hexdigest()


@dataclass(frozen=True)
class Still:
    """One still picture, which `convert` moves about in front of the sensor."""

    path: Path

    def length(self) -> int:
        return 1

    def play(
        self, fps: float, digest: "hashlib._Hash | None" = None
    ) -> Iterator[tuple[int, Picture]]:
        return ImageFiles(self.path.parent, (self.path.name,)).play(fps, digest)

    def fingerprint(self) -> str:
        return checksum(self.path)


def passages(folder: Path, names: list[str]) -> list[ImageFiles]:
    """A user's pictures in time order."""
    return [ImageFiles(folder, tuple(names))]


Footage = ImageFiles | VideoFile | Still

VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".mts")


def footage_at(path: Path) -> Footage:
    """A folder of images, or a video file."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    return ImageFiles.in_folder(path) if path.is_dir() else VideoFile(path)
