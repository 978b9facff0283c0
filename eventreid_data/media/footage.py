"""Where a tracklet's pictures are, and how to play them.

Each kind of footage has a `path`, and these methods:

- `length()` is its number of pictures.
- `play(fps, digest)` yields each picture with its time in microseconds, the first at 0, and adds
  the bytes of its files to `digest`.
- `gap_us(fps)` is the longest step between two pictures that is not a gap in the recording.
- `fingerprint()` is what that digest comes to.
"""

import hashlib
import logging
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

from .._support.files import checksum
from .._support.listing import list_folder, with_suffix
from .._support.words import counted
from ..errors import InputError
from .clock import Clock
from .images import IMAGE_SUFFIXES, EncodedImage
from .names import in_time_order, ticks_of
from .pictures import Picture
from .reading import FileReader, read_file
from .video import frame_times_us, read_video

VIDEO_SUFFIXES = (
    *(".avi", ".mp4", ".mov", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".asf", ".flv"),
    *(".ts", ".mts", ".m2ts", ".3gp", ".ogv", ".mxf", ".y4m", ".h264", ".264", ".h265", ".hevc"),
)

MOST_MISSING_PICTURES = 4
"""A user's tracklet goes on across this many missing pictures in a row. More of them end it."""

TimedPictures = Iterator[tuple[int, Picture]]
Digest: TypeAlias = "hashlib._Hash | None"
Contents = Iterator[bytes] | None


@dataclass(frozen=True)
class ImageFiles:
    """Still images that are the frames of one clip.

    Args:
        path: Their folder.
        names: Their names, in time order.
        ticks: Each one's time, counted in intervals of the frame rate. By default 0, 1, 2 and on.
        has_gaps: Whether a step of several ticks is a gap, across which no events are made.
            Otherwise it is only a longer interval, as in datasets that were sampled unevenly.
    """

    path: Path
    names: tuple[str, ...]
    ticks: tuple[int, ...] | None = None
    has_gaps: bool = False

    @classmethod
    def in_folder(cls, folder: Path) -> "ImageFiles":
        """All images of a folder, one interval apart whatever their numbers are."""
        files = list_folder(folder)[1] if folder.is_dir() else []
        return cls(folder, tuple(with_suffix(files, IMAGE_SUFFIXES)))

    @classmethod
    def by_their_numbers(cls, folder: Path, names: Sequence[str]) -> "ImageFiles":
        """A user's images, with a gap wherever the numbers in their names skip some."""
        names = in_time_order(names)
        ticks = ticks_of(folder, names)
        return cls(folder, tuple(names), ticks, has_gaps=ticks is not None)

    def files(self) -> list[str]:
        folder = os.path.join(self.path, "")
        return [folder + name for name in self.names]

    def length(self) -> int:
        return len(self.names)

    def play(self, fps: float, digest: Digest = None, contents: Contents = None) -> TimedPictures:
        """`contents` gives the bytes of `files()`, for a caller that reads them ahead."""
        if not self.names:
            cause = "holds no images" if self.path.is_dir() else "the folder is missing"
            raise InputError(f"{self.path}: {cause}")
        ticks, files = self.ticks or range(len(self.names)), self.files()
        for tick, file, data in zip(
            ticks, files, contents or FileReader().read(files), strict=True
        ):
            if digest:
                digest.update(data)
            yield round(tick * 1e6 / fps), EncodedImage(file, data)

    def gap_us(self, fps: float) -> float:
        return 1.5e6 / fps if self.has_gaps else math.inf

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for _ in self.play(1, digest):
            pass
        return digest.hexdigest()


@dataclass(frozen=True)
class VideoFile:
    """A video. It keeps its own times, whatever frame rate images are given."""

    path: Path

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(frame_times_us(self.path))

    def length(self) -> int:
        return self.clock.frames

    def play(self, fps: float, digest: Digest = None) -> TimedPictures:
        yield from read_video(self.path)
        if digest:
            digest.update(checksum(self.path).encode())

    def gap_us(self, fps: float) -> float:
        return self.clock.gap_us

    def fingerprint(self) -> str:
        return hashlib.sha256(checksum(self.path).encode()).hexdigest()


@dataclass(frozen=True)
class Still:
    """One still picture, which `convert` moves about in front of the sensor."""

    path: Path

    def files(self) -> list[str]:
        return [str(self.path)]

    def length(self) -> int:
        return 1

    def play(self, fps: float, digest: Digest = None, contents: Contents = None) -> TimedPictures:
        return ImageFiles(self.path.parent, (self.path.name,)).play(fps, digest, contents)

    def gap_us(self, fps: float) -> float:
        return math.inf

    def fingerprint(self) -> str:
        return hashlib.sha256(read_file(self.path)).hexdigest()


Footage = ImageFiles | VideoFile | Still


def passages(folder: Path, names: Sequence[str]) -> list[ImageFiles]:
    """A user's images as one tracklet, or as several where their numbers leap."""
    images = ImageFiles.by_their_numbers(folder, names)
    if not images.ticks:
        return [images]
    missing = [later - earlier - 1 for earlier, later in pairwise(images.ticks)]
    cuts = [place + 1 for place, count in enumerate(missing) if count > MOST_MISSING_PICTURES]
    parts = []
    for first, end in pairwise([0, *cuts, len(images.names)]):
        ticks = tuple(tick - images.ticks[first] for tick in images.ticks[first:end])
        has_gaps = ticks[-1] >= len(ticks)
        parts.append(
            ImageFiles(folder, images.names[first:end], ticks if has_gaps else None, has_gaps)
        )
    note_gaps(images, f", and they make {counted(len(parts), 'tracklet')}" if cuts else "")
    return parts


def note_gaps(images: ImageFiles, more: str = "") -> None:
    """Tell the user where the numbers of their images skip some."""
    ticks = images.ticks or ()
    before = [images.names[at] for at in range(len(ticks) - 1) if ticks[at + 1] > ticks[at] + 1]
    if before:
        logging.getLogger(__name__).warning(
            f"{images.path}: the pictures' numbers have {counted(len(before), 'gap')}, starting "
            f"after {before[0]}. No events are made across a gap{more}."
        )


def footage_at(path: Path) -> Footage:
    """A user's folder of images, video file or single picture."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        return ImageFiles.by_their_numbers(path, ImageFiles.in_folder(path).names)
    return Still(path) if path.suffix.lower() in IMAGE_SUFFIXES else VideoFile(path)
