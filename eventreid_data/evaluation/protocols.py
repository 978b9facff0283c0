"""Scoring a run on a store, by the dataset's protocol, and never on people it has seen."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from .._support.arrays import Array
from .._support.words import listed
from ..errors import InputError
from ..metrics import RANKS, Score, cosine_distances, require_distinct, score
from ..models.own import OwnModel
from ..store.reader import Store, open_store
from ..training.runs import Run, load_run, member_runs
from .camera_norm import without_camera_means
from .embeddings import Embedder
from .ranks import is_first_rank, wait_for_ranks
from .rerank import reranked_distances
from .saved import SavedScore, digest, save_score
from .settings import ScoreSettings
from .trials import Sample, Trial, make_trial, resolved
from .unseen import frame_differences, require_not_validated, require_unseen
from .verification import Verification, verify_pairs

RunSource = str | Path | Run | Embedder
"""A run's folder or checkpoint, a loaded run, or a run that is ready to embed."""

StoreSource = str | Path | Store
Module = OwnModel | None

_FRAME_SETTINGS = ("fps", "upsample", "engine", "pad", "hot_pixels", "denoise_ms")


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A run's score, with everything that led to it.

    Attributes:
        embedder: The network that was scored.
        store: The store that it was scored on.
        trial: The queries and the gallery.
        embeddings: A row for each of `trial.samples`.
        distances: From each query to each gallery entry.
        score: mAP and CMC, as fractions.
        verification: The errors of a threshold for "same person", before any re-ranking.
    """

    embedder: Embedder
    store: Store
    trial: Trial
    embeddings: Array
    distances: Array
    score: Score
    verification: Verification | None

    def figures(self) -> dict[str, Any]:
        """The scores in percent, with what is needed to read them. `--json` prints this."""
        result, trial, run = self.score, self.trial, self.embedder.run
        figures: dict[str, Any] = {"map": 100 * result.map}
        figures |= {f"rank{k}": 100 * result.rank(k) for k in RANKS}
        figures |= {f"map_{rule}": 100 * value for rule, value in result.maps.items()}
        if self.verification:
            figures["eer"] = 100 * self.verification.equal_error_rate
            figures["match_rate"] = 100 * self.verification.match_rate
            figures["threshold"] = self.verification.threshold
        return figures | {
            "ap": result.ap,
            "protocol": trial.description,
            "official": trial.official,
            "split": trial.split,
            "seed": run.settings.seed,
            "people": trial.settings.people,
            "departures": list(trial.departures),
            "rerank": trial.settings.rerank,
            "camera_norm": trial.settings.camera_norm,
            "frame_differences": frame_differences(run, self.store),
            "used_pictures": run.used_pictures,
            "queries": result.queries,
            "unmatched_queries": result.unmatched_queries,
            "tied_queries": result.tied_queries,
            "gallery": len(trial.gallery),
        }

    def saved(self) -> SavedScore:
        """This score in the form that is kept with the run."""
        run, store, settings = self.embedder.run, self.store, self.trial.settings
        by_default = []
        for name in ("split", "people", "protocol", "ap"):
            left_open: dict[str, Any] = {name: None}
            if resolved(replace(settings, **left_open), run, store) == settings:
                by_default.append(name)
        frames = {name: store.settings.get(name) for name in _FRAME_SETTINGS}
        return SavedScore(
            figures=self.figures(),
            settings=asdict(settings),
            by_default=by_default,
            store=store.digest(),
            store_name=store.path.resolve().name,
            own_store=str(store.path.resolve()) == str(run.data.store),
            frames=frames | {"frames": str(store.kind)},
            test=self._test_digest(),
            by_person=self._by_person(),
        )

    def _test_digest(self) -> str:
        """How events are cut into frames is part of a method. The sensor is part of the test."""

        def listed(samples: list[Sample]) -> list[str]:
            tracklets = (each.tracklet for each in samples)
            return sorted(f"{each.fingerprint} {each.person} {each.camera}" for each in tracklets)

        kind, settings = self.store.kind, self.store.settings
        conditions = [kind.origin, kind.sensor, settings.get("degradations") or None]
        conditions.append(settings.get("events_from"))
        method = asdict(replace(self.trial.settings, split=None, other_people=False))
        return digest(listed(self.trial.query), listed(self.trial.gallery), conditions, method)

    def _by_person(self) -> dict[str, list[float]]:
        sums: dict[str, list[float]] = {}
        for sample, precision in zip(self.trial.query, self.score.query_aps.tolist(), strict=True):
            if not np.isnan(precision):
                person = digest(sample.tracklet.person)
                total, count = sums.get(person, (0, 0))
                sums[person] = [total + precision, count + 1]
        return sums

    def __repr__(self) -> str:
        scores = f"mAP {100 * self.score.map:.1f}, Rank-1 {100 * self.score.rank(1):.1f}"
        return f"<Evaluation of {self.embedder.run.path} on {self.trial.description}: {scores}>"


def evaluate(
    run: RunSource,
    store: StoreSource | None = None,
    settings: ScoreSettings | None = None,
    module: Module = None,
    *,
    device: str = "auto",
    precision: str = "auto",
    progress: bool = False,
    save: bool = True,
    **options: Any,
) -> Evaluation:
    """Score a finished run on the store that it was trained on, or on another.

    Args:
        run: A run's folder or checkpoint, a `Run`, or an `Embedder`.
        store: The store to score on. By default it is the run's own.
        settings: How to score.
        module: For a run of your own network, that network again: a module, or "FILE.py:NAME".
        device: "auto", "cpu" or "cuda".
        precision: "no" for float32, "bf16" or "fp16". By default it is as in `Embedder`.
        progress: Show a progress bar.
        save: Keep the scores with the run, where `compare` finds them.
        **options: Any field of `ScoreSettings`: `split`, `people`, `protocol`, `ap`, `gallery`,
            `rerank`, `camera_norm` or `other_people`.

    Raises:
        InputError: If the run was trained on any of the people to be scored.

    Example:
        >>> evaluate("my-run", rerank=True).figures()["map"]
    """
    settings = replace(settings or ScoreSettings(), **options)
    embedder = as_embedder(run, device, module, progress, precision)
    store = open_store(store) if store else embedder.run.own_store()
    trial = _checked_trial(embedder.run, store, settings)

    samples = trial.samples
    tracklets = [sample.tracklet for sample in samples]
    frames = [list(sample.frames) for sample in samples if sample.frames is not None]
    embeddings = embedder.tracklets(store, tracklets, frames or None)
    if settings.camera_norm:
        embeddings = without_camera_means(embeddings, [each.camera for each in tracklets])

    row_of = {sample: row for row, sample in enumerate(samples)}
    query_rows = np.array([row_of[sample] for sample in trial.query])
    gallery_rows = np.array([row_of[sample] for sample in trial.gallery])
    distances = cosine_distances(embeddings[query_rows], embeddings[gallery_rows])
    labels = trial.labels()
    verification = verify_pairs(distances, *labels)
    if settings.rerank:
        require_distinct(distances)
        distances = reranked_distances(embeddings, query_rows, progress=progress)[:, gallery_rows]
    result = score(distances, *labels, trial.settings.ap or "step")

    evaluation = Evaluation(embedder, store, trial, embeddings, distances, result, verification)
    if save and is_first_rank():
        save_score(embedder.run, evaluation.saved())
    wait_for_ranks()
    return evaluation


def evaluate_all(
    run: str | Path,
    store: StoreSource | None = None,
    *,
    split: int | str | None = None,
    **options: Any,
) -> Iterator[Evaluation]:
    """Score every run in a folder of seeds or splits, loading one network at a time.

    Args:
        run: A folder that `train` filled with several seeds or splits, or a single run.
        store: The store to score on. By default it is the runs' own.
        split: A number scores only that split. "all" scores a single run on every split of the
            store, which suits a test on another dataset.
        **options: Any other argument of `evaluate`.

    Example:
        >>> summarise_splits([each.figures() for each in evaluate_all("three-seeds")])
    """
    opened = open_store(store) if store else None
    for path, number in planned_scores(Path(run), opened, split):
        yield evaluate(path, opened, split=number, **options)


def planned_scores(
    path: Path, store: Store | None, split: int | str | None
) -> list[tuple[Path, int | None]]:
    """Each run to score with the split to score it on. None stands for the run's own split."""
    if isinstance(split, str) and split != "all":
        raise InputError(f'`split` must be a number or "all", not {split!r}')
    members = member_runs(path) or [path]
    trained_on, stores = {}, set()
    for member in members:
        run = load_run(member)
        trained_on[member] = run.settings.split
        stores.add(run.data.store)
    if len(stores) > 1:
        raise InputError(f"{path}: mixes runs of the stores {listed(sorted(map(str, stores)))}")
    if len(set(trained_on.values())) > 1:
        chosen = [member for member in members if split in (None, "all", trained_on[member])]
        if not chosen:
            raise InputError(f"{path}: holds no run of split {split}")
        return [(member, None) for member in chosen]
    if isinstance(split, str):
        count = (store or load_run(members[0]).own_store()).split_count
        return [(member, number) for member in members for number in range(max(1, count))]
    return [(member, split) for member in members]


def as_embedder(
    run: RunSource, device: str, module: Module, progress: bool, precision: str = "auto"
) -> Embedder:
    """The run, ready to embed. One that is ready already keeps its device and its network."""
    if isinstance(run, Embedder):
        return run
    return Embedder(run, device, module, progress, precision)


def _checked_trial(run: Run, store: Store, settings: ScoreSettings) -> Trial:
    """The trial, refused if it is unfair, and with a remark for all that a reader should know."""
    trial = make_trial(run, store, settings)
    tracklets = [sample.tracklet for sample in trial.samples]
    require_unseen(run, store, tracklets, settings.other_people)
    if trial.settings.people == "test":
        require_not_validated(run, store, tracklets)
    if degradations := store.settings.get("degradations"):
        trial = trial.departing(f"degraded by {listed(degradations)}", official=True)
    if any(map(store.is_suggested, store.tracklets)):
        trial = trial.departing("some labels are only suggested")
    if differences := frame_differences(run, store):
        words = f"frames unlike those of training ({'; '.join(differences)})"
        trial = trial.departing(words, official=True)
    return trial
