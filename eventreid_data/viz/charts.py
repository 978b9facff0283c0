"""The report's pictures, as `data:` addresses."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import PIL.Image

from .._support.arrays import Array, Image
from .._support.extras import import_extra

_MOST_TSNE_PEOPLE = 20
_MOST_TSNE_POINTS = 2000


def picture(image: Image) -> str:
    data = io.BytesIO()
    PIL.Image.fromarray(image).save(data, "PNG")
    return f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"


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


def cmc_chart(curves: dict[str, Array]) -> str:
    axes = _axes(xlabel="rank", ylabel="queries matched (%)")
    for name, curve in curves.items():
        axes.plot(np.arange(len(curve[:20])) + 1, 100 * curve[:20], marker=".", label=name)
    axes.set(ylim=(0, 101), xticks=[1, 5, 10, 15, 20])
    axes.legend(frameon=False, loc="lower right")
    return _drawn(axes)


def training_chart(history: Sequence[dict[str, float]], names: Sequence[str]) -> str:
    axes = _axes(xlabel="epoch")
    for name in (name for name in names if name in history[0]):
        axes.plot(*np.array([(each["epoch"], each[name]) for each in history]).T, label=name)
    axes.legend(frameon=False)
    return _drawn(axes)


def tsne_chart(embeddings: Array, people: Sequence[object]) -> str | None:
    """The first twenty people, each in a colour. Nothing if there is no spread to draw."""
    names = list(dict.fromkeys(people))[:_MOST_TSNE_PEOPLE]
    places = [place for place, person in enumerate(people) if person in names][:_MOST_TSNE_POINTS]
    if len(places) < 4 or not np.ptp(embeddings[places], axis=0).any():
        return None
    perplexity = min(30, max(2, len(places) // 8))
    tsne = import_extra("sklearn.manifold", "report").TSNE(
        perplexity=perplexity, metric="cosine", init="random", random_state=0
    )
    points, axes = tsne.fit_transform(embeddings[places]), _axes()
    colours = [names.index(people[place]) for place in places]
    axes.scatter(*points.T, c=colours, cmap="tab20", vmin=0, vmax=_MOST_TSNE_PEOPLE)
    axes.set_axis_off()
    return _drawn(axes)
