"""The result of `compare`, and its tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .._support.tables import Rows, as_csv, as_latex, as_markdown, markdown_text
from .._support.words import duration, listed
from ..errors import require_choice
from .summaries import mean_and_deviation

FORMATS = ("md", "csv", "tex")
_MOST_SETTING_COLUMNS = 4


@dataclass(frozen=True)
class Difference:
    """How far a run's mAP lies above that of the first run on the same test, in points."""

    baseline: str
    map: float
    interval: tuple[float, float]

    @property
    def within_noise(self) -> bool:
        """Whether the 95% interval holds zero."""
        return self.interval[0] <= 0 <= self.interval[1]


@dataclass(frozen=True)
class Result:
    """One row of a comparison.

    Attributes:
        name: The shortest end of the run's path that tells it from the others.
        settings: Its values of the settings that differ between the runs.
        seeds: How many seeds were averaged.
        parameters: The number of weights.
        seconds: The mean training time of one run.
        protocol: Its place in `Comparison.protocols`.
        scores: Means and deviations in percent, as `summarise_splits` gives them.
        interval: The 95% bootstrap interval of its mAP.
        difference: From the first run of its protocol. None for that run itself.
    """

    name: str
    settings: dict[str, list[Any]]
    seeds: int
    parameters: float
    seconds: float
    protocol: int
    scores: dict[str, Any]
    interval: tuple[float, float]
    difference: Difference | None

    @property
    def runs(self) -> int:
        """How many scores were averaged, over seeds and splits."""
        return len(self.scores["splits"])


@dataclass(frozen=True, repr=False)
class Comparison:
    """A row for each run, and a description of each protocol that any of them was scored by."""

    results: list[Result]
    protocols: list[str]

    def table(self, format: str = "md") -> str:
        """The comparison as text: "md" for Markdown, "csv", or "tex" for LaTeX."""
        require_choice("format", format, FORMATS)
        if format == "csv":
            return as_csv(_rows(self._csv_row(each) for each in self.results))
        write = as_markdown if format == "md" else as_latex
        tables = [write(rows) for rows in self._tables()]
        if format == "tex":
            comments = "".join(f"% {' '.join(note.split())}\n" for note in self.notes())
            return "\n".join(tables) + comments
        return "\n".join([*tables, "".join(f"- {markdown_text(n)}\n" for n in self.notes())])

    def notes(self) -> list[str]:
        """What a reader of the table must know, in sentences."""
        notes = [
            f"Scores{self._mark(place)} are on {words}."
            for place, words in enumerate(self.protocols)
        ]
        if len(self.protocols) > 1:
            notes.append("These tests differ, so their scores cannot be compared.")
        if any(each.runs > 1 for each in self.results):
            notes.append("± is the deviation over seeds and splits. Training time is for one run.")
        notes.append("Intervals hold 95% of a bootstrap over test people, widened for seeds.")
        if single := [each.name for each in self.results if each.seeds == 1]:
            notes.append(f"With one seed, the interval of {listed(single)} omits training noise.")
        if pictured := [each.name for each in self.results if each.scores["used_pictures"]]:
            notes.append(f"The training of {listed(pictured)} used pictures as well as events.")
        for each in self.results:
            if each.difference and each.difference.within_noise:
                pair = f"{each.name} and {each.difference.baseline}"
                notes.append(f"The difference between {pair} is within noise.")
        return notes

    def _mark(self, protocol: int) -> str:
        return f" ({protocol + 1})" if len(self.protocols) > 1 else ""

    def _tables(self) -> list[Rows]:
        """The scores. Settings that do not fit beside them get a table of their own."""
        differing = list(self.results[0].settings)
        fit = len(differing) <= _MOST_SETTING_COLUMNS
        beside = differing if fit else [name for name in differing if name == "model"]
        tables = [_rows(self._row(each, beside) for each in self.results)]
        if not fit:
            header = ["Setting", *(each.name for each in self.results)]
            rows = [
                [name, *(_spelled(each.settings[name]) for each in self.results)]
                for name in differing
                if name not in beside
            ]
            tables.append([header, *rows])
        return tables

    def _row(self, result: Result, settings: list[str]) -> dict[str, object]:
        mark, (low, high) = self._mark(result.protocol), result.interval
        row: dict[str, object] = {"Run": result.name}
        row |= {name: _spelled(result.settings[name]) for name in settings}
        row |= {
            "Seeds": result.seeds,
            "Parameters": _spelled_count(result.parameters),
            "Training time": duration(result.seconds),
            f"mAP{mark}": mean_and_deviation(result.scores, "map"),
            f"95% interval{mark}": f"{low:.1f} to {high:.1f}",
            f"Rank-1{mark}": mean_and_deviation(result.scores, "rank1"),
        }
        if difference := result.difference:
            low, high = difference.interval
            words = f"{difference.map:+.1f} ({low:+.1f} to {high:+.1f})"
            noise = ", within noise" if difference.within_noise else ""
            row[f"mAP over {difference.baseline}{mark}"] = words + noise
        return row

    def _csv_row(self, result: Result) -> dict[str, object]:
        """Plain numbers, one to a cell, for a spreadsheet to compute with."""
        scores, difference = result.scores, result.difference
        numbers = {"map": scores["map"], "map_low": result.interval[0]}
        numbers |= {"map_high": result.interval[1], "rank1": scores["rank1"]}
        if result.runs > 1:
            numbers |= {name: scores[name] for name in ("map_std", "rank1_std")}
        if difference:
            low, high = difference.interval
            numbers |= {"difference": difference.map, "difference_low": low}
            numbers |= {"difference_high": high}
        cells: dict[str, object] = {name: round(value, 2) for name, value in numbers.items()}
        if difference:
            cells["within_noise"] = "yes" if difference.within_noise else "no"
        row: dict[str, object] = {"run": result.name}
        row |= {name: _spelled(values) for name, values in result.settings.items()}
        row |= {
            "used_pictures": _spelled([scores["used_pictures"]]),
            "seeds": result.seeds,
            "parameters": round(result.parameters),
            "training_seconds": round(result.seconds, 1),
            "protocol": self.protocols[result.protocol],
        }
        return row | {name + self._mark(result.protocol): each for name, each in cells.items()}

    def __repr__(self) -> str:
        return self.table()


def _rows(records: Iterable[dict[str, object]]) -> Rows:
    """A column for every name in any record, left empty in the records that lack it."""
    records = list(records)
    header = list(dict.fromkeys(name for record in records for name in record))
    return [header, *([record.get(name, "") for name in header] for record in records)]


def _spelled(values: list[Any]) -> str:
    def word(value: object) -> str:
        if value in (None, ""):
            return "none"
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:g}" if isinstance(value, float) else str(value)

    return " / ".join(map(word, values))


def _spelled_count(count: float) -> str:
    return f"{count / 1e6:.2f} M" if count >= 1e5 else f"{count:,.0f}"
