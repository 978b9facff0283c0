"""The report's charts, as `data:` addresses."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._support.arrays import Array
from .._support.extras import import_extra

_RANKS_DRAWN = 20
_MOST_LEGEND_ENTRIES = 10
_MOST_TSNE_PEOPLE = 20
_MOST_POINTS_A_PERSON = 30


def require_charts() -> None:
    """Say now, and not after the scoring, if the charts' packages are missing."""
    for module in ("matplotlib", "sklearn"):
        import_extra(module, "report")


def cmc_chart(curves: dict[str, Array]) -> str:
    """CMC curves, by the name of each."""
    axes = _axes(xlabel="rank", ylabel="queries matched (%)")
    for name, curve in curves.items():
        percents = 100 * curve[:_RANKS_DRAWN]
        axes.plot(np.arange(1, len(percents) + 1), percents, marker=".", label=name)
    axes.set(ylim=(0, 101), xticks=[1, 5, 10, 15, 20])
    if len(curves) <= _MOST_LEGEND_ENTRIES:
        axes.legend(frameon=False, loc="lower right")
    return _drawn(axes)


def training_chart(history: Sequence[dict[str, float]], names: Sequence[str], label: str) -> str:
    """The named figures of a run's history, each at the epochs that have it."""
    axes = _axes(xlabel="epoch", ylabel=label)
    for name in names:
        rows = [row for row in history if name in row]
        epochs, values = [row["epoch"] for row in rows], [row[name] for row in rows]
        axes.plot(epochs, values, marker="." if len(rows) <= 30 else "", label=name)
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    if len(names) > 1:
        axes.legend(frameon=False)
    return _drawn(axes)


def tsne_chart(embeddings: Array, people: Sequence[object]) -> str | None:
    """The first twenty people, each in a colour. None if there is no spread to draw."""
    rows_of: dict[object, list[int]] = {}
    for row, person in enumerate(people):
        rows_of.setdefault(person, []).append(row)
    groups = [rows[:_MOST_POINTS_A_PERSON] for rows in rows_of.values()][:_MOST_TSNE_PEOPLE]
    shown = embeddings[np.concatenate(groups)]
    if len(shown) < 4 or not np.ptp(shown, axis=0).any():
        return None
    perplexity = min(30, max(2, len(shown) // 8))
    tsne = import_extra("sklearn.manifold", "report").TSNE(
        perplexity=perplexity, metric="cosine", init="random", random_state=0
    )
    points, axes = tsne.fit_transform(shown), _axes()
    colours = [colour for colour, rows in enumerate(groups) for _ in rows]
    axes.scatter(*points.T, c=colours, cmap="tab20", vmin=0, vmax=_MOST_TSNE_PEOPLE)
    axes.set_axis_off()
    return _drawn(axes)


def _axes(**labels: str) -> Any:
    figure = import_extra("matplotlib.figure", "report").Figure((4.6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(**labels)
    return axes


def _drawn(axes: Any) -> str:
    data = io.BytesIO()
    axes.figure.savefig(data, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(data.getvalue()).decode()}"
