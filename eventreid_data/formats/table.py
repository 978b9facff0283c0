"""Tables of numbers as events. Text, NumPy and HDF5 files all come through here."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from .._support.arrays import MAX_SIDE, Array, Events
from .._support.compiled import kernel
from .._support.words import listed
from ..errors import InputError
from ..events.array import EVENT
from .columns import CAMERA, ROLES, likely_order, places_by_role, read_name
from .contents import Contents
from .options import ASK_FOR_UNIT, ReadOptions

Columns = Sequence[Array] | Array

_LATEST_US = 10**17  # a count from 1970 that is larger than this is in nanoseconds
_SAMPLE_ROWS = 4096
_ASK_FOR_COLUMNS = 'say what they hold, as in `columns="t,x,y,p"`'


@dataclass(frozen=True)
class Table:
    """What a file holds, and says of itself.

    Args:
        names: A name for each column. They are empty if the file gives none.
        blocks: Gives all columns, some rows at a time, afresh on each call.
        size: The sensor's height and width.
        unit_us: The unit of its times, if the file states one outside the columns' names.
        offset_us: To be added to every time.
        whole_means_us: Whether whole times are microseconds even where columns have no names.
    """

    names: Sequence[str]
    blocks: Callable[[], Iterator[Columns]]
    size: tuple[int, int] | None = None
    unit_us: float | None = None
    offset_us: int = 0
    whole_means_us: bool = False


class EventTable:
    """A table whose columns have been told apart, by the file's names or the user's."""

    def __init__(self, path: Path, table: Table, options: ReadOptions):
        self.path, self.size = path, table.size
        self._table, self._options = table, options
        self._notes: list[str] = []
        names = self._names()
        self._places = self._places_of(names)
        self.unit_us = read_name(names[self._places["t"]]).unit_us or table.unit_us
        """The unit that the file states, in microseconds."""

    def contents(self, format: str) -> Contents:
        unit_us, assumed = self._unit_us()
        return Contents(
            format, self.size, lambda: self.parts(unit_us, assumed), notes=tuple(self._notes)
        )

    def times(self) -> Array:
        """Every timestamp, in the file's own unit."""
        blocks = [columns[self._places["t"]] for columns in self._table.blocks()]
        return np.concatenate([np.empty(0), *blocks])

    def parts(self, unit_us: float, assumed: bool = False) -> Iterator[Events]:
        """The events. A unit that was only `assumed` holds only while times are whole numbers."""
        for columns in self._of_one_camera():
            t, x, y, p = (columns[self._places[role]] for role in ROLES)
            if assumed and not _are_microseconds(_numbers(t, self.path)):
                raise self._unknown_unit()
            yield _as_events(t, x, y, p, unit_us, self._table.offset_us, self.path)

    @cached_property
    def _sample(self) -> list[Array]:
        nothing = np.empty((len(self._table.names), 0))
        first = next((each for each in self._table.blocks() if len(each[0])), nothing)
        return [column[:_SAMPLE_ROWS] for column in first]

    def _names(self) -> Sequence[str]:
        names = self._table.names
        if self._options.columns:
            text = self._options.columns
            given = [*text] if sorted(text) == sorted(ROLES) else text.replace(",", " ").split()
            if len(given) != len(names):
                raise InputError(f"{self.path}: has {len(names)} columns, unlike `columns={text}`")
            return given
        if any(names):
            return names
        if len(names) != len(ROLES):
            raise InputError(f"{self.path}: has {len(names)} unnamed columns; {_ASK_FOR_COLUMNS}")
        sample = [_numbers(column, self.path) for column in self._sample]
        order = likely_order(sample, self.size or self._options.size)
        if order != ROLES:
            self._notes.append(f"its columns have no names, and fit the order {' '.join(order)}")
        return order

    def _places_of(self, names: Sequence[str]) -> dict[str, int]:
        places = places_by_role(names)
        for role in ROLES:
            if len(places.get(role, ())) != 1:
                fault = "several" if role in places else "none"
                raise InputError(
                    f"{self.path}: of its columns {listed(map(repr, names))}, {fault} can be "
                    f"{role}; {_ASK_FOR_COLUMNS}"
                )
        used = {role: claims[0] for role, claims in places.items()}
        unread = [name for place, name in enumerate(names) if name and place not in used.values()]
        if unread and not self._options.columns:
            self._notes.append(f"of its columns, we do not read {listed(unread)}")
        return used

    def _unit_us(self) -> tuple[float, bool]:
        """Microseconds per unit, and whether that is only assumed."""
        given_us = self._options.unit_us
        if self.unit_us and given_us and not math.isclose(self.unit_us, given_us):
            raise InputError(
                f"{self.path}: says that its times are in units of {self.unit_us:,.10g} µs, which "
                f"contradicts `time_unit={self._options.time_unit}`"
            )
        if unit_us := self.unit_us or given_us:
            return unit_us, False
        # To Prophesee, tonic and faery, a column of whole numbers named `t` is in microseconds.
        if any(self._table.names):
            return 1.0, True
        first_times = _numbers(self._sample[self._places["t"]], self.path)
        if not (self._table.whole_means_us and _are_microseconds(first_times)):
            raise self._unknown_unit()
        self._notes.append("its times are taken as microseconds; `time_unit` changes that")
        return 1.0, True

    def _unknown_unit(self) -> InputError:
        return InputError(f"{self.path}: does not name the unit of its times; {ASK_FOR_UNIT}")

    def _of_one_camera(self) -> Iterator[Columns]:
        """The blocks, without the rows of other cameras if a column tells cameras apart."""
        if CAMERA not in self._places:
            yield from self._table.blocks()
            return
        wanted, seen = self._options.stream, set[str]()
        for columns in self._table.blocks():
            values, inverse = np.unique(columns[self._places[CAMERA]], return_inverse=True)
            names = np.array([name.removesuffix(".0") for name in values.astype(str).tolist()])
            seen.update(names.tolist())
            if wanted is None and len(seen) > 1:
                break
            rows = slice(None) if wanted is None else (names == str(wanted))[inverse]
            yield [column[rows] for column in columns]
        is_unsettled = len(seen) > 1 if wanted is None else str(wanted) not in seen
        if is_unsettled:
            raise InputError(
                f"{self.path}: a column names each event's camera; pass `stream` "
                f"{listed(sorted(seen)[:8], 'or')}"
            )


def _are_microseconds(times: Array) -> bool:
    is_whole = times.dtype.kind in "iu" or np.array_equal(times, np.floor(times), equal_nan=True)
    return bool(is_whole and not (len(times) and times[0] > _LATEST_US))


def _numbers(column: Array, path: Path) -> Array:
    """A column in a type that numba takes."""
    if column.dtype.kind == "b":
        column = column.view(np.uint8)
    if column.dtype.kind not in "iuf" or column.ndim != 1:
        raise InputError(f"{path}: has a column of {column.dtype} where plain numbers must be")
    if column.dtype.kind == "f" and column.itemsize not in (4, 8):
        return column.astype(np.float64)
    return column.astype(column.dtype.newbyteorder("="), copy=False)


def _as_events(
    t: Array, x: Array, y: Array, p: Array, unit_us: float, offset_us: int, path: Path
) -> Events:
    """Four columns of any type of number as events. A row that is no event is refused."""
    t, x, y, p = (_numbers(column, path) for column in (t, x, y, p))
    if not len(t) == len(x) == len(y) == len(p):
        raise InputError(f"{path}: truncated; x, y, t and p differ in length")
    events = np.empty(len(t), EVENT)
    if (bad := _pack(t, x, y, p, float(unit_us), offset_us, events)) >= 0:
        raise InputError(
            f"{path}: t={t[bad]:g} x={x[bad]:g} y={y[bad]:g} p={p[bad]:g} is not an event; "
            "x and y must be whole pixels of a sensor, and p one of 0, 1 and -1"
        )
    return events


@kernel
def _pack(
    t: Array, x: Array, y: Array, p: Array, unit_us: float, offset_us: int, events: Events
) -> int:
    """Returns the first row that is no event, or -1."""
    for row, event in enumerate(events):
        t_us = np.rint(t[row] * unit_us)
        if not (abs(t_us) < 2.0**62 and abs(x[row]) <= MAX_SIDE and abs(y[row]) <= MAX_SIDE):
            return row
        event["t"], event["p"] = np.int64(t_us) + offset_us, p[row] > 0
        event["x"], event["y"] = np.int16(x[row]), np.int16(y[row])
        is_polarity = (p[row] == 0) | (abs(p[row]) == 1)
        if not (is_polarity and event["x"] == x[row] and event["y"] == y[row]):
            return row
    return -1
