"""Running an experiment: convert, train and score what is missing, then make its table."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .._support.files import checksum, write_text
from .._support.tables import Rows, as_csv, as_latex, as_markdown
from ..errors import InputError
from ..evaluation.embeddings import Embedder
from ..evaluation.protocols import ScoreSettings, evaluate, summarise_splits
from ..models import model_settings
from ..store.reader import Store
from ..training.loop import TrainOptions, train
from ..training.runs import CHECKPOINT, SPLIT_PREFIX
from ..training.settings import TrainSettings
from .catalogue import Experiment, Row
from .stores import Data

_METRICS = {"map": "mAP", "rank1": "Rank-1", "rank5": "Rank-5", "rank10": "Rank-10"}
_WRITERS = {".md": as_markdown, ".csv": as_csv, ".tex": as_latex}


@dataclass(frozen=True)
class Cell:
    """One row of a table on one dataset: a run for each split."""

    row: Row
    trained_on: str
    tested_on: str
    settings: TrainSettings


@dataclass(frozen=True)
class Reproduction:
    """Runs are filed by their settings, so experiments with one output folder share them."""

    experiment: Experiment
    data: Data
    output: Path
    changes: dict[str, Any] = field(default_factory=dict)
    """Training settings that override the papers', such as fewer epochs."""
    splits: int | None = None
    """Use only the first few."""
    options: TrainOptions = field(default_factory=TrainOptions)

    def cells(self) -> Iterator[Cell]:
        """All that there is data for; with no data at all, every one."""
        if clash := self.changes.keys() & self._varied():
            raise InputError(f"{self.experiment.name} itself varies {min(clash)}")
        for row in self.experiment.rows:
            chosen: dict[str, Any] = {"recipe": "paper"} | row.settings | self.changes
            settings = TrainSettings(**chosen)
            model_settings(settings.model, settings.of_model())
            for name in self._tested_on() or self.experiment.tested_on:
                yield Cell(row, row.trained_on.get(name, name), name, settings)

    def plan(self) -> Rows:
        def place(name: str) -> str:
            return str(self.data.path(name, self.output) or f"{name} (no data given)")

        rows = {
            (
                c.row.label,
                place(c.trained_on),
                place(c.tested_on),
                c.settings.model,
                c.settings.epochs,
            ): None
            for c in self.cells()
        }
        splits = f"first {self.splits}" if self.splits else "all"
        header = ("Row", "Trained on", "Tested on", "Model", "Epochs", "Splits")
        return [header, *((*row, splits) for row in rows)]

    def run(self) -> dict[str, str]:
        """The table by file ending. Each is also written to `output/NAME.ending`."""
        cells = list(self.cells())
        names = dict.fromkeys(name for cell in cells for name in (cell.trained_on, cell.tested_on))
        stores = {name: self.data.open(name, self.output, self.options.progress) for name in names}
        for cell in cells:  # before days of training, not after
            if cell.settings.modality != "event":
                stores[cell.trained_on].require_rgb()
                stores[cell.tested_on].require_rgb()
        scores = {
            (cell.row.label, cell.tested_on): self._scores(
                stores[cell.trained_on], stores[cell.tested_on], cell.settings
            )
            for cell in cells
        }
        rows, notes = self._table(stores, scores), self._notes(stores, scores)
        texts = {ending: write(rows) for ending, write in _WRITERS.items()}
        texts[".md"] = f"{self.experiment.title}\n\n{texts['.md']}\n{as_markdown(notes)}"
        for ending, text in texts.items():
            write_text(self.output / f"{self.experiment.name}{ending}", text)
        return texts

    def _varied(self) -> set[str]:
        rows = [row.settings for row in self.experiment.rows]
        varied = {
            name for row in rows for name in row if any(r.get(name) != row[name] for r in rows)
        }
        return varied - {"pretrained"}

    def _tested_on(self) -> list[str]:
        return [name for name in self.experiment.tested_on if self.data.path(name, self.output)]

    def _scores(
        self, trained_on: Store, tested_on: Store, settings: TrainSettings
    ) -> dict[str, Any]:
        recipe = json.dumps([trained_on.digest(), vars(settings)]).encode()
        folder = (
            self.output / "runs" / f"{settings.model}-{hashlib.sha256(recipe).hexdigest()[:10]}"
        )
        figures = []
        for split in range(
            max(1, min(self.splits or trained_on.split_count, trained_on.split_count))
        ):
            place = folder / f"{SPLIT_PREFIX}{split}"
            run = train(trained_on, place, replace(settings, split=split), self.options)
            known = (
                place / f"scores-{checksum(place / CHECKPOINT)[:8]}-{tested_on.digest()[:8]}.json"
            )
            if not known.exists():
                embedder = Embedder(run, self.options.device, progress=self.options.progress)
                write_text(
                    known, json.dumps(evaluate(embedder, tested_on, ScoreSettings()).figures())
                )
            figures.append(json.loads(known.read_text()))
        return summarise_splits(figures)

    def _table(self, stores: dict[str, Store], scores: dict[tuple[str, str], Any]) -> Rows:
        metrics, columns = self.experiment.metrics, self._columns(stores)
        header = [f"{stores[n].path.name} {_METRICS[m]}, ours" for n in columns for m in metrics]
        header += [
            f"{n} {_METRICS[m]}, paper's" for n in self.experiment.tested_on for m in metrics
        ]
        rows: list[list[object]] = [["", *header]]
        for row in self.experiment.rows:
            ours = [_spelled(scores[row.label, name], m) for name in columns for m in metrics]
            rows.append([row.label, *ours, *(each for part in row.paper.values() for each in part)])
        return rows

    def _columns(self, stores: dict[str, Store]) -> list[str]:
        """A store that stands in for several datasets is one column."""
        return list({stores[name].path: name for name in self._tested_on()}.values())

    def _notes(self, stores: dict[str, Store], scores: dict[tuple[str, str], Any]) -> Rows:
        notes = [["Ours", "Is"]]
        notes += [
            [name, f"the store {store.path.name} ({store.source})"]
            for name, store in stores.items()
        ]
        for name in self._columns(stores):
            splits = scores[self.experiment.rows[0].label, name]["splits"]
            mean = f"; mean ± deviation over {len(splits)} splits" if splits[1:] else ""
            how = f"{splits[0]['protocol']}, {splits[0]['queries']:,} queries, step AP{mean}"
            notes.append([f"protocol on {stores[name].path.name}", how])
        changes = ", ".join(f"{name}={value}" for name, value in self.changes.items())
        return [*notes, ["recipe", f"the paper's, but for {changes}" if changes else "the paper's"]]


def _spelled(summary: dict[str, Any], metric: str) -> str:
    spread = f" ± {summary[f'{metric}_std']:.1f}" if summary["splits"][1:] else ""
    return f"{summary[metric]:.1f}{spread}"
