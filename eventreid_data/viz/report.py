"""One self-contained HTML page about an evaluation. It shows event frames, never kept RGB."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from .._support.files import new_file
from ..errors import InputError
from ..evaluation.protocols import Evaluation, labels
from ..evaluation.trials import Sample
from ..events.render import render
from ..metrics import RANKS, score
from ..tracklets import JUNK, id_order
from . import charts
from .activations import activation_strip
from .previews import spread

_QUERIES_SHOWN, _MATCHES_SHOWN, _MAPS_SHOWN = 10, 10, 4
_LOSSES = ("loss", "triplet", "cross_entropy", "mse", "perceptual")


def write_report(evaluations: Sequence[Evaluation], path: Path, overwrite: bool = False) -> None:
    """Scores and CMC curves of every split given, and the details of the first."""
    first, history = evaluations[0], evaluations[0].embedder.run.history
    shown = list(dict.fromkeys([*first.trial.query, *first.trial.gallery]))
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string(
        files(__package__).joinpath("report.html").read_text("utf-8")
    )
    page = template.render(
        settings=vars(first.embedder.run.settings),
        source=first.store.source,
        ranks=RANKS,
        splits=[each.figures() for each in evaluations],
        cmc=charts.cmc_chart({f"split {e.trial.split}": e.score.cmc for e in evaluations}),
        curves=[charts.training_chart(history, n) for n in (_LOSSES, ["accuracy"]) if history],
        tsne=charts.tsne_chart(first.embeddings, [sample.tracklet.person for sample in shown]),
        rankings=list(_rankings(first)),
        activations=list(_activations(first)),
        **_by_camera(first),
    )
    with new_file(path, overwrite) as partial:
        partial.write_text(page, "utf-8", errors="replace")


def _tile(evaluation: Evaluation, sample: Sample) -> dict[str, Any]:
    """Of a tracklet, the busiest of a few frames: a quiet one would show nobody."""
    store, tracklet = evaluation.store, sample.tracklet
    indices = spread(tracklet.frame_count, 5) if sample.frame is None else [sample.frame]
    blank = np.zeros((2, store.height, store.width), np.uint8)
    frame = max(store.frames(tracklet.key, indices), key=np.count_nonzero, default=blank)
    return vars(tracklet) | {"image": charts.picture(render(frame))}


def _rankings(evaluation: Evaluation) -> Iterator[dict[str, Any]]:
    """Queries are evenly spread, not picked. As in scoring, ties go against the true match."""
    query, gallery = evaluation.trial.query, evaluation.trial.gallery
    people, gallery_people, cameras, gallery_cameras = labels(query, gallery)
    for row in spread(len(query), _QUERIES_SHOWN):
        right = gallery_people == people[row]
        ignored = (right & (gallery_cameras == cameras[row])) | (gallery_people == str(JUNK))
        order = np.lexsort((right, evaluation.distances[row]))
        matches = [
            _tile(evaluation, gallery[place]) | {"right": right[place]}
            for place in order[~ignored[order]][:_MATCHES_SHOWN]
        ]
        yield {"query": _tile(evaluation, query[row]), "matches": matches}


def _by_camera(evaluation: Evaluation) -> dict[str, Any]:
    query, gallery = evaluation.trial.query, evaluation.trial.gallery
    people, gallery_people, cameras, gallery_cameras = labels(query, gallery)
    rows, columns = (
        [str(camera) for camera in sorted({each.tracklet.camera for each in part}, key=id_order)]
        for part in (query, gallery)
    )
    scores = {}
    for row in rows:
        for column in columns:
            asked, listed = cameras == row, gallery_cameras == column
            with suppress(InputError), warnings.catch_warnings(action="ignore"):
                scores[row, column] = score(
                    evaluation.distances[np.ix_(asked, listed)],
                    *(people[asked], gallery_people[listed]),
                    *(cameras[asked], gallery_cameras[listed]),
                    ap=evaluation.score.ap,
                )
    return {"query_cameras": rows, "gallery_cameras": columns, "by_camera": scores}


def _activations(evaluation: Evaluation) -> Iterator[dict[str, str]]:
    embedder, query = evaluation.embedder, evaluation.trial.query
    if embedder.run.settings.modality == "rgb":
        return
    for row in spread(len(query), _MAPS_SHOWN):
        clip = embedder.clips(evaluation.store, [query[row].tracklet])[0]["img"]
        strip = activation_strip(
            embedder.model, clip.to(embedder.device), evaluation.store.channels
        )
        if strip is not None:
            yield {"key": query[row].tracklet.key, "image": charts.picture(strip)}
