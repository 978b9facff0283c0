"""A text file that gives each image's time."""

import re
from pathlib import Path

from .._support.tables import read_rows, to_number
from .._support.text import read_lines
from ..errors import InputError

_US_PER_UNIT = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
_UNIT_WORDS = {
    "ms": r"ms|msecs?|millis|milliseconds?",
    "us": r"us|µs|μs|usecs?|micros|microseconds?",
    "ns": r"ns|nsecs?|nanos|nanoseconds?",
}


def read_times_us(path: Path) -> list[int]:
    """One time on each line, in seconds unless a heading above them names ms, µs or ns."""
    rows, heading = list(read_rows(path)), ""
    while rows and to_number(rows[0][1][0]) is None:
        heading = " ".join(rows.pop(0)[1])
    _require_one_column(path, rows)
    us_per_unit = _US_PER_UNIT[_unit(heading)]
    times_us: list[int] = []
    for line, cells in rows:
        time = to_number(",".join(cells))
        t_us = round(time * us_per_unit) if time is not None and abs(time) < 1e30 else -1
        if not (times_us[-1] if times_us else -1) < t_us < 2**62:
            raise InputError(f"{path}, line {line}: must hold one time, later than the one before")
        times_us.append(t_us)
    return times_us


def _unit(heading: str) -> str:
    words = re.findall(r"[^\W\d_]+", heading.lower())
    for unit, spellings in _UNIT_WORDS.items():
        if any(re.fullmatch(spellings, word) for word in words):
            return unit
    return "s"


def _require_one_column(path: Path, rows: list[tuple[int, list[str]]]) -> None:
    """`0,04` is a time with a decimal comma, but `1,40` under `0,0` may be a number and a time."""
    wide = [(line, cells) for line, cells in rows if len(cells) > 1]
    if not wide:
        return
    text = read_lines(path)
    commas = all(re.fullmatch(r"\d+,\d+", text[line - 1].strip()) for line, _ in wide)
    if commas:
        # Read as decimals, a column that counts the images would put them a second or more apart.
        wholes = [to_number(cells[0]) for _, cells in rows]
        if len(wide) < len(rows) or len(set(wholes)) < len(wholes):
            return
    line, cells = wide[min(1, len(wide) - 1)]
    raise InputError(
        f"{path}, line {line}: seems to have {len(cells)} columns; give only the times, in "
        "seconds, one on each line and with a decimal point"
    )
