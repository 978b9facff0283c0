"""DukeMTMC-VideoReID: `{train,query,gallery}/0001/0003/0001_C6_F0099_X30823.jpg`."""

import re
from pathlib import Path

from .._support.listing import list_folder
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
    footage: dict[Tracklet, Footage] = {}
    people, files = list_folder(folder)
    strays = [folder / name for name in files]
    for person in people:
        tracklets, files = list_folder(folder / person)
        strays += [folder / person / name for name in files]
        for name in tracklets:
            images = ImageFiles.in_folder(folder / person / name)
            matches = [match for each in images.names if (match := _NAME.fullmatch(each))]
            if not matches or len(matches) < len(images.names):
                raise InputError(f"{images.path}: must hold images like 0001_C6_F0099_X30823.jpg")
            # The last number is the frame of the source video, which was sampled unevenly.
            matches.sort(key=lambda match: int(match["frame"]))
            ticks = tuple(int(match["frame"]) - int(matches[0]["frame"]) for match in matches)
            if len(set(ticks)) < len(ticks):
                raise InputError(f"{images.path}: two images claim one frame of the source video")
            camera = int(matches[0]["camera"])
            tracklet = Tracklet(f"{part}/{person}/{name}", parse_id(person), camera)
            names = tuple(match.string for match in matches)
            footage[tracklet] = ImageFiles(images.path, names, ticks)
    report_left_out(folder, strays, "as they are in no tracklet's folder")
    return footage
