"""Any dataset as `PERSON/CAMERA/`, holding images, or one sub-folder or video per tracklet."""

import re
from collections.abc import Iterator
from pathlib import Path

from .._support.listing import list_folder, with_suffix
from ..errors import InputError
from ..media.footage import VIDEO_SUFFIXES, Footage, ImageFiles, VideoFile
from ..media.images import IMAGE_SUFFIXES
from ..tracklets import Tracklet, parse_id
from .source import Source

_LAYOUT = "the layout is ROOT/PERSON/CAMERA/images"


def read(root: Path) -> Source:
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    folder = _only_dataset_in(root) or root
    footage: dict[Tracklet, Footage] = {}
    for person in list_folder(folder)[0]:
        cameras, files = list_folder(folder / person)
        if strays := with_suffix(files, IMAGE_SUFFIXES + VIDEO_SUFFIXES):
            raise InputError(f"{folder / person / strays[0]}: not in a camera's folder; {_LAYOUT}")
        for camera in cameras:
            for pictures in _tracklets(folder / person / camera):
                key = pictures.path.relative_to(folder).as_posix()
                footage[Tracklet(key, parse_id(person), parse_id(camera))] = pictures
    if not any(isinstance(each, VideoFile) or each.names for each in footage.values()):
        raise InputError(f"{root}: no images or videos found; {_LAYOUT}")
    return Source(folder, footage)


def _tracklets(camera: Path) -> Iterator[Footage]:
    folders, files = list_folder(camera)
    images, videos = with_suffix(files, IMAGE_SUFFIXES), with_suffix(files, VIDEO_SUFFIXES)
    # A folder of nothing but unknown files is reported later; an empty one just has no tracklet.
    if images or (files and not folders and not videos):
        yield ImageFiles(camera, tuple(images))
    yield from (
        ImageFiles.in_folder(camera / name) for name in folders if any(list_folder(camera / name))
    )
    yield from (VideoFile(camera / name) for name in videos)


def _only_dataset_in(root: Path) -> Path | None:
    """Its parent would otherwise be read as one person, with the people taken for cameras."""
    children = [root / name for name in list_folder(root)[0]]
    children = [child for child in children if not (child / "manifest.json").exists()]
    if len(children) != 1:
        return None
    people = list_folder(children[0])[0]
    if len(people) < 2 or all(re.match(r"cam|c\d", name, re.IGNORECASE) for name in people):
        return None
    listings = [list_folder(children[0] / person) for person in people]
    has_media = any(with_suffix(files, IMAGE_SUFFIXES + VIDEO_SUFFIXES) for _, files in listings)
    return None if has_media else children[0]
