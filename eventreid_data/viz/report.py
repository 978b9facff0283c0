"""One self-contained HTML page about an evaluation. It shows event frames, never kept RGB."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._support.arrays import Array
from .._support.progress import progress_bar
from ..errors import InputError
from ..evaluation.protocols import Evaluation
from ..evaluation.summaries import mean_and_deviation, summarise_splits
from ..evaluation.trials import Sample
from ..metrics import RANKS, score
from ..tracklets import JUNK, id_order
from . import charts
from .activations import activation_strip
from .pages import write_page
from .previews import spread
from .thumbnails import busiest_frame, data_address

_QUERIES_SHOWN = 10
_MATCHES_SHOWN = 10
_MAPS_SHOWN = 4
_NOT_LOSSES = ("epoch", "lr", "accuracy", "steps")


class Report:
    """Gathers a page from evaluations one by one, so that none need be kept in memory.

    The page has the scores and CMC curves of all of them, and the details of the first.
    """

    def __init__(self, progress: bool = False):
        charts.require_charts()
        self._progress = progress
        self._figures: list[dict[str, Any]] = []
        self._curves: dict[str, Array] = {}
        self._details: dict[str, Any] = {}

    def add(self, evaluation: Evaluation) -> None:
        """Take what the page needs of one more evaluation."""
        figures = evaluation.figures()
        self._figures.append(figures)
        self._curves[f"split {figures['split']}, seed {figures['seed']}"] = evaluation.score.cmc
        if self._details:
            return
        parts = (_training, _tsne, _by_camera, _rankings, _activations)
        with progress_bar("Parts of the report", len(parts), shown=self._progress) as advance:
            for part in parts:
                self._details |= part(evaluation)
                advance(1)

    def write(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the page to `path`."""
        several = len(self._figures) > 1
        write_page(
            __package__,
            "report.html",
            Path(path),
            overwrite,
            ranks=RANKS,
            runs=self._figures,
            mean=summarise_splits(self._figures) if several else None,
            spelled=mean_and_deviation,
            cmc=charts.cmc_chart(self._curves),
            **self._details,
        )


def write_report(
    evaluations: Iterable[Evaluation], path: str | Path, overwrite: bool = False
) -> None:
    """Write one HTML page with scores, charts and ranked matches.

    Args:
        evaluations: What `evaluate` or `evaluate_all` gave. The first is shown in detail.
        path: The file to write.
        overwrite: Replace that file if it exists.
    """
    report = Report()
    for evaluation in evaluations:
        report.add(evaluation)
    report.write(path, overwrite)


def _training(evaluation: Evaluation) -> dict[str, Any]:
    run = evaluation.embedder.run
    logged = dict.fromkeys(name for row in run.history for name in row)
    losses = [
        name
        for name in logged
        if name not in _NOT_LOSSES and not name.endswith("seconds") and "validation" not in name
    ]
    groups = {
        "loss": losses,
        "training accuracy": [name for name in logged if name == "accuracy"],
        "validation mAP (%)": [name for name in logged if name == "validation_map"],
    }
    curves = {
        label: charts.training_chart(run.history, names, label)
        for label, names in groups.items()
        if names
    }
    # A page is passed around, and the paths on this machine are nobody else's business.
    settings = {
        name: Path(value).name if isinstance(value, str) else value
        for name, value in run.settings.record().items()
        if value not in (None, "")
    }
    return {"settings": settings, "source": evaluation.store.source, "curves": curves}


def _tsne(evaluation: Evaluation) -> dict[str, Any]:
    people = [sample.tracklet.person for sample in evaluation.trial.samples]
    return {"tsne": charts.tsne_chart(evaluation.embeddings, people)}


def _rankings(evaluation: Evaluation) -> dict[str, Any]:
    """Queries are evenly spread, not picked. As in scoring, ties go against the true match."""
    trial = evaluation.trial
    people, gallery_people, cameras, gallery_cameras = trial.labels()

    def tile(sample: Sample) -> dict[str, Any]:
        image = busiest_frame(evaluation.store, sample.tracklet, sample.frames)
        return vars(sample.tracklet) | {"image": data_address(image)}

    rankings = []
    for row in spread(len(trial.query), _QUERIES_SHOWN):
        right = gallery_people == people[row]
        ignored = (right & (gallery_cameras == cameras[row])) | (gallery_people == str(JUNK))
        order = np.lexsort((right, evaluation.distances[row]))
        nearest = order[~ignored[order]][:_MATCHES_SHOWN]
        matches = [tile(trial.gallery[place]) | {"right": right[place]} for place in nearest]
        rankings.append({"query": tile(trial.query[row]), "matches": matches})
    return {"rankings": rankings}


def _by_camera(evaluation: Evaluation) -> dict[str, Any]:
    """The score of each camera's queries against each camera's part of the gallery."""
    trial = evaluation.trial
    people, gallery_people, views, gallery_views = trial.labels()
    asking, listing = dict(_by_its_camera(trial.query)), dict(_by_its_camera(trial.gallery))
    scores = {}
    for query_camera, rows in asking.items():
        for gallery_camera, columns in listing.items():
            labels = people[rows], gallery_people[columns], views[rows], gallery_views[columns]
            distances = evaluation.distances[np.ix_(rows, columns)]
            # Two cameras may have nobody in common, which leaves their cell empty.
            with suppress(InputError), warnings.catch_warnings(action="ignore"):
                result = score(distances, *labels, ap=evaluation.score.ap)
                scores[query_camera, gallery_camera] = (100 * result.map, 100 * result.rank(1))
    return {"query_cameras": list(asking), "gallery_cameras": list(listing), "by_camera": scores}


def _by_its_camera(samples: list[Sample]) -> Iterator[tuple[object, list[int]]]:
    cameras = [sample.tracklet.camera for sample in samples]
    for camera in sorted(set(cameras), key=id_order):
        yield camera, [place for place, each in enumerate(cameras) if each == camera]


def _activations(evaluation: Evaluation) -> dict[str, Any]:
    embedder, store, query = evaluation.embedder, evaluation.store, evaluation.trial.query
    shown = [] if embedder.run.settings.modality == "rgb" else spread(len(query), _MAPS_SHOWN)
    maps = []
    for tracklet in (query[row].tracklet for row in shown):
        clip = embedder.clips(store, [tracklet])[0]["img"].to(embedder.device)
        strip = activation_strip(embedder.model, clip, store.channels)
        if strip is not None:
            maps.append({"key": tracklet.key, "image": data_address(strip)})
    return {"activations": maps}
