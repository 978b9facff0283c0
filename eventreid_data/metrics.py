"""Cosine distances, and the two scores of a ranking: CMC and mean average precision."""

import warnings
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ._support.arrays import Array
from .errors import InputError, require_choice, require_range
from .tracklets import JUNK

AP_RULES = ("step", "trapezoid")
RANKS = (1, 5, 10, 20)
TIE_WARNING = (
    "{tied} of {queries} queries are equally far from every gallery entry, and ties count as "
    "misses. The embeddings are all alike, as when a spiking network is untrained or silent"
)
_BLOCK_ROWS = 256


@dataclass(frozen=True)
class Score:
    """How well a gallery was ranked. Scores are fractions, over the queries that have a match.

    Attributes:
        map: The mean average precision, by the rule named in `ap`.
        cmc: `cmc[k]` is the share of queries matched within the first `k + 1` entries.
        ap: The rule for average precision, "step" or "trapezoid".
        maps: The mean average precision by each rule.
        queries: How many queries were scored.
        unmatched_queries: How many were left out because the gallery holds no match for them.
        tied_queries: How many are equally far from the whole gallery.
        query_aps: The average precision of each query, or NaN where it has no match.
    """

    map: float
    cmc: Array = field(repr=False)
    ap: str
    maps: dict[str, float]
    queries: int
    unmatched_queries: int
    tied_queries: int
    query_aps: Array = field(repr=False)

    def rank(self, k: int) -> float:
        """Rank-k: the share of queries that have a match among their `k` nearest entries."""
        require_range("k", k, 1)
        return float(self.cmc[min(k, len(self.cmc)) - 1])


def unit_vectors(embeddings: ArrayLike) -> Array:
    """`(N, D)` embeddings scaled to length 1, in float64. A vector of zeros stays as it is."""
    vectors = np.asarray(embeddings, np.float64)
    units: Array = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)
    return units


def cosine_distances(queries: ArrayLike, gallery: ArrayLike) -> Array:
    """One minus the cosine similarity of every query to every gallery entry.

    Args:
        queries: `(Q, D)` embeddings, as an array or a tensor on the CPU.
        gallery: `(G, D)` embeddings.

    Returns:
        `(Q, G)` float32 distances between 0 and 2.
    """
    query_units, gallery_units = unit_vectors(queries), unit_vectors(gallery)
    distances = np.empty((len(query_units), len(gallery_units)), np.float32)
    for first in range(0, len(distances), _BLOCK_ROWS):
        rows = slice(first, first + _BLOCK_ROWS)
        # Rounded to nine decimals, so that rounding noise cannot break a true tie.
        distances[rows] = (1 - query_units[rows] @ gallery_units.T).round(9)
    return distances


def require_distinct(distances: Array) -> None:
    """Refuse distances that are all the same, since they rank nothing."""
    if distances.shape[1] > 2 and not np.ptp(distances):
        raise InputError(
            "all embeddings are equal, as when a spiking network is untrained or silent"
        )


def score(
    distances: ArrayLike,
    query_ids: ArrayLike,
    gallery_ids: ArrayLike,
    query_cams: ArrayLike,
    gallery_cams: ArrayLike,
    ap: str = "step",
) -> Score:
    """Score how a matrix of distances ranks the gallery for each query.

    A query ignores junk (id -1), and entries that share both its person and its camera. Where a
    match ties with a stranger, the stranger ranks first, so the gallery's order never matters.

    Args:
        distances: `(Q, G)`, where smaller means more alike.
        query_ids: The person of each query, as numbers or text.
        gallery_ids: The person of each gallery entry.
        query_cams: The camera of each query.
        gallery_cams: The camera of each gallery entry.
        ap: "step" averages the precision at each match, as Python toolkits do. "trapezoid"
            averages it with the precision just before, as the MATLAB code of MARS does.

    Example:
        >>> score([[0.1, 0.2, 0.3]], [7], [8, 7, 9], [1], [2, 2, 2]).map
        0.5
    """
    require_choice("ap", ap, AP_RULES)
    distances = np.asarray(distances)
    labels = _Labels.encode(distances.shape, query_ids, gallery_ids, query_cams, gallery_cams)
    ranks, tied = _match_ranks(distances, labels)
    has_match = np.array([len(each) > 0 for each in ranks], bool)
    found = [each for each in ranks if len(each)]
    if not found:
        raise InputError("no query has a match in another camera, so there is nothing to score")
    if tied:
        warnings.warn(TIE_WARNING.format(tied=tied, queries=len(found)), stacklevel=2)

    precisions = _average_precisions(found)
    maps = {rule: float(each.mean()) for rule, each in precisions.items()}
    query_aps = np.full(len(ranks), np.nan)
    query_aps[has_match] = precisions[ap]
    first_places = [each[0] - 1 for each in found]
    cmc = np.bincount(first_places, minlength=distances.shape[1]).cumsum() / len(found)
    return Score(maps[ap], cmc, ap, maps, len(found), len(ranks) - len(found), tied, query_aps)


def _average_precisions(ranks: list[Array]) -> dict[str, Array]:
    """By each rule, the average precision of queries whose matches have these ranks."""
    match_counts = np.array([len(each) for each in ranks])
    starts = np.cumsum(match_counts) - match_counts
    # All queries in one row: the `hit`-th match of its query stands at `rank`.
    rank = np.concatenate(ranks)
    hit = np.arange(1, len(rank) + 1) - np.repeat(starts, match_counts)
    at_hit = hit / rank
    before_hit = np.where(rank > 1, (hit - 1) / np.maximum(rank - 1, 1), 1)
    return {
        "step": np.add.reduceat(at_hit, starts) / match_counts,
        "trapezoid": np.add.reduceat((at_hit + before_hit) / 2, starts) / match_counts,
    }


@dataclass(frozen=True)
class _Labels:
    """People and cameras as integer codes, and which gallery entries are junk."""

    query_people: Array
    gallery_people: Array
    query_cameras: Array
    gallery_cameras: Array
    junk: Array

    @classmethod
    def encode(cls, shape: tuple[int, ...], *given: ArrayLike) -> "_Labels":
        query_ids, gallery_ids, query_cams, gallery_cams = (np.ravel(each) for each in given)
        if not shape == (len(query_ids), len(gallery_ids)) == (len(query_cams), len(gallery_cams)):
            raise InputError(
                f"distances are {shape}, for {len(query_ids)} query ids, "
                f"{len(gallery_ids)} gallery ids, {len(query_cams)} query cameras and "
                f"{len(gallery_cams)} gallery cameras"
            )
        junk = gallery_ids == (str(JUNK) if gallery_ids.dtype.kind == "U" else JUNK)
        return cls(
            *integer_codes(query_ids, gallery_ids), *integer_codes(query_cams, gallery_cams), junk
        )


def integer_codes(of_queries: Array, of_gallery: Array) -> tuple[Array, Array]:
    """Integers that are equal wherever the names are, and far quicker to compare."""
    names = np.concatenate([of_queries, of_gallery])
    if names.dtype == object:
        names = names.astype(str)
    codes = np.unique(names, return_inverse=True)[1]
    return codes[: len(of_queries)], codes[len(of_queries) :]


def _match_ranks(distances: Array, labels: _Labels) -> tuple[list[Array], int]:
    """The ranks of each query's matches, from 1, and how many queries tie with everything.

    Only strangers nearer than a query's last match affect it, so only those are sorted.
    """
    counted = ~labels.junk
    by_person = np.argsort(labels.gallery_people, kind="stable")
    by_person = by_person[counted[by_person]]
    sorted_people = labels.gallery_people[by_person]
    firsts = np.searchsorted(sorted_people, labels.query_people, "left")
    lasts = np.searchsorted(sorted_people, labels.query_people, "right")

    ranks, tied = [], 0
    for row, first, last, camera in zip(
        distances, firsts, lasts, labels.query_cameras, strict=True
    ):
        if len(row) and np.isnan(row.max()):
            raise InputError("the distances hold NaN")
        same_person = by_person[first:last]
        matches = np.sort(row[same_person[labels.gallery_cameras[same_person] != camera]])
        if not len(matches):
            ranks.append(np.empty(0, int))
            continue
        is_rival = (row <= matches[-1]) & counted
        is_rival[same_person] = False
        rivals = np.sort(row.compress(is_rival))
        rivals_ahead = np.searchsorted(rivals, matches, "right")
        ranks.append(rivals_ahead + np.arange(1, len(matches) + 1))
        all_are_rivals = 0 < len(rivals) == len(by_person) - len(same_person)
        tied += bool(all_are_rivals and rivals[0] == matches[0] == matches[-1])
    return ranks, tied
