"""Taking away what a camera adds to every embedding, without labels.

The mean of a camera that saw many people is the look of that camera. The mean of one that saw one
or two is the look of those people, and must stay. Counting tracklets cannot tell which it is, since
one person may pass many times. So a camera loses its mean only if that makes its tracklets more
like their best matches in the other cameras.
"""

from collections.abc import Sequence

import numpy as np

from .._support.arrays import Array
from ..metrics import unit_vectors
from ..tracklets import Id

_SHARES = (0.0, 0.25, 0.5, 0.75)
_LEAST_VARIETY = 0.55
_FEWEST_TRACKLETS = 3
_MOST_PROBES = 200
_MOST_MATCHES = 4000


def without_camera_means(embeddings: Array, cameras: Sequence[Id] | Array) -> Array:
    """Move each camera's mean embedding to the mean of all cameras, as far as that helps.

    Args:
        embeddings: `(N, D)`.
        cameras: The camera of each row.

    Returns:
        `(N, D)` float32, to be compared by cosine like the embeddings themselves.
    """
    units = unit_vectors(embeddings).astype(np.float32)
    overall = units.mean(0)
    centred = units - overall
    names = np.array([str(camera) for camera in cameras])
    views = [np.flatnonzero(names == name) for name in np.unique(names)]
    views = [rows for rows in views if _FEWEST_TRACKLETS <= len(rows) < len(units)]
    # One person's passes differ far less than people do, and without their mean are only noise.
    varieties = [centred[rows].var(0, ddof=1).sum() for rows in views]
    least = _LEAST_VARIETY * max(varieties, default=0)
    views = [rows for rows, variety in zip(views, varieties, strict=True) if variety >= least]

    moved = centred.copy()
    for rows in views:
        moved[rows] -= centred[rows].mean(0)
    # Each camera is judged against the others as they stand, so the second pass has better ones.
    for rows in views * 2:
        offset = centred[rows].mean(0)
        probes = centred[_at_most(rows, _MOST_PROBES)]
        others = moved[_at_most(np.delete(np.arange(len(units)), rows), _MOST_MATCHES)]
        moved[rows] = centred[rows] - _best_share(probes, offset, others) * offset
    result: Array = moved + overall
    return result


def _best_share(probes: Array, offset: Array, others: Array) -> float:
    """All of the offset, if that is better than none. Otherwise the part that helps most."""
    other_units = unit_vectors(others)

    def agreement(share: float) -> float:
        similarities = unit_vectors(probes - share * offset) @ other_units.T
        return float(similarities.max(1).mean())

    return 1.0 if agreement(1.0) > agreement(0.0) else max(_SHARES, key=agreement)


def _at_most(rows: Array, count: int) -> Array:
    return rows[:: -(-len(rows) // count)]
