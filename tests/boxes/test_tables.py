import csv
import io
import re

import pytest

from eventreid_data._support.tables import as_csv, as_latex, as_markdown, read_rows

ROWS = [["<b>x</b>", "=1+1", "a_b%"], ["007", "64.10", "b|c"]]


def single_spaced(text):
    return re.sub(" +", " ", text)


def test_names_and_numbers_stay_as_they_are_written():
    assert next(csv.reader(io.StringIO(as_csv(ROWS)))) == ["<b>x</b>", "'=1+1", "a_b%"]
    header, _, body = single_spaced(as_markdown(ROWS)).splitlines()
    assert (header, body) == (r"| \<b\>x\</b\> | =1+1 | a\_b% |", r"| 007 | 64.10 | b\|c |")
    latex = single_spaced(as_latex(ROWS))
    assert r"/b\textgreater{} & =1+1 & a\_b\% \\" in latex
    assert r"007 & 64.10 & b\textbar{}c \\" in latex


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("name,note\nAnn,red coat; hat\n", ["Ann", "red coat; hat"]),
        ("Hall, day 1\n1,5;2,5\n3,5;4,5\n", ["3,5", "4,5"]),
        ("Hall, day 1\n1  2\n", ["1", "2"]),
        ("```csv\na,b\n1,2\n```\n", ["1", "2"]),
    ],
)
def test_the_separator_is_the_one_that_cuts_most_lines_alike(tmp_path, text, last):
    (tmp_path / "t.csv").write_text(text)
    assert list(read_rows(tmp_path / "t.csv"))[-1][1] == last
