"""Events as text: a line of numbers for each, below any title, sensor size or column names."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from .._support.arrays import Array, Events
from ..errors import InputError
from .columns import names_events, places_by_role
from .contents import Contents
from .digits import byte_kinds, format_rows, parse_rows
from .options import ReadOptions
from .table import EventTable, Table
from .text_header import SPREADSHEET_ERROR, TextHeader, read_header

_BLOCK_BYTES = 1 << 20
_SPREADSHEET_ERROR = re.compile(rb'(?:\A|[\r\n])[ \t"]*(' + SPREADSHEET_ERROR.encode() + rb")")


def read(path: Path, options: ReadOptions) -> Contents:
    return text_table(path, options).contents("text")


def text_table(path: Path, options: ReadOptions) -> EventTable:
    """A text file, for a caller that works out the unit of its times by itself."""
    header = read_header(path)
    column_count = len(header.names)
    if names_events(header.names) and not options.columns:
        # Columns after the last of ours are not read, so they may hold words, or nothing.
        column_count = 1 + max(map(max, places_by_role(header.names).values()))
    blocks = partial(_blocks, path, header, column_count)
    table = Table(header.names, blocks, header.size, header.unit_us)
    return EventTable(path, table, options)


def _blocks(path: Path, header: TextHeader, column_count: int) -> Iterator[Array]:
    """`(columns, rows)` arrays."""
    kinds, more_follow = byte_kinds(header.decimal_comma), column_count < len(header.names)
    position = header.byte_count
    with path.open("rb") as file:
        file.seek(position)
        while block := file.read(_BLOCK_BYTES):
            if len(block) < _BLOCK_BYTES:
                block += b"\n"  # the last line may have no end of its own
                end = len(block)
            else:
                end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
            # Each number takes two bytes at least, with what parts it from the next.
            columns = np.empty((column_count, end // (2 * column_count) + 1))
            text = np.frombuffer(block, np.uint8, end)
            rows, fault = parse_rows(text, kinds, columns, more_follow)
            if fault < 0 and b"#" in block and (error := _SPREADSHEET_ERROR.search(block, 0, end)):
                fault = error.start(1)
            if fault >= 0 or not end:
                raise _faulty_line(path, position + max(0, fault), column_count)
            yield columns[:, :rows]
            position += end
            file.seek(position)


def _faulty_line(path: Path, position: int, column_count: int) -> InputError:
    number, line, seen = 0, "", 0
    with path.open(encoding="latin-1", newline="") as file:
        while seen <= position and (more := file.readline(_BLOCK_BYTES)):
            number, line, seen = number + 1, more, seen + len(more)
    shown = line.encode("latin-1").decode(errors="replace").strip()[:60]
    return InputError(
        f"{path}, line {number:,}: {shown!r} is not {column_count} numbers; "
        "the file is truncated or damaged"
    )


def write_seconds(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    """`t x y p` with times in seconds, as v2e and the RPG datasets have it."""
    _write(path, parts, f"# width {width} height {height}\n# t_s x y p\n", " ", seconds=True)


def write_csv(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    """With times in microseconds, under the header that faery writes."""
    _write(path, parts, f"t,x@{width},y@{height},on\n", ",", seconds=False)


def _write(path: Path, parts: Iterator[Events], header: str, separator: str, seconds: bool) -> None:
    with path.open("wb") as file:
        file.write(header.encode())
        for part in parts:
            file.write(format_rows(part, ord(separator), seconds).data)
