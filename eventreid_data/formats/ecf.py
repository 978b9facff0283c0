"""Prophesee's ECF-compressed HDF5 through evlib, for machines without Prophesee's plugin.

evlib takes a file whole, and misreads a chunk whose first time is small, as at the start of most
recordings. So it gets a few chunks at a time, in a copy where each starts at one safe time.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from .._support.arrays import Events
from .._support.extras import import_extra
from ..errors import InputError
from ..events.array import make_events
from .contents import PART_EVENTS

FILTER = 0x8ECF
_ORIGIN = slice(4, 12)  # the bytes of a chunk that hold its first time
_SAFE_US = 5_000_000


def ecf_parts(path: Path, dataset: h5py.Dataset) -> Iterator[Events]:
    evlib, rows = import_extra("evlib", "ecf"), dataset.chunks[0]
    step = rows * max(1, PART_EVENTS // rows)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "part.hdf5"
        for first in range(0, len(dataset), step):
            count = min(step, len(dataset) - first)
            origins_us = _copy_chunks(dataset, first, count, copy)
            table = evlib.load_events(str(copy), sort=False).collect()
            if len(table) != count:
                raise InputError(f"{path}: damaged; not all events from number {first:,} unpack")
            x, y, t, p = (table[name].to_numpy() for name in ("x", "y", "t", "polarity"))
            shifts_us = np.repeat(origins_us, rows)[:count] - _SAFE_US
            yield make_events(x, y, t.astype("m8[us]").view(np.int64) + shifts_us, p, path)


def _copy_chunks(dataset: h5py.Dataset, first: int, count: int, copy: Path) -> list[int]:
    """Return each chunk's own first time."""
    origins_us = []
    with h5py.File(copy, "w") as file:
        file.attrs.update(dataset.file.attrs)
        layout = {"chunks": dataset.chunks, "maxshape": (None,), "allow_unknown_filter": True}
        part = file.create_dataset(dataset.name, count, dataset.dtype, compression=FILTER, **layout)
        for row in range(0, count, dataset.chunks[0]):
            chunk = bytearray(dataset.id.read_direct_chunk((first + row,))[1])
            origins_us.append(int.from_bytes(chunk[_ORIGIN], "little", signed=True))
            chunk[_ORIGIN] = _SAFE_US.to_bytes(8, "little")
            part.id.write_direct_chunk((row,), bytes(chunk))
    return origins_us
