"""Tables as people save them, and as we print them. Names in a table always stay text."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from .text import read_lines

Rows = Sequence[Sequence[object]]

# A spreadsheet's #REF! is a fault, not a comment.
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "³": r"$^3$",
    "\n": " ",
}


def read_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and cells, without empty rows. Tabs, semicolons, commas or spaces part them."""
    lines = read_lines(path)
    filled = [line for line in lines if line.strip() and not _COMMENT.match(line)]
    # The last line shows the separator: unlike the first, it is never a title.
    sample = re.sub(r'"[^"]*"', "", filled[-1]) if filled else ""
    separator = next((each for each in "\t;," if each in sample), " ")
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not _COMMENT.match(cells[0]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error


def to_number(cell: str) -> float | None:
    """A comma that is still inside a cell is a decimal one."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def as_csv(rows: Rows) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""

    def cell(value: object) -> object:
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def as_markdown(rows: Rows, escape: bool = True) -> str:
    """For a terminal, leave `escape` off, so that names can be copied."""

    def cell(value: object) -> str:
        text = " ".join(str(value).split())
        return re.sub(r"([\\`*_<>\[\]|&])", r"\\\1", text) if escape else text

    lines = [[cell(value) for value in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def as_latex(rows: Rows) -> str:
    escapes = str.maketrans(_LATEX)
    head, *body = (
        " & ".join(str(value).translate(escapes) for value in row) + r" \\" for row in rows
    )
    begin = rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}"
    return "\n".join([begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
