"""A store that `eventreid export` wrote as text, whose record says what each tracklet was."""

import csv
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..._support.files import checksum
from ..._support.listing import list_folder, with_suffix
from ..._support.text import read_lines, read_text
from ...errors import InputError
from ...formats.options import ReadOptions
from ...tracklets import Split, Tracklet
from ..passages import Chunk, FrameFiles, Passage
from ..source import EventSource
from ..splits import split_by_person
from .text_files import load

EXPORT_RECORD = "export.json"


@dataclass(frozen=True)
class _Exported(Passage):
    """It keeps its footage's fingerprint, so that a run that trained on that still knows it."""

    files: tuple[Path, ...]
    edges_us: list[int]
    frame_size: tuple[int, int]
    footage_fingerprint: str

    def size(self) -> tuple[int, int]:
        return self.frame_size

    def fingerprint(self) -> str:
        return self.footage_fingerprint

    def chunks(self, fps: float | None) -> Iterator[Chunk]:
        for path, (start_us, end_us) in zip(self.files, pairwise(self.edges_us), strict=True):
            if not path.is_file():
                raise InputError(f"{path}: missing, though {EXPORT_RECORD} lists it")
            events, _ = load(path, 1.0, self.frame_size)
            if len(events):  # frames of a fixed count may share a microsecond with the next
                start_us, end_us = min(start_us, events[0]["t"]), max(end_us, events[-1]["t"] + 1)
            yield Chunk(events, int(start_us), int(end_us), self.frame_size)


def is_export(folder: Path) -> bool:
    return (folder / EXPORT_RECORD).is_file()


def read_export(folder: Path) -> EventSource:
    path = folder / EXPORT_RECORD
    text = read_text(path)
    try:
        record = json.loads(text)
        if record["format"] != "text":
            raise InputError(f"{folder}: is an export as {record['format']}, and not as text")
        size = record["height"], record["width"]
        if "tracklets" not in record:
            return _read_without_record(folder, size)
        passages = {
            Tracklet(each["key"], each["person"], each["camera"]): _passage(folder, each, size)
            for each in record["tracklets"]
        }
        splits = [Split(**split) for split in record["splits"]]
        origin, sensor = record["kind"]["origin"], record["kind"]["sensor"]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: damaged, or its tracklets.csv is ({error!r})") from error
    return EventSource(
        folder,
        passages,
        lambda: splits,
        origin=origin,
        facts={"time_unit_us": 1.0, "sensor": sensor, "export": checksum(path)},
        unlabelled=record.get("unlabelled", []),
        suggested=record.get("suggested", []),
    )


def _passage(folder: Path, entry: dict[str, Any], size: tuple[int, int]) -> _Exported:
    person, camera = entry["folder"].split("/")
    stem = f"{person}_c{camera.removeprefix('cam_')}"
    numbers = range(entry["first"], entry["first"] + len(entry["edges_us"]) - 1)
    files = tuple(folder / person / camera / f"{stem}_{number:03d}.txt" for number in numbers)
    return _Exported(files, entry["edges_us"], size, entry["fingerprint"])


def _read_without_record(folder: Path, size: tuple[int, int]) -> EventSource:
    """Release 0.1.0 noted no fingerprints, so only the split that it exported is safe."""
    logging.getLogger(__name__).warning(
        f"{folder}: this export does not say which footage it holds, so only its own split is "
        "kept. Score on it only runs of that split, or export it again"
    )
    passages, test_people = {}, set()
    for row in csv.DictReader(read_lines(folder / "tracklets.csv")):
        place = (folder / row["path"]).parent
        tracklet = Tracklet(
            place.relative_to(folder).as_posix(), int(row["pid"]), int(row["camid"])
        )
        chunks = [place / name for name in with_suffix(list_folder(place)[1], (".txt",))]
        passages[tracklet] = FrameFiles(chunks, ReadOptions(*size, "us", columns="t,x,y,p"))
        if {"query", "gallery"} & set(row["parts"].split()):
            test_people.add(tracklet.person)
    split = replace(split_by_person(passages, test_people, None), official=False)
    return EventSource(folder, passages, lambda: [split], facts={"time_unit_us": 1.0})
