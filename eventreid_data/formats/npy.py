"""NumPy's .npy and .npz files, read a block at a time. Nothing in them is ever unpickled."""

import math
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from shutil import copyfileobj
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy_format

from .._support.arrays import Array, Events
from .._support.words import listed
from ..errors import InputError
from ..events.array import EVENT
from . import facts
from .columns import ROLES, event_columns
from .contents import PART_EVENTS, Contents, choose_stream
from .options import ReadOptions
from .table import Columns, EventTable, Table

_FAULTS = (
    ValueError,
    EOFError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)
_MOST_COLUMNS = 16
_LAYOUTS = "a structured array with fields t, x, y and p, or a plain one with those four columns"


class _StoredArray:
    """An array in a file, or in a member of an archive, of which only the header has been read."""

    def __init__(self, path: Path, opened: Callable[[], AbstractContextManager[IO[bytes]]]):
        self._path, self._opened = path, opened
        with _named_faults(path), opened() as file:
            is_first_version = npy_format.read_magic(file) == (1, 0)
            read_header = (
                npy_format.read_array_header_1_0
                if is_first_version
                else npy_format.read_array_header_2_0
            )
            self.shape, self._column_major, self.dtype = read_header(file)
            self._start = file.tell()
        self.count = math.prod(self.shape)

    def items(self, first: int, count: int, step: int = PART_EVENTS) -> Iterator[Array]:
        """`count` items from number `first` on, in the order of the file, `step` at a time."""
        if self.dtype.hasobject:
            raise InputError(
                f"{self._path}: holds Python objects, which could run code; save {_LAYOUTS}"
            )
        with _named_faults(self._path), self._opened() as file:
            file.seek(self._start + first * self.dtype.itemsize)
            for done in range(0, count, step):
                wanted = min(step, count - done)
                yield np.frombuffer(file.read(wanted * self.dtype.itemsize), self.dtype, wanted)

    def table(self) -> Table | None:
        """The array as a table, if it has fields or the shape of one."""
        if names := self.dtype.names:
            return Table(
                names, lambda: ([b[name] for name in names] for b in self.items(0, self.count))
            )
        if len(self.shape) != 2 or self.dtype.kind not in "iuf":
            return None
        # Rows are events, unless there are just four rows and they are long.
        is_turned = self.shape[0] == len(ROLES) != self.shape[1]
        rows, columns = self.shape[::-1] if is_turned else self.shape
        if not len(ROLES) <= columns <= _MOST_COLUMNS:
            return None

        def blocks() -> Iterator[Columns]:
            if is_turned != self._column_major:  # each column lies in one piece
                pieces = [self.items(column * rows, rows) for column in range(columns)]
                return zip(*pieces, strict=True)
            flat = self.items(0, self.count, PART_EVENTS * columns)
            return (block.reshape(-1, columns).T for block in flat)

        return Table([""] * columns, blocks, whole_means_us=True)


@contextmanager
def _named_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _FAULTS as error:
        raise InputError(f"{path}: truncated, damaged or not a NumPy file ({error})") from error


def read(path: Path, options: ReadOptions) -> Contents:
    array = _StoredArray(path, lambda: path.open("rb"))
    if {"w", "h"} <= set(array.dtype.names or ()):
        raise InputError(f"{path}: holds boxes, not events")
    if not (table := array.table()):
        raise InputError(
            f"{path}: holds {array.dtype} of shape {array.shape}; events are {_LAYOUTS}"
        )
    return EventTable(path, table, options).contents("NumPy")


def read_archive(path: Path, options: ReadOptions) -> Contents:
    """An array for each column, or all events in one array. Small arrays may give the size."""
    with _named_faults(path), zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
    arrays = {name[:-4]: _StoredArray(path, partial(_member, path, name)) for name in members}
    small = {
        name.lower(): next(arrays.pop(name).items(0, array.count))
        for name, array in list(arrays.items())
        if name.lower() in facts.KEYS and 1 <= array.count <= 3
    }
    lengths = {name: array.count for name, array in arrays.items() if array.count in array.shape}
    if columns := event_columns(lengths, path):
        table, used = _table_of_columns({name: arrays[name] for name in columns}), {*columns}
    else:
        tables = {name: each for name, array in arrays.items() if (each := array.table())}
        if not tables:
            raise InputError(
                f"{path}: holds {listed(arrays) or 'nothing'}; events are four arrays named t, x, "
                f"y and p, {_LAYOUTS}"
            )
        tables = {name: each for name, each in tables.items() if "event" in name.lower()} or tables
        name = choose_stream(path, {name: name for name in tables}, options.stream)
        table, used = tables[name], {*tables}

    table = replace(
        table,
        size=facts.stated_size(small),
        unit_us=facts.stated_unit_us(small, path),
        offset_us=facts.stated_offset_us(small),
    )
    contents = EventTable(path, table, options).contents("NumPy archive")
    if unread := [name for name in arrays if name not in used]:
        return replace(contents, notes=(*contents.notes, f"we do not read {listed(unread)}"))
    return contents


@contextmanager
def _member(path: Path, name: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(name) as file:
        yield file


def _table_of_columns(columns: dict[str, _StoredArray]) -> Table:
    def blocks() -> Iterator[Columns]:
        return zip(*(array.items(0, array.count) for array in columns.values()), strict=True)

    return Table([*columns], blocks)


def write(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    """One structured array, as tonic takes it. The format has no place for the sensor's size."""
    with path.open("wb") as file:
        _write_array(file, parts)


def write_archive(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    """The same array as "events", with "height" and "width" beside it."""
    # The array's length stands before it, and a member of an archive cannot be gone back over.
    with tempfile.TemporaryFile(dir=path.parent) as spool, zipfile.ZipFile(path, "w") as archive:
        _write_array(spool, parts)
        spool.seek(0)
        with archive.open("events.npy", "w", force_zip64=True) as member:
            copyfileobj(spool, member)
        for name, side in (("height", height), ("width", width)):
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, side)


def _write_array(file: IO[bytes], parts: Iterator[Events]) -> None:
    """NumPy pads a header so that it can be written again with a longer length."""
    header = {"descr": EVENT.descr, "fortran_order": False, "shape": (0,)}
    npy_format.write_array_header_1_0(file, header)
    count = sum(file.write(part.view(np.uint8).data) for part in parts) // EVENT.itemsize
    file.seek(0)
    npy_format.write_array_header_1_0(file, header | {"shape": (count,)})
