"""EvReID: `{event,rgb_degrade}/{train,test}/PPPP/NAME`, with lists and tables in `info/`.

The files in `info/` have MARS's names, but other variables, which count from 0.
"""

import logging
from pathlib import Path

import numpy as np

from .._support.listing import find
from ..errors import InputError
from ..media.footage import ImageFiles
from ..tracklets import JUNK, Split, Tracklet
from .layout import locate, not_found, report_counts, require
from .mars import read_name_list
from .matlab import read_mat, read_variables
from .passages import EventPictures
from .source import EventSource
from .splits import pick

_COLUMNS = ("start_frame", "end_frame", "person_id", "cam_id")
_PUBLISHED_PEOPLE = 1200
_AUTHORS_SIZE = (256, 128)


def read(root: Path) -> EventSource:
    folder = locate(root, "event/train", "EvReID")
    rgb = find(folder, "rgb_degrade") or find(folder, "rgb")
    infos = (find(place, "info") for place in (folder, rgb, require(folder, "event")) if place)
    info = next(filter(None, infos), None)
    if info is None:
        raise not_found(folder, "all of EvReID", "a folder info, here or in rgb_degrade")
    train, test = (_read_part(folder, rgb, info, part) for part in ("train", "test"))
    # The authors' loader never compares people across parts, so each may number its own.
    if {each.person for each in train} & {each.person for each in test} - {JUNK}:
        logging.getLogger(__name__).warning(
            f"{info}: train and test share person numbers. They are taken for different people, "
            "and training people are named train-N"
        )
        train = {_named_apart(tracklet): pictures for tracklet, pictures in train.items()}
    people = {tracklet.person for tracklet in train | test} - {JUNK}
    report_counts(folder, "people", len(people), _PUBLISHED_PEOPLE)

    def official_splits() -> list[Split[str]]:
        path = require(info, "query_IDX.mat")
        rows = read_mat(path, "query_IDX")
        # Public loaders disagree on this. Only rows that count from 1 can reach the table's length.
        first = int(rows.max(initial=0) == len(test))
        query = pick([tracklet.key for tracklet in test], rows, path, first)
        asked = set(query)
        gallery = [each.key for each in test if each.key not in asked and each.person != JUNK]
        return [Split([each.key for each in train if each.person != JUNK], query, gallery)]

    return EventSource(folder, train | test, official_splits, fps=25, mixed_size=_AUTHORS_SIZE)


def _read_part(
    folder: Path, rgb: Path | None, info: Path, part: str
) -> dict[Tracklet, EventPictures]:
    events = require(folder, f"event/{part}")
    name_list, table = require(info, f"{part}_name.txt"), require(info, f"tracks_{part}_info.mat")
    names = read_name_list(name_list)
    columns = [column.ravel().astype(int) for column in read_variables(table, _COLUMNS)]
    if len({len(column) for column in columns}) > 1 or columns[1].max(initial=-1) + 1 != len(names):
        raise InputError(
            f"{name_list}: has {len(names):,} names, but the tracklets of {table.name} end at line "
            f"{columns[1].max(initial=-1):,}, counted from 0"
        )

    passages = {}
    for row, (first, last, person, camera) in enumerate(np.stack(columns, 1).tolist()):
        files = tuple(names[first : last + 1])
        # In a name, the first four characters are the person and the sixth is the camera.
        if len({(name[:4], name[5:6]) for name in files}) != 1:
            raise InputError(
                f"{name_list}: lines {first:,} to {last:,}, counted from 0, are not one person in "
                f"one camera, as row {row:,} of {table.name} says"
            )
        place = files[0][:4]
        colour = ImageFiles((find(rgb, part) or rgb / part) / place, files) if rgb else None
        tracklet = Tracklet(f"{part}/{place}/{Path(files[0]).stem}", person, camera)
        passages[tracklet] = EventPictures(ImageFiles(events / place, files), colour)
    return passages


def _named_apart(tracklet: Tracklet) -> Tracklet:
    person = JUNK if tracklet.person == JUNK else f"train-{tracklet.person}"
    return Tracklet(tracklet.key, person, tracklet.camera)
