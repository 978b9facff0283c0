"""HDF5 arrays with the standard deflate filter, but packed by ISA-L and unpacked by libdeflate.

Both are about three times as fast as the zlib inside HDF5. Chunks always span whole rows.
"""

import math
from collections.abc import Iterable

import deflate
import h5py
import numpy as np
from isal import isal_zlib
from numpy.typing import DTypeLike

from .._support.arrays import Array

_HELD_BYTES = 1 << 20


class Appender:
    """An array that grows by rows, in constant memory, and widens its type when rows need it.

    Args:
        group: The HDF5 group that gets the array.
        name: The array's name there.
        row_shape: The shape of one row.
        dtype: The type to begin with.
        chunk_rows: How many rows are packed together, and so must be unpacked together.
    """

    def __init__(
        self,
        group: h5py.Group,
        name: str,
        row_shape: tuple[int, ...],
        dtype: DTypeLike,
        chunk_rows: int = 1,
    ):
        self._group, self._name = group, name
        self._row_shape, self._chunk_rows = row_shape, chunk_rows
        self.dtype = np.dtype(dtype)
        self.rows = 0
        self._dataset: h5py.Dataset | None = None
        self._written_chunks = 0
        self._packed: list[bytes] = []
        self._packed_bytes = 0
        self._tail = np.empty((0, *row_shape), dtype)

    def append(self, rows: Array) -> None:
        """Add rows at the end. Those that do not fill a chunk wait for the next call."""
        if rows.dtype != self.dtype and not np.can_cast(rows.dtype, self.dtype):
            needed = np.min_scalar_type(rows.max(initial=0))
            if needed.itemsize > self.dtype.itemsize:
                self._widen(needed)
        self.rows += len(rows)
        rows = np.ascontiguousarray(rows, self.dtype)
        if len(self._tail):
            rows = np.concatenate([self._tail, rows])
        whole = len(rows) - len(rows) % self._chunk_rows
        for first in range(0, whole, self._chunk_rows):
            self._pack(rows[first : first + self._chunk_rows])
        self._tail = rows[whole:]

    def close(self) -> None:
        """Write what is still held."""
        if len(self._tail):
            padding = np.zeros((self._chunk_rows - len(self._tail), *self._row_shape), self.dtype)
            self._pack(np.concatenate([self._tail, padding]))
        self._flush()

    def _pack(self, chunk: Array) -> None:
        self._packed.append(isal_zlib.compress(chunk.data, 1))
        self._packed_bytes += len(self._packed[-1])
        if self._packed_bytes > _HELD_BYTES:
            self._flush()

    def _flush(self) -> h5py.Dataset:
        if self._dataset is None:
            self._dataset = self._group.create_dataset(
                self._name,
                (self.rows, *self._row_shape),
                self.dtype,
                chunks=(self._chunk_rows, *self._row_shape),
                maxshape=(None, *self._row_shape),
                compression="gzip",
            )
        else:
            self._dataset.id.set_extent((self.rows, *self._row_shape))
        write, corner = self._dataset.id.write_direct_chunk, (0,) * len(self._row_shape)
        for chunk, packed in enumerate(self._packed, self._written_chunks):
            write((chunk * self._chunk_rows, *corner), packed)
        self._written_chunks += len(self._packed)
        self._packed, self._packed_bytes = [], 0
        return self._dataset

    def _widen(self, dtype: np.dtype[np.generic]) -> None:
        """Write the array again in a wider type, one chunk at a time."""
        narrow, chunks, tail = self._flush(), self._written_chunks, self._tail
        del self._group[self._name]  # it stays readable while we hold it
        shape, old_dtype = (self._chunk_rows, *self._row_shape), self.dtype
        self.dtype, self.rows, self._dataset, self._written_chunks = dtype, 0, None, 0
        self._tail = tail[:0].astype(dtype)
        for chunk in range(chunks):
            self.append(read_chunks(narrow.id, [chunk], shape, old_dtype))
        self.append(tail)


def read_chunks(
    dataset: h5py.h5d.DatasetID,
    chunks: Iterable[int],
    chunk_shape: tuple[int, ...],
    dtype: DTypeLike,
    as_type: DTypeLike | None = None,
) -> Array:
    """The rows of some chunks, end to end. A damaged chunk fails its Adler-32 check.

    Args:
        dataset: An array that `Appender` wrote.
        chunks: The numbers of the chunks.
        chunk_shape: The shape of one chunk, its number of rows first.
        dtype: The stored type.
        as_type: The type of the result, if it is another.
    """
    chunks, size = list(chunks), math.prod(chunk_shape)
    rows, *row_shape = chunk_shape
    corner, chunk_bytes = (0,) * len(row_shape), size * np.dtype(dtype).itemsize
    result = np.empty((len(chunks), size), as_type or dtype)
    for place, chunk in enumerate(chunks):
        _, packed = dataset.read_direct_chunk((chunk * rows, *corner))
        result[place] = np.frombuffer(deflate.zlib_decompress(packed, chunk_bytes), dtype)
    return result.reshape(len(chunks) * rows, *row_shape)
