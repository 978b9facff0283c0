"""k-reciprocal re-ranking (Zhong et al., CVPR 2017), with sparse neighbour sets."""

import numpy as np
from scipy import sparse

from .._support.arrays import Array
from .._support.progress import progress_bar
from ..metrics import cosine_distances, unit_vectors

_BLOCK_ROWS = 256


def reranked_distances(
    embeddings: Array,
    queries: Array,
    k1: int = 20,
    k2: int = 6,
    original_share: float = 0.3,
    progress: bool = False,
) -> Array:
    """Distances that are small where two embeddings have the same neighbours.

    Args:
        embeddings: `(N, D)`: the queries and the gallery together.
        queries: The rows of `embeddings` that are queries.
        k1: How many neighbours of each embedding are considered.
        k2: Over how many neighbours the neighbour sets are averaged.
        original_share: The weight of the plain cosine distance in the result.
        progress: Show a progress bar.

    Returns:
        `(len(queries), N)` distances.
    """
    units, count = unit_vectors(embeddings), len(embeddings)
    nearest, farthest = _nearest(units, min(count, max(k1 + 1, k2)), progress)
    weights = _reciprocal_sets(nearest, k1)
    for row in range(count):
        span = slice(weights.indptr[row], weights.indptr[row + 1])
        closeness = np.exp((units[weights.indices[span]] @ units[row] - 1) / farthest[row])
        weights.data[span] = closeness / closeness.sum()
    weights = (_membership(nearest[:, :k2]) @ weights / min(k2, count)).tocsr()

    by_column = weights.tocsc()
    distances = cosine_distances(embeddings[queries], embeddings)
    for plain, query in zip(distances, queries, strict=True):
        own = weights[[query]]
        others = by_column[:, own.indices].tocoo()
        overlap = np.bincount(others.row, np.minimum(others.data, own.data[others.col]), count)
        jaccard = 1 - overlap / (2 - overlap)
        plain[:] = original_share * plain / farthest[query] + (1 - original_share) * jaccard
    return distances


def _nearest(units: Array, k: int, progress: bool) -> tuple[Array, Array]:
    """Each vector's `k` nearest, in order, and its distance to the farthest."""
    count = len(units)
    nearest, farthest = np.empty((count, k), int), np.empty(count)
    with progress_bar("Re-ranking", count, shown=progress) as advance:
        for first in range(0, count, _BLOCK_ROWS):
            rows = slice(first, first + _BLOCK_ROWS)
            distances = (1 - units[rows] @ units.T).astype(np.float32)
            farthest[rows] = distances.max(1).clip(1e-12)
            np.fill_diagonal(distances[:, rows], -1)  # each is its own nearest, even among equals
            chosen = np.argpartition(distances, k - 1, axis=1)[:, :k]
            order = np.lexsort((chosen, np.take_along_axis(distances, chosen, 1)))
            nearest[rows] = np.take_along_axis(chosen, order, 1)
            advance(len(distances))
    return nearest, farthest


def _membership(members: Array) -> sparse.csr_array:
    """A square matrix with ones in the columns that each row of `members` lists."""
    count, per_row = members.shape
    places = np.arange(count).repeat(per_row), members.ravel()
    return sparse.csr_array((np.ones(members.size), places), (count, count))


def _reciprocal_sets(nearest: Array, k: int) -> sparse.csr_array:
    """For each vector, the neighbours that also have it among theirs, and their close circles."""

    def mutual(size: int) -> sparse.csr_array:
        neighbours = _membership(nearest[:, : size + 1])
        return neighbours * neighbours.T

    wide, close = mutual(k), mutual(round(k / 2))
    # A neighbour brings its own close set along if over two thirds of that set is shared.
    shared = ((wide @ close.T) * wide).tocoo()
    shared.data = (shared.data > 2 / 3 * close.sum(1)[shared.col]).astype(float)
    sets = (wide + shared @ close).tocsr()
    sets.eliminate_zeros()
    return sets
