"""Events in HDF5, as Prophesee, DSEC and v2e lay them out."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from .._support.arrays import Events
from .._support.extras import import_extra
from ..errors import InputError
from ..events.array import make_events
from . import ecf
from .contents import PART_EVENTS, Contents


def open_hdf5(path: Path) -> Contents:
    with _opened(path) as file:
        size = _size(file)
        if "CD/events" in file:
            return Contents("Prophesee HDF5", size, lambda: _prophesee_parts(path))
        if "events/t" in file:
            return Contents("DSEC HDF5", size, lambda: _dsec_parts(path))
        if getattr(file.get("events"), "shape", ())[1:] == (4,):
            return Contents("v2e HDF5", size, lambda: _v2e_parts(path))
    raise InputError(f"{path}: holds no events in the layout of Prophesee, DSEC or v2e")


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r") as file:
            yield file
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path}: truncated or damaged HDF5 ({error})") from error


def _size(file: h5py.File) -> tuple[int, int] | None:
    if "height" in file.attrs and "width" in file.attrs:
        return int(file.attrs["height"]), int(file.attrs["width"])
    geometry = re.search(r"(\d+)x(\d+)", str(file.attrs.get("geometry")))
    return (int(geometry[2]), int(geometry[1])) if geometry else None


def _missing_filters(dataset: h5py.Dataset) -> list[int]:
    properties = dataset.id.get_create_plist()
    codes = (properties.get_filter(index)[0] for index in range(properties.get_nfilters()))
    return [code for code in codes if not h5py.h5z.filter_avail(code)]


def _blocks(dataset: h5py.Dataset) -> Iterator[slice]:
    return (slice(first, first + PART_EVENTS) for first in range(0, len(dataset), PART_EVENTS))


def _require_whole_times(path: Path, dataset: h5py.Dataset) -> None:
    if dataset.dtype.kind not in "iu":
        raise InputError(f"{path}: its times are not whole microseconds, so their unit is unknown")


def _prophesee_parts(path: Path) -> Iterator[Events]:
    with _opened(path) as file:
        dataset = file["CD/events"]
        if ecf.FILTER in _missing_filters(dataset):
            yield from ecf.ecf_parts(path, dataset)
            return
        for block in _blocks(dataset):
            rows = dataset[block]
            yield make_events(rows["x"], rows["y"], rows["t"], rows["p"], path)


def _dsec_parts(path: Path) -> Iterator[Events]:
    with _opened(path) as file:
        columns = [file[f"events/{name}"] for name in "xytp"]
        _require_whole_times(path, columns[2])
        if len({column.shape for column in columns}) > 1:
            raise InputError(f"{path}: truncated; x, y, t and p differ in length")
        if _missing_filters(columns[2]):
            import_extra("hdf5plugin", "recordings")  # DSEC's own files use Blosc
        offset_us = int(np.ravel(file.get("t_offset", 0))[0])
        for block in _blocks(columns[2]):
            x, y, t, p = (column[block] for column in columns)
            yield make_events(x, y, t.astype(np.int64) + offset_us, p, path)


def _v2e_parts(path: Path) -> Iterator[Events]:
    with _opened(path) as file:
        dataset = file["events"]
        _require_whole_times(path, dataset)
        for block in _blocks(dataset):
            t, x, y, p = dataset[block].T
            yield make_events(x, y, t, p, path)
