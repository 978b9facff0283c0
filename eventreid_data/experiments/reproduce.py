"""Running an experiment: convert, train and score what is missing, then make its table."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._support.files import write_text
from .._support.tables import Rows
from ..errors import InputError
from ..evaluation.contenders import Scorer
from ..evaluation.ranks import is_first_rank, wait_for_ranks
from ..evaluation.summaries import summarise_splits
from ..models.registry import model_spec
from ..store.reader import Store
from ..training.folders import SPLIT_PREFIX
from ..training.loop import TrainOptions, train
from ..training.settings import OPTIONS, TrainSettings
from .catalogue import Experiment, Row
from .outcome import Outcome
from .stores import Data


@dataclass(frozen=True)
class Cell:
    """One row of a table on one dataset: a run for each split."""

    row: Row
    trained_on: str
    tested_on: str
    settings: TrainSettings


@dataclass(frozen=True)
class Reproduction:
    """One experiment on the data at hand.

    Args:
        experiment: One of `catalogue.EXPERIMENTS`.
        data: The datasets and stores to use.
        output: A folder. Runs are filed in it by their settings, so experiments share them.
        changes: Training settings that override the papers', such as fewer epochs.
        splits: Use only the first few splits.
        options: Where and how to train.
    """

    experiment: Experiment
    data: Data
    output: Path
    changes: dict[str, Any] = field(default_factory=dict)
    splits: int | None = None
    options: TrainOptions = field(default_factory=TrainOptions)

    def cells(self) -> Iterator[Cell]:
        """Every cell that there is data for. With no data at all, every cell."""
        if clash := self.changes.keys() & self.experiment.varied:
            raise InputError(f"{self.experiment.name} itself varies `{min(clash)}`")
        datasets = self.experiment.tested_on
        at_hand = [name for name in datasets if self.data.path(name, self.output)]
        rows = self.experiment.trained_rows
        if unused := self.changes.keys() - {name for row in rows for name in self._changes(row)}:
            raise InputError(f"no model of {self.experiment.name} has the setting `{min(unused)}`")
        for row in rows:
            recipe = {"recipe": "paper"} if row.paper else {}
            settings = TrainSettings(stated=recipe | row.settings | self._changes(row))
            for name in at_hand or datasets:
                yield Cell(row, row.trained_on.get(name, name), name, settings)

    def _changes(self, row: Row) -> dict[str, Any]:
        """A setting that only some of the table's models have goes to those."""
        known = OPTIONS | model_spec(row.settings.get("model", OPTIONS["model"].default)).options
        return {name: value for name, value in self.changes.items() if name in known}

    def plan(self) -> Rows:
        """A table of the runs that `run` would make."""

        def place(name: str) -> str:
            return str(self.data.path(name, self.output) or f"{name} (no data given)")

        splits = f"first {self.splits}" if self.splits else "all"
        rows = []
        for cell in self.cells():
            stores = place(cell.trained_on), place(cell.tested_on)
            epochs = "by the data" if cell.settings.epochs is None else cell.settings.epochs
            rows.append((cell.row.label, *stores, cell.settings.model, epochs, splits))
        header = ("Row", "Trained on", "Tested on", "Model", "Epochs", "Splits")
        return [header, *dict.fromkeys(rows)]

    def run(self) -> dict[str, str]:
        """The table by file ending. Each is also written to `output/NAME.ending`."""
        cells = list(self.cells())
        names = dict.fromkeys(name for cell in cells for name in (cell.trained_on, cell.tested_on))
        stores = {name: self.data.open(name, self.output, self.options.progress) for name in names}
        for cell in cells:  # before days of training, not after
            if cell.settings.modality != "event":
                stores[cell.trained_on].require_rgb()
                stores[cell.tested_on].require_rgb()
        scores = {(cell.row.label, cell.tested_on): self._summary(cell, stores) for cell in cells}
        texts = Outcome(self.experiment, stores, scores, self.changes).texts()
        if is_first_rank():
            for ending, text in texts.items():
                write_text(self.output / f"{self.experiment.name}{ending}", text)
        return texts

    def _summary(self, cell: Cell, stores: dict[str, Store]) -> dict[str, Any]:
        trained_on, settings = stores[cell.trained_on], cell.settings
        recipe = json.dumps([trained_on.digest(), settings.record()]).encode()
        name = f"{settings.model}-{hashlib.sha256(recipe).hexdigest()[:10]}"
        scorer = Scorer(
            stores[cell.tested_on], device=self.options.device, progress=self.options.progress
        )
        count = max(1, trained_on.split_count)
        figures = []
        for split in range(min(count, self.splits or count)):
            place = self.output / "runs" / name / f"{SPLIT_PREFIX}{split}"
            run = train(trained_on, place, settings, self.options, split=split)
            wait_for_ranks()
            figures.append(scorer.score(run).figures)
        return summarise_splits(figures)
