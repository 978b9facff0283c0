"""The open HDF5 files of a store, and the checks that they are still the ones it was opened on."""

import os
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import deflate
import h5py

from ..errors import InputError
from . import schema
from .schema import Receipt, StoredTracklet

REPAIR = "run the command that made the store again, and it redoes only what is needed"
_OPEN_SHARDS = 160  # all of MARS, and within macOS's default of 256 open files
# HDF5 counts its cache of indices by their size on disk, and they take many times that in memory.
# With its default, the open shards of MARS come to hold 800 MB.
_INDEX_CACHE_BYTES = 1 << 16
_READ_FAULTS = (OSError, KeyError, ValueError, RuntimeError, deflate.DeflateError)

Stamp = tuple[int, int, int]


def stamp(path: str | Path) -> Stamp | None:
    """Changes when a file is written or replaced. None if it is missing."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino


class ShardFiles:
    """Safe to fork and to pickle: each process opens its own files, on first use."""

    def __init__(self, store: Path, receipts: Sequence[Receipt | None]):
        self._store, self._receipts = store.absolute(), receipts
        self._paths = [str(schema.shard_path(self._store, n)) for n in range(len(receipts))]
        self._stamps = [stamp(path) for path in self._paths]
        self._open: OrderedDict[int, h5py.File] = OrderedDict()
        self._process = os.getpid()

    def require_whole(self) -> None:
        """Refuse a shard that is missing or has another size. Its content is not read."""
        for path, found, receipt in zip(self._paths, self._stamps, self._receipts, strict=True):
            if found is None:
                raise InputError(f"{path}: missing; {REPAIR}")
            if receipt and found[0] != receipt.size:
                raise InputError(f"{path}: damaged, its size has changed; {REPAIR}")

    @contextmanager
    def reading(self, tracklet: StoredTracklet) -> Iterator[tuple[h5py.File, str]]:
        """Yield the tracklet's file and the name of its group. Any fault names the shard."""
        self._require_same(tracklet.shard)
        try:
            yield self._file(tracklet.shard), schema.group_name(tracklet.key)
        except InputError:
            raise
        except _READ_FAULTS as error:
            path = self._paths[tracklet.shard]
            if isinstance(error, PermissionError):
                raise InputError(f"{path}: cannot be read: permission denied") from error
            raise InputError(f"{path}: damaged at {tracklet.key} ({error}); {REPAIR}") from error

    def _require_same(self, shard: int) -> None:
        found = stamp(self._paths[shard])
        if found == self._stamps[shard]:
            return
        # A copy on another machine, or a repaired shard, has a new stamp and the old receipt.
        if found is None or Receipt.read(self._store, shard) != self._receipts[shard]:
            raise InputError(
                f"{self._store}: was replaced or removed after it was opened; open it again"
            )
        self._stamps[shard] = found
        self._open.pop(shard, None)

    def _file(self, shard: int) -> h5py.File:
        if self._process != os.getpid():
            self._open, self._process = OrderedDict(), os.getpid()
        file = self._open.pop(shard, None)
        if file is None:
            file = _open_hdf5(self._paths[shard])
            self._require_same(shard)  # it may have been replaced just before we opened it
        self._open[shard] = file
        if len(self._open) > _OPEN_SHARDS:
            self._open.popitem(last=False)
        return file

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_open": OrderedDict()}


def _open_hdf5(path: str) -> h5py.File:
    """A shard never changes, so it needs no lock, and some network file systems offer none.

    HDF5's default still comes first: it refuses a file that the caller has open in the other way.
    """
    try:
        file = h5py.File(path, "r")
    except OSError:
        file = h5py.File(path, "r", locking=False)
    cache = file.id.get_mdc_config()
    cache.set_initial_size = True
    cache.initial_size = cache.min_size = cache.max_size = _INDEX_CACHE_BYTES
    file.id.set_mdc_config(cache)
    return file
