"""Market-1501: `{bounding_box_train,query,bounding_box_test}/0001_c1s1_001051_00.jpg`."""

import re
from pathlib import Path

from .._support.listing import list_folder, with_suffix
from ..errors import InputError
from ..media.footage import Footage, Still
from ..media.images import IMAGE_SUFFIXES
from ..tracklets import JUNK, Split, Tracklet
from .layout import locate, not_found, report_counts, report_left_out, require
from .source import Source

_PARTS = ("bounding_box_train", "query", "bounding_box_test")
_NAME = re.compile(r"(?P<person>-?\d+)_c(?P<camera>\d+)", re.IGNORECASE)
_PUBLISHED_PICTURES = 12_936 + 3_368 + 19_732


def read(root: Path) -> Source:
    """Every picture is a tracklet. Person -1 is junk, and person 0 a distractor."""
    folder = locate(root, _PARTS[0], "Market-1501")
    parts = [require(folder, part) for part in _PARTS]
    train, query, gallery = map(_read_part, parts)
    footage = train | query | gallery
    others = [folder / name for name in list_folder(folder)[0] if folder / name not in parts]
    report_left_out(folder, others, "as the single-query protocol has no use for them")
    report_counts(folder, "pictures", len(footage), _PUBLISHED_PICTURES)
    split = Split(_keys(train), _keys(query), _keys(gallery))
    return Source(folder, footage, lambda: [split], one_size=True)


def _read_part(folder: Path) -> dict[Tracklet, Footage]:
    folders, files = list_folder(folder)
    images = with_suffix(files, IMAGE_SUFFIXES)
    if not images:
        raise not_found(folder, "a part of Market-1501", "pictures like 0001_c1s1_001051_00.jpg")
    others = [folder / name for name in (*folders, *sorted({*files} - {*images}))]
    report_left_out(folder, others, "as they are not pictures")
    footage: dict[Tracklet, Footage] = {}
    for name in images:
        if not (match := _NAME.match(name)):
            raise InputError(f"{folder / name}: its name is not like 0001_c1s1_001051_00.jpg")
        tracklet = Tracklet(f"{folder.name}/{name}", int(match["person"]), int(match["camera"]))
        footage[tracklet] = Still(folder / name)
    return footage


def _keys(part: dict[Tracklet, Footage]) -> list[str]:
    return [tracklet.key for tracklet in part if tracklet.person != JUNK]
