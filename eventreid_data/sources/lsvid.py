"""LS-VID: a line of `list_seq_*.txt` gives a tracklet's path prefix, and tables the protocol."""

import bisect
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from .._support.listing import find, in_numeric_order
from .._support.tables import read_rows
from ..errors import InputError
from ..media.footage import Footage, ImageFiles
from ..tracklets import Split, Tracklet, parse_id
from .layout import locate, report_left_out, require
from .matlab import read_mat
from .source import Source
from .splits import checked_against_release, pick

_RELEASE = "cc60545d2ab401ce"  # the `protocol_digest` of the authors' own files


def read(root: Path) -> Source:
    folder = locate(root, "tracklet_train", "LS-VID")
    lists = find(folder, "info/list_sequence") or require(folder, "list_sequence")
    table_path = find(folder, "info/data/info_test.mat") or require(
        folder, "test/data/info_test.mat"
    )
    train: dict[Tracklet, Footage] = {}
    for prefix, person, images in _listed(folder, require(lists, "list_seq_train.txt")):
        train[Tracklet(prefix, parse_id(person), _camera(images))] = images

    listed = list(_listed(folder, test_list := require(lists, "list_seq_test.txt")))
    table = read_mat(table_path, "info_test")
    if table.shape != (len(listed), 4):
        raise InputError(f"{test_list}: has {len(listed):,} tracklets, unlike {table_path}")
    test: dict[Tracklet, Footage] = {
        Tracklet(prefix, person, camera): images
        for (prefix, _, images), (_, _, person, camera) in zip(listed, table.tolist(), strict=True)
    }
    # Each part numbers its people afresh, so training ones get names of their own.
    train = {replace(each, person=f"train-{each.person}"): train[each] for each in train}

    if validation := find(folder, "tracklet_val"):
        report_left_out(folder, [validation], "as the protocol neither trains nor tests on it")

    def official_splits() -> list[Split[str]]:
        gallery = [tracklet.key for tracklet in test]
        query = pick(gallery, read_mat(table_path, "query"), table_path)
        # The release's list of training tracklets could not be had, so only the test is checked.
        (split,) = checked_against_release([Split([], query, gallery)], test, _RELEASE, table_path)
        return [replace(split, train=[tracklet.key for tracklet in train])]

    return Source(folder, train | test, official_splits)


def _listed(folder: Path, path: Path) -> Iterator[tuple[str, str, ImageFiles]]:
    """The key, the person and the images of each tracklet in a list."""
    listing = cache(lambda place: sorted(ImageFiles.in_folder(place).names))
    seen: set[str] = set()
    for line, cells in read_rows(path):
        prefix = cells[0].replace("\\", "/")
        if "/" not in prefix and not seen:
            continue  # a title or a header
        if len(cells) != 2 or prefix in seen:
            raise InputError(f"{path}, line {line}: must be a new path prefix and a person")
        seen.add(prefix)
        inner, _, start = prefix.rpartition("/")
        if not (names := _beginning_with(start, listing(folder / inner))):
            raise InputError(f"{path}, line {line}: no image begins with {prefix}")
        yield prefix.rstrip("/_"), cells[1], ImageFiles(folder / inner, tuple(names))


def _beginning_with(start: str, sorted_names: list[str]) -> list[str]:
    """The start `..._1` does not also take the images of tracklet `..._10`, if it has its own."""
    first, last = (bisect.bisect(sorted_names, bound) for bound in (start, start + "\uffff"))
    names = sorted_names[first:last]
    ends_a_number = [name for name in names if not (start[-1:] + name[len(start)]).isdigit()]
    return in_numeric_order(ends_a_number or names)


def _camera(images: ImageFiles) -> int:
    """No table gives training cameras. Names are `person_day_camera_tracklet_frame.jpg`."""
    numbers = re.findall(r"\d+", images.names[0])
    if len(numbers) < 3:
        raise InputError(f"{images.path / images.names[0]}: its name gives no camera")
    return int(numbers[2])
