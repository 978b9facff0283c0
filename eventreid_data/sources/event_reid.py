"""The Event-ReID dataset in its three layouts, each read as chunks of about 33.3 ms."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._support.arrays import Array, Events
from .._support.files import folder_record
from .._support.listing import find, list_folder, with_suffix
from .._support.tables import read_rows
from ..boxes.files import read_boxes
from ..boxes.tracks import Clock, Track, make_tracks
from ..errors import InputError
from ..events.array import join_events, require_inside
from ..events.windows import RECORDING_WINDOW_US, require_few_frames
from ..formats.event_text import text_table
from ..formats.options import ReadOptions
from ..formats.readers import in_time_order
from ..tracklets import Split, Tracklet, parse_id

SENSOR = (480, 640)
TEST_PEOPLE = range(2, 33, 3)
EXPORT_RECORD = "export.json"
_LISTS = ("train_list.txt", "query_list.txt", "gallery_list.txt")


class Chunk(NamedTuple):
    events: Events
    start_us: int
    end_us: int
    box: Array | None
    """Left, top, right and bottom. None means as far as its events reach."""


@dataclass(frozen=True)
class ChunkFiles:
    """A file per frame. `exported_size` is set where `eventreid export` cropped them already."""

    files: tuple[Path, ...]
    exported_size: tuple[int, int] | None = None

    def unit_evidence(self) -> Iterator[float]:
        """Spans, in the files' unit, that should each come to nearly 33.3 ms."""
        times = (text_table(path, ReadOptions()).times() for path in self.files)
        return (float(np.ptp(each)) for each in times if len(each) > 1)

    def chunks(self, unit_us: float) -> Iterator[Chunk]:
        box = np.array([0, 0, *self.exported_size[::-1]]) if self.exported_size else None
        loaded = [_load(path, unit_us, self.exported_size or SENSOR) for path in self.files]
        end_us = next((int(events[0]["t"]) for events in loaded if len(events)), 0)
        latest_us = end_us
        for path, events in zip(self.files, loaded, strict=True):
            if len(events) and events[0]["t"] < latest_us:
                raise InputError(f"{path}: begins before the chunk ahead of it has ended")
            start_us = int(events[0]["t"]) if len(events) else end_us
            latest_us = int(events[-1]["t"]) if len(events) else latest_us
            end_us = latest_us + 1
            yield Chunk(events, start_us, end_us, box)


@dataclass(frozen=True)
class RawStream:
    """`events.txt`, and the files in `labels/` beside it."""

    files: tuple[Path, ...]

    def unit_evidence(self) -> Iterator[float]:
        if (track := self._track()) and len(
            times := text_table(self.files[0], ReadOptions()).times()
        ):
            yield float(np.ptp(times)) / len(track.boxes)

    def chunks(self, unit_us: float) -> Iterator[Chunk]:
        events = _load(self.files[0], unit_us, SENSOR)
        if not len(events):
            raise InputError(f"{self.files[0]}: holds no events")
        first_us, last_us = events["t"][[0, -1]].tolist()
        if track := self._track():
            return self._boxed(events, track)
        count = (last_us - first_us) // RECORDING_WINDOW_US + 1
        require_few_frames(count, first_us, last_us, self.files[0])
        edges_us = first_us + RECORDING_WINDOW_US * np.arange(count + 1)
        return _cut(events, edges_us, [None] * count)

    def _boxed(self, events: Events, track: Track) -> Iterator[Chunk]:
        """Where frame 0 lies is unpublished, so take the likely origin that keeps most events."""
        shifts_us = (int(events[0]["t"]) - track.start_us, 0, -RECORDING_WINDOW_US)
        cuts = [list(_cut(events, track.edges_us + shift, [*track.boxes])) for shift in shifts_us]
        best = max(cuts, key=lambda chunks: sum(map(_events_in_box, chunks)))
        if not any(map(_events_in_box, best)):
            raise InputError(f"{self.files[1].parent}: its boxes miss all events of the recording")
        return iter(best)

    def _track(self) -> Track | None:
        if len(self.files) == 1:
            return None
        return make_tracks(read_boxes(self.files[1].parent, *SENSOR), Clock(RECORDING_WINDOW_US))[0]


@dataclass(frozen=True)
class Dataset:
    folder: Path
    passages: dict[Tracklet, ChunkFiles | RawStream]
    listed_split: Split[str] | None = None
    exported_size: tuple[int, int] | None = None

    def time_unit_us(self) -> float:
        """The power of ten that makes chunks, or labelled frames, last 33.3 ms."""
        if self.exported_size:
            return 1.0
        first = next(iter(self.passages.values())).files[0]
        if named := text_table(first, ReadOptions()).unit_us:
            return named
        spans = (span for each in self.passages.values() for span in each.unit_evidence())
        if (span := float(np.median([*islice(spans, 9)] or [0]))) > 0:
            unit_us = 10.0 ** round(math.log10(RECORDING_WINDOW_US / span))
            if 0.5 <= span * unit_us / RECORDING_WINDOW_US <= 1.1:
                return unit_us
        raise InputError(
            f"{first}: neither chunks nor labels fix the unit of its times; pass --time-unit "
            "(s, ms, 100us, us, ns)"
        )


def read_dataset(root: Path) -> Dataset:
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    for folder in (root, *(root / name for name in list_folder(root)[0])):
        if any(find(folder, name) for name in _LISTS):
            return _read_sample(folder)
        size = _exported_size(folder)
        if passages := _read_people(folder, size):
            return Dataset(folder, passages, exported_size=size)
    raise InputError(
        f"{root}: not Event-ReID, which has 008/cam03/events.txt, 008/cam03/008_c3_001.txt "
        f"or {_LISTS[0]}"
    )


def _read_people(
    folder: Path, size: tuple[int, int] | None
) -> dict[Tracklet, ChunkFiles | RawStream]:
    passages: dict[Tracklet, ChunkFiles | RawStream] = {}
    for person, person_name in _numbered(folder, r"(?:id)?_?(-?\d+)"):
        for camera, camera_name in _numbered(folder / person_name, r"cam_?(\d+)"):
            tracklet = Tracklet(f"{person_name}/{camera_name}", person, camera)
            place = folder / tracklet.key
            if stream := find(place, "events.txt"):
                labels = find(place, "labels")
                names = with_suffix(list_folder(labels)[1], (".json",)) if labels else []
                passages[tracklet] = RawStream((stream, *(Path(labels or "") / n for n in names)))
            elif names := [n for n in list_folder(place)[1] if re.search(r"(?i)_\d+\.txt$", n)]:
                passages[tracklet] = ChunkFiles(tuple(place / name for name in names), size)
            else:
                raise InputError(f"{place}: holds neither events.txt nor numbered chunks")
    return passages


def _numbered(folder: Path, pattern: str) -> Iterator[tuple[int, str]]:
    for name in list_folder(folder)[0]:
        if match := re.fullmatch(pattern, name, re.IGNORECASE):
            yield int(match[1]), name


def _exported_size(folder: Path) -> tuple[int, int] | None:
    record = folder_record(folder, EXPORT_RECORD)
    return (record["height"], record["width"]) if record.get("format") == "text" else None


def _read_sample(folder: Path) -> Dataset:
    """People are numbered afresh in each part, so training ones get names of their own."""
    passages: dict[Tracklet, ChunkFiles | RawStream] = {}
    parts = []
    for list_name in _LISTS:
        path, keys = find(folder, list_name) or folder / list_name, list[str]()
        for line, cells in read_rows(path):
            relative = cells[0].replace("\\", "/")
            if not keys and not relative.lower().endswith(".txt"):
                continue  # a title or a header
            camera = re.search(r"(?i)_c(\d+)_\d+\.txt$", relative)
            chunk = find(folder, relative)
            if len(cells) != 2 or not camera or not chunk:
                cause = "the file is missing" if camera and len(cells) == 2 else "not `path id`"
                raise InputError(f"{path}, line {line}: {relative}: {cause}")
            person = parse_id(cells[1])
            keys.append(chunk.relative_to(folder).with_suffix("").as_posix())
            named = f"train-{person}" if list_name == _LISTS[0] else person
            passages[Tracklet(keys[-1], named, int(camera[1]))] = ChunkFiles((chunk,))
        if not keys:
            raise InputError(f"{path}: lists no chunks")
        parts.append(list(dict.fromkeys(keys)))
    if len({tracklet.key for tracklet in passages}) < len(passages):
        raise InputError(f"{folder}: its lists give one chunk to two people, or to train and test")
    return Dataset(folder, passages, Split(parts[0], parts[1], parts[2]))


def _load(path: Path, unit_us: float, sensor: tuple[int, int]) -> Events:
    text = text_table(path, ReadOptions())
    events = join_events(list(in_time_order(filter(len, text.parts(unit_us)), path)))
    require_inside(events, *(text.size or sensor), path)
    return events


def _cut(events: Events, edges_us: Array, boxes: list[Array | None]) -> Iterator[Chunk]:
    cuts = pairwise(events["t"].searchsorted(edges_us))
    for (first, last), times_us, box in zip(cuts, pairwise(edges_us.tolist()), boxes, strict=True):
        yield Chunk(events[first:last], *times_us, box)


def _events_in_box(chunk: Chunk) -> int:
    assert chunk.box is not None
    (left, top, right, bottom), x, y = chunk.box, chunk.events["x"], chunk.events["y"]
    return int(np.count_nonzero((left <= x) & (x < right) & (top <= y) & (y < bottom)))
