"""Events as text: `t x y p` per line, below any title, column names or sensor size."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .._support.arrays import MAX_SIDE, Array, Events
from .._support.compiled import kernel
from ..errors import InputError
from ..events.array import EVENT
from .contents import Contents
from .digits import byte_kinds, parse_rows

_BLOCK_BYTES = 1 << 20
_HEAD_BYTES = 1 << 14
_UNITS_US = {"s": 1e6, "ms": 1e3, "us": 1.0, "µs": 1.0, "ns": 1e-3}
_UNIT = "|".join(_UNITS_US)
_COLUMN_NAMES = {
    "t": r"(t|ts|time|timestamps?)",
    "x": r"x(@\d+)?",
    "y": r"y(@\d+)?",
    "p": r"(p|on|pol|polarity)",
}
_SIZES = (
    r"\A[\W_]*(?P<width>\d+)[\s,;\"]+(?P<height>\d+)[\s,;\"]*\Z",
    r"width\W+(?P<width>\d+)\W+height\W+(?P<height>\d+)",
    r"x@(?P<width>\d+).*y@(?P<height>\d+)",
    r"geometry\W+(?P<width>\d+)[x,](?P<height>\d+)",
)
# It starts with a number, or ends as an event does: a damaged first time must not pass for a title.
_EVENT_ROW = re.compile(
    r'["\s]*[-+.]?\d[^a-df-z]|(?![#%]).*([\s,;"]+\d+){2}[\s,;"]+-?[01][\s,;"]*\Z'
)
_V2E_HEADER = "format is time (float s)"


def parse_time_unit(text: str) -> float:
    """Microseconds per unit, from `s`, `ms`, `us`, `ns` or a multiple such as `100us`."""
    match = re.fullmatch(rf"(\d+\.?\d*)? ?({_UNIT})", text.strip().lower())
    if not match or not float(match[1] or 1):
        raise InputError(f"the time unit must be like s, ms, 100us, us or ns, not {text!r}")
    return float(match[1] or 1) * _UNITS_US[match[2]]


class EventText:
    """A text file whose head has been read: `size` and `unit_us` are None unless it gives them."""

    def __init__(self, path: Path):
        self.path = path
        self.size: tuple[int, int] | None = None
        self.unit_us: float | None = None
        self._places: list[int] | None = None
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        self._start = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
        if b"\0" in head:
            raise InputError(f"{path}: not UTF-8 text; save it again as UTF-8")
        lines = head[self._start :].splitlines(keepends=True)
        first, names = b"", list[str]()
        for line in lines:
            text = line.decode(errors="replace").lower().strip()
            if not self._take_size(text) and _EVENT_ROW.match(text):
                first = line
                break
            names = self._take_columns(text) or names
            self._start += len(line)
        if not first and len(head) == _HEAD_BYTES:
            raise InputError(f"{path}: no line near its top is an event, `t x y p`")
        self._kinds = byte_kinds(decimal_comma=bool(re.search(rb"\d[;\t]", first)))
        self._fields = max(4, len(names))
        if self._places is None:
            self._places = [3, 0, 1, 2] if self._polarity_is_third() else [0, 1, 2, 3]
        elif self.unit_us is None and self._times_are_whole():
            self.unit_us = 1.0  # what a column named `t` means to Prophesee, tonic and faery

    def _take_size(self, line: str) -> bool:
        for pattern in _SIZES:
            if match := re.search(pattern, line):
                self.size = int(match["height"]), int(match["width"])
                if "geometry" in line:  # Prophesee's CSV
                    self._places, self.unit_us = [3, 0, 1, 2], 1.0
                return True
        return False

    def _take_columns(self, line: str) -> list[str]:
        if _V2E_HEADER in line:
            self.unit_us = _UNITS_US["s"]
        timed = rf"\b{_COLUMN_NAMES['t']}[_ ]?[(\[]?({_UNIT})\b[)\]]?"
        unit = re.search(timed, line)
        line = re.sub(timed, "t", line).lstrip("#% ").replace('"', "").rstrip(",;\t ")
        separator = "[,;\t]" if re.search("[,;\t]", line) else " +"
        names = [name.strip() for name in re.split(separator, line)]
        places = [
            next((place for place, name in enumerate(names) if re.fullmatch(pattern, name)), -1)
            for pattern in _COLUMN_NAMES.values()
        ]
        if -1 in places:
            return []
        self._places, self.unit_us = places, _UNITS_US[unit[2]] if unit else self.unit_us
        return names

    def _first_columns(self) -> Array:
        return next(self._blocks(_HEAD_BYTES), np.zeros((self._fields, 0)))

    def _polarity_is_third(self) -> bool:
        third, fourth = np.abs(self._first_columns()[2:]).max(axis=1, initial=0)
        return bool(third <= 1 < fourth)

    def _times_are_whole(self) -> bool:
        assert self._places
        return not np.any(self._first_columns()[self._places[0]] % 1)

    def _blocks(self, block_bytes: int) -> Iterator[Array]:
        """`(fields, rows)` arrays, each valid until the next."""
        with self.path.open("rb") as file:
            file.seek(position := self._start)
            while block := file.read(block_bytes):
                end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
                if len(block) < block_bytes:
                    block, end = block + b"\n", len(block) + 1
                text = np.frombuffer(block, np.uint8, end)
                columns = np.empty((self._fields, end // (2 * self._fields) + 1))
                rows, fault = parse_rows(text, self._kinds, columns)
                if fault >= 0 or not end:
                    raise self._faulty_line(position + max(0, fault))
                yield columns[:, :rows]
                file.seek(position := position + end)

    def _faulty_line(self, position: int) -> InputError:
        with self.path.open(encoding="latin-1", newline="") as file:
            number, line, seen = 0, "", 0
            while seen <= position and (more := file.readline(_BLOCK_BYTES)):
                number, line, seen = number + 1, more, seen + len(more)
        return InputError(
            f"{self.path}, line {number:,}: {line.strip()[:60]!r} is not {self._fields} numbers; "
            "the file is truncated or damaged"
        )

    def times(self) -> Array:
        """Every timestamp, in the file's own unit."""
        assert self._places
        blocks = [block[self._places[0]] for block in self._blocks(_BLOCK_BYTES)]
        return np.concatenate([np.empty(0), *blocks])

    def parts(self, unit_us: float) -> Iterator[Events]:
        assert self._places
        for columns in self._blocks(_BLOCK_BYTES):
            t, x, y, p = (columns[place] for place in self._places)
            events = np.empty(len(t), EVENT)
            if (bad := _pack(t, x, y, p, unit_us, events)) >= 0:
                raise InputError(
                    f"{self.path}: t={t[bad]:g} x={x[bad]:g} y={y[bad]:g} p={p[bad]:g} is not an "
                    "event; x and y must be whole pixels of a sensor, and p one of 0, 1 and -1"
                )
            yield events


@kernel
def _pack(t: Array, x: Array, y: Array, p: Array, unit_us: float, events: Events) -> int:
    for index, event in enumerate(events):
        t_us = np.rint(t[index] * unit_us)
        if not (abs(t_us) < 2.0**62 and abs(x[index]) <= MAX_SIDE and abs(y[index]) <= MAX_SIDE):
            return index
        event["t"], event["p"] = np.int64(t_us), p[index] > 0
        event["x"], event["y"] = np.int16(x[index]), np.int16(y[index])
        if event["x"] != x[index] or event["y"] != y[index] or p[index] ** 3 != p[index]:
            return index
    return -1


def open_text(path: Path, time_unit: str | None) -> Contents:
    text = EventText(path)
    unit_us = parse_time_unit(time_unit) if time_unit else text.unit_us
    if unit_us is None:
        raise InputError(
            f"{path}: does not name the unit of its times; pass --time-unit (s, ms, 100us, us, ns)"
        )
    return Contents("text", text.size, lambda: text.parts(unit_us))
