"""An experiment's table, with our figures beside the published ones."""

from dataclasses import dataclass
from typing import Any

from .._support.tables import Rows, as_csv, as_latex, as_markdown
from .._support.words import counted, listed
from ..evaluation.summaries import mean_and_deviation
from ..store.reader import Store
from .catalogue import Experiment, Row

_METRICS = {"map": "mAP", "rank1": "Rank-1", "rank5": "Rank-5", "rank10": "Rank-10"}


@dataclass(frozen=True)
class Outcome:
    """What an experiment measured.

    Attributes:
        stores: The store that served for each dataset.
        scores: For each row's label and dataset, the summary of its splits.
        changes: The training settings that the user overrode.
    """

    experiment: Experiment
    stores: dict[str, Store]
    scores: dict[tuple[str, str], dict[str, Any]]
    changes: dict[str, Any]

    def texts(self) -> dict[str, str]:
        """The table by file ending. The Markdown one also says how it was made."""
        table = self._table()
        markdown = f"{self.experiment.title}\n\n{as_markdown(table)}\n{as_markdown(self._notes())}"
        return {".md": markdown, ".csv": as_csv(table), ".tex": as_latex(table)}

    def _columns(self) -> list[str]:
        """A store that stands in for several datasets is one column."""
        return list({self.stores[name].path: name for _, name in self.scores}.values())

    def _table(self) -> Rows:
        metrics = [_METRICS[name] for name in self.experiment.metrics]
        ours = [self.stores[name].path.name for name in self._columns()]
        header = [f"{name} {metric}, ours" for name in ours for metric in metrics]
        for name in self.experiment.tested_on:
            header += [f"{name} {metric}, paper's" for metric in metrics]
        return [["", *header], *map(self._cells, self.experiment.rows)]

    def _cells(self, row: Row) -> list[object]:
        metrics = self.experiment.metrics
        blank = [""] * len(metrics)
        cells: list[object] = [row.label]
        for name in self._columns():
            summary = self.scores.get((row.label, name))
            cells += [mean_and_deviation(summary, each) for each in metrics] if summary else blank
        for name in self.experiment.tested_on:
            cells += row.paper.get(name, blank)
        return cells

    def _notes(self) -> Rows:
        notes = [["Ours", "Is"]]
        for name, store in self.stores.items():
            notes.append([name, f"{store.path.name}, a store of {store.source}"])
        for name in self._columns():
            rows = self.experiment.trained_rows
            protocols = dict.fromkeys(_protocol(self.scores[row.label, name]) for row in rows)
            notes += [[f"protocol on {self.stores[name].path.name}", each] for each in protocols]
        pictured = (label for (label, _), each in self.scores.items() if each["used_pictures"])
        if labels := list(dict.fromkeys(pictured)):
            notes.append(["trained with pictures", "; ".join(labels)])
        return [*notes, ["recipe", self._recipe()]]

    def _recipe(self) -> str:
        rows = self.experiment.trained_rows
        recipes = ["the paper's"] if any(row.paper for row in rows) else []
        if not all(row.paper for row in rows):
            recipes.append("our usual one where a row has no published figure")
        changes = listed(f"{name}={value}" for name, value in self.changes.items())
        return ", or ".join(recipes) + (f", but with {changes}" if changes else "")


def _protocol(summary: dict[str, Any]) -> str:
    first, *others = summary["splits"]
    words = f"{first['protocol']}, {counted(first['queries'], 'query')}, {first['ap']} AP"
    return f"{words}; mean ± deviation over {summary['over']}" if others else words
