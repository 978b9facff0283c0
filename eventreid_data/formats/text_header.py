"""The top of a text file of events: titles, comments, the sensor's size and the columns' names."""

import codecs
import re
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from ..errors import InputError
from .columns import ROLES, names_events, read_name
from .options import UNITS_US, named_unit_us

_HEAD_BYTES = 1 << 14
_SIZES = (
    r"\A[\W_]*(?P<width>\d+)[\s,;\"]+(?P<height>\d+)[\s,;\"]*\Z",
    r"width\W+(?P<width>\d+)\W+height\W+(?P<height>\d+)",
    r"height\W+(?P<height>\d+)\W+width\W+(?P<width>\d+)",
    r"x@(?P<width>\d+).*y@(?P<height>\d+)",
    r"y@(?P<height>\d+).*x@(?P<width>\d+)",
    r"(?:geometry|resolution)\W+(?P<width>\d+) ?[x×,] ?(?P<height>\d+)",
)
_SIDE = re.compile(r"\A\W*(?:sensor.)?(width|height)\W+(\d+)\W*\Z")
_UNIT = re.compile(r"(?:time\w*|\bt)[ _](?:units?\W+(?:is |are )?|(?:is |are )?in )([\wµ]+)")
_V2E_HEADER = "format is time (float s)"

_CELLS = r'(?:[ \t,;"]+[-+]?[\d.]+){3,}[ \t,;"]*'
SPREADSHEET_ERROR = rf'#(?:N/A\b|[A-Z/0]+[!?]|[^\s\d,;"]+{_CELLS}(?=[\r\n]|\Z))'
"""A row that looks like a comment, since a cell such as #N/A has taken its first number's place."""
_BEGINS_AS_EVENT = re.compile(rf'["\s]*(?:[-+.]?\d[^a-df-zA-DF-Z]|{SPREADSHEET_ERROR})')
_ENDS_AS_EVENT = re.compile(
    r'(?i)(?![#%]).*(?:[\s,;"]+\d+){2}[\s,;"]+(-?[01]|true|false)[\s,;"]*\Z'
)
_DATE_OR_PROSE = re.compile(r"\A\W*\d{1,4}[-/.]\d\d?[-/.]\d|\A\d+\.? +[A-Za-z]{2,}(?!.*\d$)")


@dataclass(frozen=True)
class TextHeader:
    """What stands above the first event.

    Args:
        byte_count: Where the first event starts.
        names: A name for each column. They are empty if the file gives none.
        decimal_comma: Whether a comma is a decimal point, as it is between semicolons or tabs.
        size: The sensor's height and width, if given.
        unit_us: The unit of the times, if it is given outside the columns' names.
    """

    byte_count: int
    names: list[str]
    decimal_comma: bool
    size: tuple[int, int] | None
    unit_us: float | None


def read_header(path: Path) -> TextHeader:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if b"\0" in head:
        raise InputError(f"{path}: not UTF-8 text; save it again as UTF-8")
    byte_count = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    lines, first_row = [], ""
    for raw in head[byte_count:].splitlines(keepends=True):
        line = raw.decode(errors="replace").strip()
        if _is_event(line):
            first_row = line
            break
        lines.append(line.lower())
        byte_count += len(raw)
    if not first_row and len(head) == _HEAD_BYTES:
        raise InputError(f"{path}: no line near its top is an event, such as 1000 20 10 1")

    decimal_comma = bool(re.search(r'\d"?[;\t]', first_row))
    separators = r'[\s;"]+' if decimal_comma else r'[\s,;"]+'
    cells = [cell for cell in re.split(separators, re.sub(r"\s[#%].*", "", first_row)) if cell]
    column_count = max(len(cells), len(ROLES))
    names = _names_in(lines, column_count)
    if names is None and any(line.startswith("%geometry") for line in lines):
        names = [*"xypt"]  # Prophesee's CSV
    return TextHeader(
        byte_count, names or [""] * column_count, decimal_comma, _size(lines), _unit_us(lines)
    )


def _is_event(line: str) -> bool:
    """A damaged first cell must not make a row pass for a title."""
    if _ENDS_AS_EVENT.match(line):
        return True
    is_title = _DATE_OR_PROSE.match(line) and len(re.split(r"[,;\t]+", line.strip(",;\t"))) < 4
    return bool(_BEGINS_AS_EVENT.match(line) and not is_title and not _size([line]))


def _size(lines: list[str]) -> tuple[int, int] | None:
    sides = {match[1]: int(match[2]) for line in lines if (match := _SIDE.match(line))}
    if len(sides) == 2:
        return sides["height"], sides["width"]
    matches = (re.search(pattern, line) for line in reversed(lines) for pattern in _SIZES)
    match = next(filter(None, matches), None)
    return (int(match["height"]), int(match["width"])) if match else None


def _unit_us(lines: list[str]) -> float | None:
    if any(_V2E_HEADER in line for line in lines):
        return UNITS_US["s"]
    words = (match[1] for line in lines for match in _UNIT.finditer(line))
    return next(filter(None, map(named_unit_us, words)), None)


def _names_in(lines: list[str], column_count: int) -> list[str] | None:
    """From the lowest line that names events. A row of units may stand under it."""
    rows = [names for line in lines if (names := _names(line, column_count))]
    for place in reversed(range(len(rows))):
        if names_events(rows[place]):
            units = rows[place + 1] if place + 1 < len(rows) else []
            return [
                f"{name} [{unit.strip('[]()')}]" if named_unit_us(unit.strip("[]()")) else name
                for name, unit in zip_longest(rows[place], units[: len(rows[place])], fillvalue="")
            ]
    return rows[-1] if rows else None


def _names(line: str, column_count: int) -> list[str] | None:
    """The columns' names if this line gives them, even names that we do not know."""
    if _V2E_HEADER in line:
        return [*ROLES, *["label"] * (column_count - len(ROLES))]
    is_comment = line.startswith(("#", "%"))
    text = re.sub(r"\A[a-z ]+:", "", line.lstrip("#% ")).replace('"', "").rstrip(",;\t ")
    is_delimited = bool(re.search(r"[,;\t]", text))
    # A remark in brackets, such as "(0=off, 1=on)", belongs to the name before it.
    outside_brackets = r"(?![^(\[]*[)\]])"
    separator = r"[,;\t]" if is_delimited else r" +(?![ (\[])"
    cells = [cell.strip() for cell in re.split(separator + outside_brackets, text.strip(" "))]
    known = [cell for cell in cells if read_name(cell).role]
    if names_events(cells):
        is_sentence = not is_delimited and len(cells) > column_count == len(known)
        return known if is_sentence else cells
    looks_like_names = len(known) >= 2 or (is_delimited and not is_comment)
    return cells if len(cells) == column_count and looks_like_names else None
