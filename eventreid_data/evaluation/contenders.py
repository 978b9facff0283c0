"""One row of a comparison: a run, or a folder of seeds and splits, with its scores."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from ..errors import InputError
from ..store.reader import Store
from ..training.runs import Run, load_run
from .protocols import Module, evaluate, planned_scores
from .saved import SavedScore, digest, saved_scores
from .settings import ScoreSettings
from .summaries import summarise_splits


@dataclass(frozen=True)
class Contender:
    """What a comparison knows of one run, or of the runs in one folder.

    Attributes:
        scores: One for each seed and split.
        settings: Each setting of training and of the frames, with the values that it took.
        parameters: The mean number of weights.
        seconds: The mean training time of one run.
    """

    path: Path
    scores: list[SavedScore]
    settings: dict[str, list[Any]]
    parameters: float
    seconds: float

    @property
    def summary(self) -> dict[str, Any]:
        """The mean and deviation of each score."""
        return summarise_splits([each.figures for each in self.scores])

    @property
    def test(self) -> str:
        """Equal for contenders that were scored on the same people in the same way."""
        return digest(sorted({each.test for each in self.scores}))


@dataclass(frozen=True)
class Scorer:
    """Finds the scores that runs have saved, and makes those that are missing."""

    store: Store | None = None
    settings: ScoreSettings = field(default_factory=ScoreSettings)
    module: Module = None
    device: str = "auto"
    progress: bool = False

    def contender(self, path: Path, split: int | str | None) -> Contender:
        """Gather the runs at `path`, loading one at a time."""
        scores, parameters, seconds = [], [], []
        settings: dict[str, list[Any]] = {}
        for member, number in planned_scores(path, self.store, split):
            run = load_run(member)
            scores.append(self.score(run, number))
            parameters.append(run.parameters)
            seconds.append(sum(epoch["seconds"] for epoch in run.history))
            facts = run.settings.record() | scores[-1].frames
            for name, value in (facts | {"used_pictures": run.used_pictures}).items():
                if value not in settings.setdefault(name, []):
                    settings[name].append(value)
        return Contender(path, scores, settings, fmean(parameters), fmean(seconds))

    def score(self, run: Run, split: int | None = None) -> SavedScore:
        """The run's score on a split, which by default is its own."""
        settings = replace(self.settings, split=split)
        saved = saved_scores(run, settings)
        wanted = self.store.digest() if self.store else None
        for each in saved:
            if each.store == wanted or (each.own_store and not wanted):
                return each
        try:
            store = self.store or run.own_store()
        except InputError:
            if len(saved) == 1:  # its store has moved, and `evaluate` was told where to
                return saved[0]
            raise
        module = self.module if run.needs_module else None
        options: dict[str, Any] = {"device": self.device, "progress": self.progress}
        return evaluate(run, store, settings, module, **options).saved()
