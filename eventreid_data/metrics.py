"""CMC and mean average precision."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._support.arrays import Array
from .errors import InputError, require_choice
from .tracklets import JUNK

AP_RULES = ("step", "trapezoid")
RANKS = (1, 5, 10, 20)
TIE_WARNING = (
    "{tied} of {queries} queries are equally far from every gallery entry, and ties count as "
    "misses. The embeddings are all alike, as when a spiking network is untrained or silent"
)


@dataclass(frozen=True)
class Score:
    """All figures are fractions, over the queries that have a match."""

    map: float
    """By the rule named in `ap`."""
    cmc: Array
    """`cmc[k]` is the share of queries matched within the first `k + 1` entries."""
    ap: str
    maps: dict[str, float]
    """By each rule."""
    queries: int
    unmatched_queries: int
    tied_queries: int

    def rank(self, k: int) -> float:
        return float(self.cmc[min(k, len(self.cmc)) - 1])


def cosine_distances(queries: ArrayLike, gallery: ArrayLike) -> Array:
    """Rounded to nine decimals, so that rounding noise cannot break a true tie."""
    units = []
    for embeddings in (np.asarray(queries, np.float64), np.asarray(gallery, np.float64)):
        units.append(embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True).clip(1e-30))
    distances: Array = units[0] @ units[1].T
    return np.subtract(1, distances, out=distances).round(9, out=distances).astype(np.float32)


def require_distinct(distances: Array) -> None:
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
    """Score a `(queries, gallery)` matrix.

    A query ignores junk (id -1) and entries that share both its person and its camera. Where a
    match ties with a stranger the stranger ranks first, so gallery order never matters.
    """
    require_choice("ap", ap, AP_RULES)
    distances = np.asarray(distances)
    ranks, tied = _match_ranks(
        distances, *_labels(distances, query_ids, gallery_ids, query_cams, gallery_cams)
    )
    found = [each for each in ranks if len(each)]
    if not found:
        raise InputError("no query has a match in another camera, so there is nothing to score")
    if tied:
        warnings.warn(TIE_WARNING.format(tied=tied, queries=len(found)), stacklevel=2)

    matches = np.array([len(each) for each in found])
    starts = np.cumsum(matches) - matches
    rank = np.concatenate(found)
    hit = np.arange(1, len(rank) + 1) - np.repeat(starts, matches)
    at_hit = hit / rank
    before_hit = np.where(rank > 1, (hit - 1) / np.maximum(rank - 1, 1), 1)
    precisions = {"step": at_hit, "trapezoid": (at_hit + before_hit) / 2}
    maps = {
        rule: float(np.mean(np.add.reduceat(each, starts) / matches))
        for rule, each in precisions.items()
    }
    cmc = np.bincount(rank[starts] - 1, minlength=distances.shape[1]).cumsum() / len(found)
    return Score(maps[ap], cmc, ap, maps, len(found), len(ranks) - len(found), tied)


def _labels(distances: Array, *given: ArrayLike) -> tuple[Array, Array, Array, Array, Array]:
    """Integer codes for ids of any kind, and which gallery entries are junk."""
    query_ids, gallery_ids, query_cams, gallery_cams = (np.asarray(each).ravel() for each in given)
    if (
        not distances.shape
        == (len(query_ids), len(gallery_ids))
        == (len(query_cams), len(gallery_cams))
    ):
        raise InputError(
            f"distances are {distances.shape}, for {len(query_ids)} query ids, {len(gallery_ids)} "
            f"gallery ids, {len(query_cams)} query cameras and {len(gallery_cams)} gallery cameras"
        )
    codes = []
    for pair in ((query_ids, gallery_ids), (query_cams, gallery_cams)):
        both = np.concatenate(pair)
        both = both.astype(str) if both.dtype == object else both
        codes += np.split(np.unique(both, return_inverse=True)[1], [len(query_ids)])
    junk = gallery_ids == (str(JUNK) if gallery_ids.dtype.kind == "U" else JUNK)
    return codes[0], codes[1], codes[2], codes[3], junk


def _match_ranks(
    distances: Array,
    people: Array,
    gallery_people: Array,
    cams: Array,
    gallery_cams: Array,
    junk: Array,
) -> tuple[list[Array], int]:
    """The 1-based ranks of each query's matches, and how many queries tie with everything.

    Only strangers nearer than a query's last match affect it, so only those are sorted.
    """
    by_person = np.argsort(gallery_people, kind="stable")
    by_person = by_person[~junk[by_person]]
    firsts, lasts = (
        np.searchsorted(gallery_people[by_person], people, side) for side in ("left", "right")
    )
    ranks, tied, real = [], 0, ~junk
    for row, first, last, cam in zip(distances, firsts, lasts, cams, strict=True):
        if len(row) and np.isnan(row.max()):
            raise InputError("the distances hold NaN")
        own = by_person[first:last]
        matches = np.sort(row[own[gallery_cams[own] != cam]])
        if not len(matches):
            ranks.append(np.empty(0, int))
            continue
        rivals = (row <= matches[-1]) & real
        rivals[own] = False
        strangers = np.sort(row.compress(rivals))
        ranks.append(np.searchsorted(strangers, matches, "right") + np.arange(1, len(matches) + 1))
        everyone = len(strangers) == len(by_person) - len(own) > 0
        tied += bool(everyone and strangers[0] == matches[0] == matches[-1])
    return ranks, tied
