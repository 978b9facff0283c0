"""DukeMTMC-VideoReID: `{train,query,gallery}/0001/0003/0001_C6_F0099_X30823.jpg`."""

import re
from pathlib import Path

from .._support.listing import list_each, list_folder
from ..errors import InputError
from ..media.footage import Footage, ImageFiles
from ..tracklets import Split, Tracklet, parse_id
from .layout import locate, report_counts, report_left_out, require
from .source import Source

_FPS = 60
_PUBLISHED_PEOPLE = 702 + 702 + 408
_NAME = re.compile(r"-?\d+_?C(?P<camera>\d+)_?F\d+_?[XD](?P<frame>\d+)\.\w+", re.IGNORECASE)


def read(root: Path) -> Source:
    folder = locate(root, "gallery", "DukeMTMC-VideoReID")
    parts = [_read_part(require(folder, part), part) for part in ("train", "query", "gallery")]
    train, query, gallery = ([tracklet.key for tracklet in part] for part in parts)
    footage = parts[0] | parts[1] | parts[2]
    report_counts(folder, "people", len({each.person for each in footage}), _PUBLISHED_PEOPLE)
    return Source(folder, footage, lambda: [Split(train, query, gallery)], fps=_FPS)


def _read_part(folder: Path, part: str) -> dict[Tracklet, Footage]:
    names, files = list_folder(folder)
    people = list_each(list_folder, (folder / name for name in names))
    strays = [folder / name for name in files]
    strays += [person / name for person, (_, loose) in people.items() for name in loose]
    report_left_out(folder, strays, "as they are in no tracklet's folder")

    footage: dict[Tracklet, Footage] = {}
    places = (person / name for person, (tracklets, _) in people.items() for name in tracklets)
    for place, images in list_each(ImageFiles.in_folder, places).items():
        camera, timed = _timed(images)
        person = place.parent.name
        footage[Tracklet(f"{part}/{person}/{place.name}", parse_id(person), camera)] = timed
    return footage


def _timed(images: ImageFiles) -> tuple[int, ImageFiles]:
    """The camera, and the images by their frame in the source video, which was sampled unevenly."""
    matches = [match for name in images.names if (match := _NAME.fullmatch(name))]
    if not matches or len(matches) < len(images.names):
        raise InputError(f"{images.path}: must hold images like 0001_C6_F0099_X30823.jpg")
    matches.sort(key=lambda match: int(match["frame"]))
    ticks = tuple(int(match["frame"]) - int(matches[0]["frame"]) for match in matches)
    if len(set(ticks)) < len(ticks):
        raise InputError(f"{images.path}: two images claim one frame of the source video")
    names = tuple(match.string for match in matches)
    return int(matches[0]["camera"]), ImageFiles(images.path, names, ticks)
