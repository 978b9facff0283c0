"""Any dataset as `PERSON/CAMERA/` folders: of video, of stills, or of events already made."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .._support.listing import with_suffix
from ..errors import InputError
from ..formats.options import ReadOptions
from ..formats.readers import open_recording
from ..formats.registry import readable_endings
from ..media.footage import VIDEO_SUFFIXES, Footage, ImageFiles, Still, VideoFile, passages
from ..media.images import IMAGE_SUFFIXES
from .passages import EventFile, EventPictures, FrameFiles, Passage
from .registry import refuse_reading
from .source import EventSource, Source
from .tree import Place, Tree

_LONGEST_FRAME_US = 150_000
_FILES_TO_TIME = 5


def read(root: Path, reading: ReadOptions) -> Source | EventSource:
    """A tracklet is a folder of images, a video, an event file, or a folder of short ones."""
    tree = Tree(root)
    if tree.holds(readable_endings()) and not tree.holds(IMAGE_SUFFIXES + VIDEO_SUFFIXES):
        return _read_event_files(tree, reading)
    footage = tree.tracklets(IMAGE_SUFFIXES + VIDEO_SUFFIXES, "images or videos", _footage)
    refuse_reading(reading)
    return Source(tree.folder, footage, tree.splits(footage))


def read_stills(root: Path) -> Source:
    """Every picture is a tracklet of its own."""

    def stills(place: Place, names: list[str]) -> Iterator[tuple[Path, Footage]]:
        return ((place.path / name, Still(place.path / name)) for name in names)

    tree = Tree(root)
    footage = tree.tracklets(IMAGE_SUFFIXES, "images", stills)
    return Source(tree.folder, footage, tree.splits(footage))


def read_event_pictures(root: Path) -> EventSource:
    """A tracklet is a folder with a picture of events for each frame."""

    def pictures(place: Place, names: list[str]) -> Iterator[tuple[Path, EventPictures]]:
        return ((path, EventPictures(images)) for path, images in _image_runs(place, names))

    tree = Tree(root)
    found = tree.tracklets(IMAGE_SUFFIXES, "images", pictures)
    return EventSource(tree.folder, found, tree.splits(found), fps=25)


def _footage(place: Place, names: list[str]) -> Iterator[tuple[Path, Footage]]:
    if images := with_suffix(names, IMAGE_SUFFIXES):
        yield from _image_runs(place, images)
    for name in with_suffix(names, VIDEO_SUFFIXES):
        yield place.path / name, VideoFile(place.path / name)


def _image_runs(place: Place, names: list[str]) -> Iterator[tuple[Path, ImageFiles]]:
    """A folder's images are one tracklet. After a long gap, the next goes by its first image."""
    for number, images in enumerate(passages(place.path, names)):
        yield place.path / images.names[0] if number else place.path, images


def _read_event_files(tree: Tree, reading: ReadOptions) -> EventSource:
    endings = readable_endings()
    fullest = max(tree.places, key=lambda place: len(with_suffix(place.files, endings)))
    paths = [fullest.path / name for name in with_suffix(fullest.files, endings)]
    are_frames = _are_frames(paths, reading)

    def events(place: Place, names: list[str]) -> Iterator[tuple[Path, Passage]]:
        files = [place.path / name for name in names]
        if are_frames:
            yield place.path, FrameFiles(files, reading)
        else:
            yield from ((path, EventFile(path, reading)) for path in files)

    found = tree.tracklets(endings, "event files", events)
    logging.getLogger(__name__).info(
        f"{tree.folder}: its event files are short, so each is taken for a frame"
        if are_frames
        else f"{tree.folder}: each event file is taken for a tracklet"
    )
    return EventSource(tree.folder, found, tree.splits(found), facts={"reading": reading.record()})


def _are_frames(paths: list[Path], reading: ReadOptions) -> bool:
    """Whether the files of one folder are each as short as a frame."""
    short_files = 0
    for number, path in enumerate(paths[:_FILES_TO_TIME]):
        # A bad file is reported, or skipped, when its turn comes.
        with suppress(InputError):
            first_us = None
            for part in open_recording(path, reading, quiet=number > 0):
                first_us = part[0]["t"] if first_us is None else first_us
                if part[-1]["t"] - first_us > _LONGEST_FRAME_US:
                    return False
            short_files += 1
    return short_files > 1
