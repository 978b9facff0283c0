"""Events inside an HDF5 group, in the layout of the DSEC dataset."""

import math
from collections.abc import Iterator

import h5py
import numpy as np

from .._support.arrays import Events
from ..events.array import EVENT
from . import schema
from .chunks import Appender, read_chunks

_CHUNK_EVENTS = 1 << 15
_PART_EVENTS = 32 * _CHUNK_EVENTS
_COLUMNS = {"x": np.uint16, "y": np.uint16, "t": np.uint32, "p": np.uint8}


class EventWriter:
    """Takes sorted events, in parts, none of them before `start_us`."""

    def __init__(self, group: h5py.Group, start_us: int):
        self._start_us, self._count = start_us, 0
        group[schema.T_OFFSET] = np.int64(start_us)
        columns = group.create_group(schema.EVENTS)
        self._columns = {
            name: Appender(columns, name, (), dtype, _CHUNK_EVENTS)
            for name, dtype in _COLUMNS.items()
        }
        self._index = Appender(group, schema.MS_TO_IDX, (), np.uint64, 1024)

    def append(self, events: Events) -> None:
        """Add events, none of them earlier than those before."""
        if not len(events):
            return
        times = events["t"] - self._start_us
        # Entry `ms` is the first event at or after that millisecond.
        marks = np.arange(self._index.rows, times[-1] // 1000 + 1) * 1000
        self._index.append((np.searchsorted(times, marks) + self._count).view(np.uint64))
        self._count += len(events)
        self._columns["t"].append(times)
        self._columns["x"].append(events["x"].view(np.uint16))
        self._columns["y"].append(events["y"].view(np.uint16))
        self._columns["p"].append(events["p"].view(np.uint8))

    def close(self) -> None:
        """Write what is still held, and end the index with the number of events."""
        self._index.append(np.array([self._count], np.uint64))
        for array in (*self._columns.values(), self._index):
            array.close()


def read_event_parts(group: h5py.Group, start_us: int, total: int) -> Iterator[Events]:
    """What `EventWriter` wrote, about a million events at a time."""
    columns = {name: group[schema.EVENTS][name] for name in _COLUMNS}
    for first in range(0, total, _PART_EVENTS):
        events = np.empty(min(total - first, _PART_EVENTS), EVENT)
        chunks = range(first // _CHUNK_EVENTS, math.ceil((first + len(events)) / _CHUNK_EVENTS))
        for name, column in columns.items():
            values = read_chunks(column.id, chunks, (_CHUNK_EVENTS,), column.dtype)
            events[name] = values[: len(events)]
        events["t"] += start_us
        yield events
