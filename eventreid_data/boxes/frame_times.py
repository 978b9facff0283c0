"""The times of box frames, for a video camera that is synchronised with the event camera."""

import logging
import re
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

import numpy as np

from .._support.arrays import Array
from .._support.tables import is_comment, read_rows, to_number
from .._support.words import listed
from ..errors import InputError
from ..formats.options import UNITS_US, named_unit_us
from ..formats.readers import EventStream
from .labelled import TRIGGERS

_TIME_NAME = re.compile(r"(?i)time|stamp|^#?\s*(t|ts|pts)($|[\W_])")
_COUNTER_NAME = re.compile(r"(?i)#?\s*(frame|index)[ _]?(id|no|number)?")
_NOT_A_NUMBER = re.compile(r"(?i)nan|-?inf|#?n/a|#[A-Z/0]+[!?]")
_LIKELY_PERIOD_US = (2_000, 2_000_000)  # a factor of 1,000, so that only one unit can fit

_log = logging.getLogger(__name__)


def frame_times_us(source: str | Path, stream: EventStream) -> Array:
    """The start of each frame, from a file or, if `source` is "triggers", from the recording."""
    return _trigger_times_us(stream) if source == TRIGGERS else _read_times_us(Path(source))


def _trigger_times_us(stream: EventStream) -> Array:
    """The rising edges on a recording's trigger input, one for each frame."""
    triggers = stream.triggers()
    rising = triggers[triggers["rising"]]
    if not len(rising):
        raise InputError(f"{stream.path}: holds no rising trigger edges to time the boxes by")
    if len(channels := np.unique(rising["channel"])) > 1:
        raise InputError(
            f"{stream.path}: has triggers on channels {listed(channels)}; write those of the "
            "video camera to a file, and give that as `frame_times`"
        )
    return np.unique(rising["t"])


def _read_times_us(path: Path) -> Array:
    """Read a time for each frame, in the unit that the header names or that suits a video.

    Beside the times there may be frame numbers, which must count up by one, and file names.
    """
    header: list[str] = []
    lines: list[int] = []
    rows: list[list[str]] = []
    for line, cells in read_rows(path, comments=False):
        if not is_comment(cells[0]) and (rows or _is_data(cells, header)):
            lines.append(line)
            rows.append(cells)
        elif not rows:
            header = cells[1:] if cells[0] == "#" else cells
    if len(rows) < 2:
        raise InputError(f"{path}: must list the time of each frame, one on a line")
    column = _time_column(path, header, rows)
    times = [
        _exact(f"{path}, line {line}", cells[column:])
        for line, cells in zip(lines, rows, strict=True)
    ]
    for line, earlier, later in zip(lines[1:], times, times[1:], strict=False):
        if later <= earlier:
            raise InputError(f"{path}, line {line}: each time must be later than the one above")
    title = header[column] if len(header) >= len(rows[0]) > 1 else " ".join(header)
    unit_us = Decimal(str(_named_unit_us(title) or _likely_unit_us(path, times)))
    if max(abs(times[0]), abs(times[-1])) * unit_us > 2**62:
        raise InputError(f"{path}: has a time that lies beyond any clock")
    return np.array([round(time * unit_us) for time in times], np.int64)


def _is_data(cells: list[str], header: list[str]) -> bool:
    """Below a header any number starts the data. Above it, "Day 2 times" is a title."""
    words = [cell for cell in cells if to_number(cell) is None]
    if any(_NOT_A_NUMBER.fullmatch(word) for word in words):
        return True
    if len(words) == len(cells):
        return False
    has_header = any(map(_TIME_NAME.search, header)) and len(header) >= len(cells)
    return has_header or cells[0] not in words or all(re.search(r"\.\w+$", w) for w in words)


def _time_column(path: Path, header: list[str], rows: list[list[str]]) -> int:
    """The column that the header names, or else the only one that holds more than a count."""

    def numbers_in(place: int) -> list[float | None]:
        return [to_number(cells[place]) if place < len(cells) else None for cells in rows]

    def counts_up(place: int) -> bool:
        first, *rest = numbers_in(place)
        return first is not None and rest == [first + step for step in range(1, len(rows))]

    width = max(map(len, rows))
    names = header if len(header) >= width > 1 else []
    counters = [place for place, name in enumerate(names) if _COUNTER_NAME.fullmatch(name)]
    if not all(map(counts_up, counters)):
        raise InputError(f"{path}: must have a row for every frame, in order")
    places = [place for place, name in enumerate(names) if _TIME_NAME.search(name)]
    if width == 1 and not (header and _COUNTER_NAME.fullmatch(header[0]) and counts_up(0)):
        return 0
    if not places:
        numeric = [place for place in range(width) if numbers_in(place)[-1] is not None]
        places = [place for place in numeric if not counts_up(place)]
    if len(places) != 1:
        raise InputError(
            f"{path}: must have one column of times; if it has several, keep one, and write "
            "decimals with a point"
        )
    return places[0]


def _exact(place: str, cells: list[str]) -> Decimal:
    """A float would lose the microseconds of a time that counts from 1970."""
    if not cells or to_number(cells[0]) is None:
        raise InputError(f"{place}: must hold a time, as a plain number")
    return Decimal(cells[0].replace(",", "."))


def _named_unit_us(title: str) -> float | None:
    return next(filter(None, map(named_unit_us, re.split(r"[^\w']+|_", title))), None)


def _likely_unit_us(path: Path, times: list[Decimal]) -> float:
    steps = sorted(later - earlier for earlier, later in pairwise(times))
    step, (shortest_us, longest_us) = float(steps[len(steps) // 2]), _LIKELY_PERIOD_US
    for unit, unit_us in UNITS_US.items():
        if shortest_us < step * unit_us <= longest_us:
            fps = 10**6 / (step * unit_us)
            _log.info(f"{path}: read its times in {unit}, which gives {fps:.4g} frames a second.")
            return unit_us
    raise InputError(f"{path}: name the unit in a header: time_s, time_ms, time_us or time_ns")
