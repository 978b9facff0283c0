"""The similarity by which tracklets are linked, which makes use of all of them at once."""

import numpy as np

from .._support.arrays import Array
from ..evaluation.camera_norm import without_camera_means
from ..metrics import unit_vectors

_LONGEST = 1.5


def linking_vectors(embeddings: Array, cameras: Array) -> Array:
    """Vectors whose dot products are cosine similarities, with two corrections.

    Each camera's own look is taken away. Then a tracklet that resembles many others is shortened,
    and a distinctive one lengthened, so that one threshold suits both. The mean length stays 1.
    """
    units = unit_vectors(without_camera_means(embeddings, cameras)).astype(np.float32)
    # Summed over all others, a row's squared similarities need no matrix of every pair.
    squares = np.einsum("nd,nd->n", units @ (units.T @ units), units) - 1
    spread = np.sqrt(squares.clip(min=1e-4))
    lengths = np.sqrt(spread.mean() / spread).clip(max=_LONGEST)
    vectors: Array = units * lengths[:, None]
    return vectors
