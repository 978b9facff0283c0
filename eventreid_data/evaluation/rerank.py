"""k-reciprocal re-ranking (Zhong et al., CVPR 2017), with sparse neighbour sets."""

import numpy as np
from scipy import sparse

from .._support.arrays import Array
from ..metrics import cosine_distances

_BLOCK_ROWS = 512


def reranked_distances(
    embeddings: Array, queries: Array, k1: int = 20, k2: int = 6, original_share: float = 0.3
) -> Array:
    """From the rows of `embeddings` at `queries` to all of its rows."""
    count = len(embeddings)
    nearest, farthest = np.empty((count, min(count, max(k1 + 1, k2))), int), np.empty(count)
    for first in range(0, count, _BLOCK_ROWS):
        rows = slice(first, first + _BLOCK_ROWS)
        distances = cosine_distances(embeddings[rows], embeddings)
        farthest[rows] = distances.max(1).clip(1e-12)
        np.fill_diagonal(distances[:, rows], -1)  # each is its own nearest, even among equals
        nearest[rows] = np.argsort(distances, axis=1, kind="stable")[:, : nearest.shape[1]]

    def neighbours(k: int) -> sparse.csr_array:
        columns = nearest[:, :k]
        places = np.arange(count).repeat(columns.shape[1]), columns.ravel()
        return sparse.csr_array((np.ones(columns.size), places), (count, count))

    wide, close = (neighbours(k + 1) * neighbours(k + 1).T for k in (k1, round(k1 / 2)))
    # A neighbour brings its own close set along if over two thirds of that set is shared.
    shared = ((wide @ close.T) * wide).tocoo()
    shared.data = (shared.data > 2 / 3 * close.sum(1)[shared.col]).astype(float)
    weights = (wide + shared @ close).tocsr()
    weights.eliminate_zeros()
    for row in range(count):
        span = slice(*weights.indptr[row : row + 2])
        near = cosine_distances(embeddings[[row]], embeddings[weights.indices[span]])[0]
        weights.data[span] = np.exp(-near / farthest[row]) / np.exp(-near / farthest[row]).sum()
    weights = (neighbours(k2) @ weights / min(k2, count)).tocsr()

    by_column = weights.tocsc()
    result = original_share * cosine_distances(embeddings[queries], embeddings)
    for row, query in zip(result, queries, strict=True):
        own = weights[[query]]
        others = by_column[:, own.indices].tocoo()
        overlap = np.bincount(others.row, np.minimum(others.data, own.data[others.col]), count)
        row[:] = row / farthest[query] + (1 - original_share) * (1 - overlap / (2 - overlap))
    return result
