"""Telling Event-ReID's layouts apart, and listing the tracklets of each."""

import re
from dataclasses import replace
from pathlib import Path

from ..._support.listing import find, list_folder, with_suffix
from ..._support.tables import read_rows
from ...errors import InputError
from ...formats.options import ReadOptions
from ...tracklets import Split, Tracklet, parse_id
from ..layout import levels, not_found, only, readable_folders, report_left_out, some
from ..registry import refuse_reading
from ..source import EventSource
from ..splits import split_by_person
from .exported import is_export, read_export
from .streams import LabelledStream
from .text_files import ChunkFiles, TextPassage, find_unit_us

TEST_PEOPLE = range(2, 33, 3)
_LISTS = ("train_list.txt", "query_list.txt", "gallery_list.txt")
_PERSON = re.compile(r"(?:id)?_?(-?\d+)", re.IGNORECASE)
_CAMERA = re.compile(r"cam_?(\d+)", re.IGNORECASE)
_CHUNK = re.compile(r".*_\d+\.txt", re.IGNORECASE)

_Passages = dict[Tracklet, TextPassage]


def read(root: Path, reading: ReadOptions) -> EventSource:
    folder = _locate(root)
    refuse_reading(reading, but=("time_unit",))
    if is_export(folder):
        if reading.unit_us not in (None, 1):
            raise InputError(f"{folder}: is our own export, in microseconds; leave out `time_unit`")
        return read_export(folder)
    if _has_lists(folder):
        passages, split = _read_sample(folder)
    else:
        passages = _read_people(folder)
        split = split_by_person(passages, TEST_PEOPLE, None)
    unit_us = reading.unit_us or find_unit_us(passages.values())
    timed = {tracklet: replace(each, unit_us=unit_us) for tracklet, each in passages.items()}
    return EventSource(folder, timed, lambda: [split], facts={"time_unit_us": unit_us})


def _locate(root: Path) -> Path:
    for level in levels(root, depth=2):
        found = [each for each in level if is_export(each) or _has_lists(each) or _has_people(each)]
        if found:
            return only(found, root, "Event-ReID")
    expected = f"008/cam03/events.txt, 008/cam03/008_c3_001.txt or {_LISTS[0]}"
    raise not_found(root, "Event-ReID", expected)


def _has_lists(folder: Path) -> bool:
    return any(find(folder, name) for name in _LISTS)


def _has_people(folder: Path) -> bool:
    people = filter(_PERSON.fullmatch, readable_folders(folder))
    return any(
        _CAMERA.fullmatch(name) for each in people for name in readable_folders(folder / each)
    )


def _read_people(folder: Path) -> _Passages:
    passages, others = {}, list[Path]()

    def numbered(parent: Path, pattern: re.Pattern[str]) -> dict[int, Path]:
        found: dict[int, Path] = {}
        folders, files = list_folder(parent)
        others.extend(parent / name for name in files)
        for path in (parent / name for name in folders):
            if not (match := pattern.fullmatch(path.name)):
                others.append(path)
            elif (twin := found.setdefault(int(match[1]), path)) != path:
                raise InputError(f"{parent}: {twin.name} and {path.name} have the same number")
        return found

    for person, cameras in numbered(folder, _PERSON).items():
        if not (places := numbered(cameras, _CAMERA)):
            others.append(cameras)
        for camera, place in places.items():
            passage = _passage_in(place)
            passages[Tracklet(f"{cameras.name}/{place.name}", person, camera)] = passage
            used = {path.relative_to(place).parts[0] for path in passage.files}
            others += [
                place / name for names in list_folder(place) for name in names if name not in used
            ]
    report_left_out(folder, others, "as they are no part of Event-ReID's layout")
    return passages


def _passage_in(place: Path) -> TextPassage:
    if stream := find(place, "events.txt"):
        labels = find(place, "labels")
        names = list_folder(labels)[1] if labels else []
        json_names = with_suffix(names, (".json",))
        if names and not json_names:
            raise InputError(f"{labels}: should hold label.json, but holds {some(names)}")
        return LabelledStream((stream, *(Path(labels or "") / name for name in json_names)))
    if names := list(filter(_CHUNK.fullmatch, list_folder(place)[1])):
        return ChunkFiles(tuple(place / name for name in names))
    raise not_found(place, "a camera's folder", "events.txt or chunks like 008_c3_001.txt")


def _read_sample(folder: Path) -> tuple[_Passages, Split[str]]:
    """The authors' sample: flat folders of chunks, with a list for each part of the split."""
    train, query, gallery = (_read_list(folder, name) for name in _LISTS)
    # People are numbered afresh in each part, so training ones get names of their own.
    train = {replace(each, person=f"train-{each.person}"): train[each] for each in train}
    passages = train | query | gallery
    if len({tracklet.key for tracklet in passages}) < len(passages):
        raise InputError(f"{folder}: its lists give one chunk to two people, or to train and test")
    chunks = {passage.files[0] for passage in passages.values()}
    parents = sorted({path.parent for path in chunks} - {folder})
    present = (parent / name for parent in parents for name in list_folder(parent)[1])
    report_left_out(folder, [path for path in present if path not in chunks], "as no list has them")
    train_keys, query_keys, gallery_keys = (
        [each.key for each in part] for part in (train, query, gallery)
    )
    return passages, Split(train_keys, query_keys, gallery_keys)


def _read_list(folder: Path, name: str) -> _Passages:
    """Each line is a chunk's path and its person."""
    path = find(folder, name) or folder / name
    passages: _Passages = {}
    for line, cells in read_rows(path):
        relative = cells[0].replace("\\", "/")
        if not passages and not relative.lower().endswith(".txt"):
            continue  # a title or a header
        camera = re.search(r"(?i)_c(\d+)_\d+\.txt$", relative)
        if len(cells) != 2 or not camera:
            raise InputError(f"{path}, line {line}: not like train/001_c1_005.txt 1")
        if not (chunk := find(folder, relative)):
            raise InputError(f"{path}, line {line}: {relative} is missing")
        key = chunk.relative_to(folder).with_suffix("").as_posix()
        passages[Tracklet(key, parse_id(cells[1]), int(camera[1]))] = ChunkFiles((chunk,))
    if not passages:
        raise InputError(f"{path}: lists no chunks")
    return passages
