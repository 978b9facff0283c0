"""Scoring a run on a store, by the dataset's protocol, and never on people it has seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from ..arrays import Array
from ..errors import InputError, require_choice
from ..store.reader import Store, open_store
from ..store.schema import StoredTracklet
from ..training.runs import SPLIT_PREFIX, Run, load_run, split_runs
from .embeddings import Embedder
from .metrics import RANKS, Score, cosine_distances, score


@dataclass(frozen=True)
class Protocol:
    split: int | None = None
    """The run's own by default."""
    ap: str = "step"
    gallery: str = "official"
    """`no-queries` takes the queries out of the gallery, as torchreid does on MARS."""
    other_people: bool = False
    """Vouches that a name shared with the run's training data means somebody else here."""


@dataclass(frozen=True)
class Evaluation:
    run: Run
    store: Store
    split: int
    description: str
    official: bool
    query: list[StoredTracklet]
    gallery: list[StoredTracklet]
    query_embeddings: Array
    gallery_embeddings: Array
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
            "protocol": self.description,
            "official": self.official,
            "split": self.split,
            "queries": result.queries,
            "unmatched_queries": result.unmatched_queries,
            "tied_queries": result.tied_queries,
            "gallery": len(self.gallery),
        }


def evaluate(
    run: str | Path | Run | Embedder,
    store: str | Path | Store | None = None,
    protocol: Protocol | None = None,
    module: nn.Module | None = None,
) -> Evaluation:
    """Score a finished run on the store that it was trained on, or on another."""
    embedder = run if isinstance(run, Embedder) else Embedder(run, module=module)
    run, protocol = embedder.run, protocol or Protocol()
    require_choice("gallery", protocol.gallery, ("official", "no-queries"))
    store = open_store(store or run.data.store)
    number = protocol.split
    if number is None:
        number = run.settings.split if store.split_count > 1 else 0
    split = store.split(number)
    query, gallery = split.query, split.gallery
    if protocol.gallery == "no-queries":
        queries = set(query)
        gallery = [tracklet for tracklet in gallery if tracklet not in queries]
    if not query or not gallery:
        raise InputError(
            f"{store.path}: split {number} leaves no {'gallery' if query else 'queries'}"
        )
    require_unseen(run, store, [*query, *gallery], protocol.other_people)

    place = {tracklet: index for index, tracklet in enumerate(dict.fromkeys([*query, *gallery]))}
    embeddings = embedder.tracklets(store, list(place))
    vectors = [embeddings[[place[tracklet] for tracklet in part]] for part in (query, gallery)]
    distances = cosine_distances(*vectors)
    result = score(distances, *labels(query, gallery), protocol.ap)
    official = split.official and gallery == split.gallery
    description = f"{store.source}, {'official' if split.official else 'unofficial'} split {number}"
    if gallery != split.gallery:
        description += ", queries taken out of the gallery"
    return Evaluation(
        run, store, number, description, official, query, gallery, *vectors, distances, result
    )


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


def labels(
    query: Sequence[StoredTracklet], gallery: Sequence[StoredTracklet]
) -> tuple[Array, Array, Array, Array]:
    """People, then cameras, in the order that `score` takes them."""
    people, cameras = (
        [np.array([str(getattr(each, name)) for each in part]) for part in (query, gallery)]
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
