"""Just enough of FlatBuffers for AEDAT4. A table is known by its place in the buffer.

A damaged buffer raises `struct.error` or `ValueError`.
"""

import struct

import numpy as np
from numpy.typing import DTypeLike

from .._support.arrays import Array

Buffer = bytes | memoryview


def root_table(buffer: Buffer) -> int:
    return _follow(buffer, 0)


def scalar(buffer: Buffer, table: int, field: int, code: str, default: int) -> int:
    """A whole number, by its `struct` code. Writers leave out a field that has its default."""
    place = _place(buffer, table, field)
    return default if place is None else _number(buffer, code, place)


def vector(buffer: Buffer, table: int, field: int, dtype: DTypeLike) -> Array:
    """A vector of structs or bytes, without a copy."""
    start, count = _span(buffer, table, field)
    return np.frombuffer(buffer, dtype, count, start)


def table_vector(buffer: Buffer, table: int, field: int) -> list[int]:
    """The tables of a vector of tables."""
    start, count = _span(buffer, table, field)
    return [_follow(buffer, start + 4 * index) for index in range(count)]


def _number(buffer: Buffer, code: str, place: int) -> int:
    return int(struct.unpack_from(code, buffer, place)[0])


def _follow(buffer: Buffer, place: int) -> int:
    return place + _number(buffer, "<I", place)


def _place(buffer: Buffer, table: int, field: int) -> int | None:
    """A table points back to a list of 16-bit numbers: two sizes, and then each field's offset."""
    offsets = table - _number(buffer, "<i", table)
    entry = 4 + 2 * field
    offset = _number(buffer, "<H", offsets + entry) if entry < _number(buffer, "<H", offsets) else 0
    return table + offset if offset else None


def _span(buffer: Buffer, table: int, field: int) -> tuple[int, int]:
    """Where a vector's items start, and how many there are."""
    place = _place(buffer, table, field)
    if place is None:
        return 0, 0
    start = _follow(buffer, place)
    return start + 4, _number(buffer, "<I", start)
