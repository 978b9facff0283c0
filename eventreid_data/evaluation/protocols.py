"""Scoring a run on a store, by the dataset's protocol, and never on people it has seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from .._support.arrays import Array
from ..errors import InputError
from ..metrics import RANKS, Score, cosine_distances, require_distinct, score
from ..store.reader import Store, open_store
from ..store.schema import StoredTracklet
from ..training.runs import SPLIT_PREFIX, Run, load_run, split_runs
from .embeddings import Embedder
from .rerank import reranked_distances
from .trials import Sample, ScoreSettings, Trial, make_trial

__all__ = ["Evaluation", "ScoreSettings", "evaluate", "planned_scores", "summarise_splits"]


@dataclass(frozen=True)
class Evaluation:
    embedder: Embedder
    store: Store
    trial: Trial
    embeddings: Array
    """Of the queries, and then of the rest of the gallery."""
    distances: Array
    score: Score

    def figures(self) -> dict[str, Any]:
        """Scores in percent, with what is needed to read them."""
        result = self.score
        return {
            "map": 100 * result.map,
            **{f"rank{k}": 100 * result.rank(k) for k in RANKS},
            **{f"map_{rule}": 100 * value for rule, value in result.maps.items()},
            "ap": result.ap,
            "protocol": self.trial.description,
            "official": self.trial.official,
            "split": self.trial.split,
            "queries": result.queries,
            "unmatched_queries": result.unmatched_queries,
            "tied_queries": result.tied_queries,
            "gallery": len(self.trial.gallery),
        }


def evaluate(
    run: str | Path | Run | Embedder,
    store: str | Path | Store | None = None,
    protocol: ScoreSettings | None = None,
    module: nn.Module | None = None,
) -> Evaluation:
    """Score a finished run on the store that it was trained on, or on another."""
    embedder = run if isinstance(run, Embedder) else Embedder(run, module=module)
    run, protocol = embedder.run, protocol or ScoreSettings()
    store = open_store(store or run.data.store)
    trial = make_trial(run, store, protocol)
    place = {sample: row for row, sample in enumerate(dict.fromkeys(trial.query + trial.gallery))}
    tracklets = [sample.tracklet for sample in place]
    require_unseen(run, store, tracklets, protocol.other_people)

    frames = [sample.frame for sample in place if sample.frame is not None]
    embeddings = embedder.tracklets(store, tracklets, frames or None)
    query, gallery = (np.array([place[s] for s in part]) for part in (trial.query, trial.gallery))
    distances = cosine_distances(embeddings[query], embeddings[gallery])
    if protocol.rerank:
        require_distinct(distances)
        distances = reranked_distances(embeddings, query)[:, gallery]
    ap = protocol.ap or ("trapezoid" if protocol.unit == "frames" else "step")
    result = score(distances, *labels(trial.query, trial.gallery), ap)
    return Evaluation(embedder, store, trial, embeddings, distances, result)


def planned_scores(
    path: Path, store: Path | None, split: int | str | None
) -> list[tuple[Path, int | None]]:
    """The runs and splits that `evaluate RUN [STORE] --split K|all` stands for."""
    if runs := split_runs(path):
        if isinstance(split, int):
            return [(path / f"{SPLIT_PREFIX}{split}", None)]
        first = load_run(runs[0])
        numbers = range(open_store(store or first.data.store).split_count)
        if store and len(numbers) == 1:
            return [(run, None) for run in runs]
        return [(path / f"{SPLIT_PREFIX}{number}", None) for number in numbers]
    if isinstance(split, str):
        count = open_store(store or load_run(path).data.store).split_count
        return [(path, number) for number in range(max(1, count))]
    return [(path, split)]


def labels(query: Sequence[Sample], gallery: Sequence[Sample]) -> tuple[Array, Array, Array, Array]:
    """People, then cameras, in the order that `score` takes them."""
    people, cameras = (
        [
            np.array([str(getattr(each.tracklet, name)) for each in part])
            for part in (query, gallery)
        ]
        for name in ("person", "camera")
    )
    return people[0], people[1], cameras[0], cameras[1]


def require_unseen(
    run: Run, store: Store, tracklets: Sequence[StoredTracklet], other_people: bool
) -> None:
    """A person is known by footage, whatever its name; and by name, unless the dataset differs."""
    footage, people = set(run.data.fingerprints), set(run.data.people)
    named_alike = store.source == run.data.source
    for tracklet in tracklets:
        if tracklet.fingerprint in footage:
            raise InputError(
                f"{store.path}: test person {tracklet.person} is one that {run.path} was trained "
                "on; use a split that keeps them out of the test"
            )
    for tracklet in tracklets:
        if named_alike and not other_people and tracklet.person in people:
            raise InputError(
                f"{store.path}: test person {tracklet.person} has the name of one that {run.path} "
                "was trained on; if the stores hold different people, pass --other-people"
            )


def summarise_splits(splits: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The mean and sample deviation of several `Evaluation.figures()`."""
    summary: dict[str, Any] = {}
    for name in (name for name in splits[0] if name.startswith(("map", "rank"))):
        values = [split[name] for split in splits]
        summary[name] = float(np.mean(values))
        summary[f"{name}_std"] = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
    return summary | {"ap": splits[0]["ap"], "splits": list(splits)}
