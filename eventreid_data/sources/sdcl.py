"""The events that SDCL's authors made of PRID-2011 and iLIDS-VID: a MATLAB file for each frame.

Their folders' names vary, so we go by the tail, such as `cam_a/person_0001/001.mat`.
"""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

from .._support.arrays import Array, Events
from .._support.compiled import kernel
from .._support.listing import find, list_each, list_folder, with_suffix
from ..errors import InputError
from ..events.array import EVENT, sort_events
from ..media.footage import ImageFiles
from ..media.images import IMAGE_SUFFIXES
from ..media.reading import read_file
from . import ilids, prid
from .layout import not_found, only, readable_folders
from .matlab import read_variables
from .passages import Chunk, Passage
from .source import EventSource

_VARIABLES = [f"section_event_{name}" for name in ("x", "y", "timestamp", "polarity")]
_SIZE, _DOUBLE_SIZE = (128, 64), (256, 128)  # their loader has both
_DEPTH = 4
_FILES_TO_SAMPLE = 30


class _Frame(NamedTuple):
    x: Array
    y: Array
    times: Array
    polarity: Array
    start: float

    @classmethod
    def read(cls, path: Path) -> "_Frame":
        *columns, start = read_variables(path, [*_VARIABLES, "start_timestamp"])
        if len({column.size for column in columns}) > 1:
            raise InputError(f"{path}: its x, y, timestamp and polarity differ in length")
        if start.size != 1:
            raise InputError(f"{path}: its start_timestamp is not one number")
        x, y, times, polarity = (column.ravel().astype(np.float64) for column in columns)
        return cls(x, y, times, polarity, float(start.item()))


@dataclass(frozen=True)
class _MatFrames(Passage):
    """`first_pixel` is 1 where x and y count from 1."""

    folder: Path
    files: tuple[Path, ...]
    frame_size: tuple[int, int]
    first_pixel: int
    rgb: ImageFiles | None = None

    def size(self) -> tuple[int, int]:
        return self.frame_size

    def fingerprint(self) -> str:
        # The files are small, so one hash of them all is quicker than a hash of each.
        return hashlib.sha256(b"".join(map(read_file, self.files))).hexdigest()

    def chunks(self, fps: float | None) -> Iterator[Chunk]:
        """No unit of time is stated, so each file's events are spread over one frame at `fps`."""
        assert fps
        if not self.files:
            cause = "holds no .mat files" if self.folder.is_dir() else "the folder is missing"
            raise InputError(f"{self.folder}: {cause}")
        frames = [_Frame.read(path) for path in self.files]
        edges_us = np.rint(np.arange(len(frames) + 1) * 1e6 / fps).astype(int).tolist()
        steps = np.diff([frame.start for frame in frames])
        usual_step = float(np.median(steps)) if len(steps) else 0.0
        for path, frame, span_us in zip(self.files, frames, pairwise(edges_us), strict=True):
            events = np.empty(len(frame.times), EVENT)
            size = self.frame_size
            if (stray := _pack(*frame, usual_step, span_us, self.first_pixel, size, events)) >= 0:
                raise InputError(
                    f"{path}: has an event at x={frame.x[stray]:g}, y={frame.y[stray]:g}, "
                    f"t={frame.times[stray]:g}; its pixels should count from {self.first_pixel} in "
                    f"a frame {size[0]} high and {size[1]} wide"
                )
            yield Chunk(sort_events(events), *span_us, size)


@kernel
def _pack(
    x: Array,
    y: Array,
    times: Array,
    polarity: Array,
    start: float,
    usual_step: float,
    span_us: tuple[int, int],
    first_pixel: int,
    size: tuple[int, int],
    events: Events,
) -> int:
    """Fill `events`, stretching a step of time over `span_us`. Returns a bad row, or -1."""
    end = start
    for time in times:
        start, end = min(start, time), max(end, time)
    step = max(usual_step, end - start)
    scale = (span_us[1] - span_us[0]) / step if step > 0 else 0.0
    for index, event in enumerate(events):
        column, row = x[index] - first_pixel, y[index] - first_pixel
        t_us = span_us[0] + np.rint((times[index] - start) * scale)
        if not (0 <= column < size[1] and 0 <= row < size[0] and np.isfinite(t_us)):
            return index
        event["x"], event["y"], event["p"] = column, row, polarity[index] > 0
        event["t"] = min(t_us, span_us[1] - 1)
    return -1


def read_prid(root: Path) -> EventSource:
    return _read(root, prid, "cam_a", "SDCL's events of PRID-2011", "cam_a/person_0001/001.mat")


def read_ilids(root: Path) -> EventSource:
    return _read(root, ilids, "cam1", "SDCL's events of iLIDS-VID", "cam1/person001/001.mat")


def _read(root: Path, dataset: ModuleType, camera: str, title: str, example: str) -> EventSource:
    trees = list(_trees(root, camera, _DEPTH))
    event_trees = [tree for tree, names in trees if with_suffix(names, (".mat",))]
    if not event_trees:
        raise not_found(root, title, f"files like {example}")
    folder = only(event_trees, root, title)
    places = dataset.tracklet_folders(folder)
    files = list_each(_mat_files, places.values())
    first_pixel, size = _pixel_range([path for paths in files.values() for path in paths], folder)

    # The authors keep dark and blurred copies too, and we cannot tell which of several is meant.
    rgb_trees = [tree for tree, names in trees if with_suffix(names, IMAGE_SUFFIXES)]
    passages = {}
    for tracklet, place in places.items():
        rgb_place = rgb_trees[0] / place.relative_to(folder) if len(rgb_trees) == 1 else None
        rgb = ImageFiles.in_folder(rgb_place) if rgb_place else None
        passages[tracklet] = _MatFrames(place, files[place], size, first_pixel, rgb)
    above = max(2, len(folder.relative_to(root).parts))
    return EventSource(
        folder,
        passages,
        lambda: dataset.read_splits(folder, places, above),
        dataset.QUERY_CAMERA,
        fps=25,
        origin="simulated",
        facts={"sensor": None, "first_pixel": first_pixel},
    )


def _trees(folder: Path, camera: str, depth: int) -> Iterator[tuple[Path, list[str]]]:
    """Each folder that holds the folder `camera`, and the files of its first people."""
    if people := find(folder, camera):
        firsts = readable_folders(people)[:3]
        yield folder, [name for person in firsts for name in list_folder(people / person)[1]]
    elif depth:
        for name in readable_folders(folder):
            yield from _trees(folder / name, camera, depth - 1)


def _mat_files(place: Path) -> tuple[Path, ...]:
    names = with_suffix(list_folder(place)[1], (".mat",)) if place.is_dir() else []
    return tuple(place / name for name in names)


def _pixel_range(paths: list[Path], folder: Path) -> tuple[int, tuple[int, int]]:
    """From a sample of the files: whether pixels count from 0 or from 1, and the frames' size."""
    lowest, highest_y, highest_x = 1.0, 0.0, 0.0
    for path in paths[:: len(paths) // _FILES_TO_SAMPLE + 1]:
        with suppress(InputError):  # reported, or skipped, when its turn comes
            frame = _Frame.read(path)
            lowest = min(frame.x.min(initial=lowest), frame.y.min(initial=lowest))
            highest_y, highest_x = frame.y.max(initial=highest_y), frame.x.max(initial=highest_x)
    if lowest < 1:
        logging.getLogger(__name__).info(
            f"{folder}: has events at pixel 0, so pixels count from 0, unlike in SDCL's loader"
        )
    is_double = highest_y > _SIZE[0] + 1 or highest_x > _SIZE[1] + 1
    return int(lowest >= 1), _DOUBLE_SIZE if is_double else _SIZE
