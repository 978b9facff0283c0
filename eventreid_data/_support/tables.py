"""Tables as people save them, and as we print them. Names in a table always stay text."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tabulate import tabulate

from ..errors import InputError
from .text import read_lines

Rows = Sequence[Sequence[object]]
"""A table to print. Its first row is the header."""

# Where two fit alike, the earlier wins: a table with semicolons may have decimal commas.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_LINES_SAMPLED = 100
# A spreadsheet's #REF! is a fault, not a comment.
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")
_QUOTED = re.compile(r'"[^"]*"')
_MARKDOWN_SIGN = re.compile(r"([\\`*_<>\[\]|&])")
# tabulate's own escapes miss the signs of the second group, so we give it finished cells.
_LATEX_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {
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
    }
)


def read_rows(path: Path, comments: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row that is not empty.

    Args:
        path: A text file whose cells are parted by tabs, semicolons, bars, commas or spaces.
        comments: Whether to leave out rows that start with `#`.
    """
    # A table that was copied from a web page may still have its code fence.
    lines = ["" if line.startswith("```") else line for line in read_lines(path)]
    ended = (f"{line}\n" for line in lines)  # a quoted cell may span lines
    reader = csv.reader(ended, delimiter=separator_of(lines), skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (comments and is_comment(cells[0])):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error


def is_comment(text: str) -> bool:
    """Whether a line or a cell starts with `#`, and is not a spreadsheet's error value."""
    return bool(_COMMENT.match(text))


def separator_of(lines: Sequence[str]) -> str:
    """The sign that cuts most lines into the same number of cells."""
    filled = [line for line in lines if line.strip(" \t`") and not is_comment(line)]
    sample = [_QUOTED.sub("", line).strip(" ") for line in filled[-_LINES_SAMPLED:]]

    def lines_cut_alike(separator: str) -> int:
        cuts = Counter(line.count(separator) for line in sample if separator in line)
        return max(cuts.values(), default=0)

    # A title may hold any sign, but the last line is never a title. Spaces stand in names too.
    signs = [sign for sign in _SEPARATORS[:-1] if sample and sign in sample[-1]]
    return max(signs, key=lines_cut_alike, default=" ")


def to_number(cell: str) -> float | None:
    """The finite number in a cell, or None. A comma that is inside a cell is a decimal one."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def as_csv(rows: Rows) -> str:
    """The table as CSV. An apostrophe keeps a spreadsheet from running text as a formula."""

    def cell(value: object) -> object:
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def as_markdown(rows: Rows, escape: bool = True) -> str:
    """The table as Markdown. For a terminal, turn `escape` off, so that names can be copied."""
    cells = _as_text(rows)
    if escape:
        cells = [[markdown_text(cell) for cell in row] for row in cells]
    return _laid_out(cells, "github")


def markdown_text(text: str) -> str:
    """Text that Markdown will show as it is, on one line."""
    return _MARKDOWN_SIGN.sub(r"\\\1", " ".join(text.split()))


def as_latex(rows: Rows) -> str:
    """The table as a LaTeX `tabular`."""
    cells = [[cell.translate(_LATEX_ESCAPES) for cell in row] for row in _as_text(rows)]
    return _laid_out(cells, "latex_raw")


def _as_text(rows: Rows) -> list[list[str]]:
    return [[" ".join(str(value).split()) for value in row] for row in rows]


def _laid_out(cells: list[list[str]], style: str) -> str:
    # Parsing numbers would turn a person called 007 into 7, and a score of 64.10 into 64.1.
    return tabulate(cells[1:], cells[0], style, disable_numparse=True) + "\n"
