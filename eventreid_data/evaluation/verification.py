"""Deciding whether two tracklets show the same person, and how often that goes wrong."""

from dataclasses import dataclass

import numpy as np

from .._support.arrays import Array
from ..tracklets import JUNK

FALSE_ACCEPT_RATE = 0.01


@dataclass(frozen=True)
class Verification:
    """The errors of accepting every pair whose cosine similarity is above a threshold.

    Attributes:
        equal_error_rate: The share of wrong decisions where false accepts and false rejects are
            equally common.
        match_rate: The share of true pairs accepted at `threshold`.
        threshold: The lowest similarity above which at most 1% of strangers' pairs lie.
    """

    equal_error_rate: float
    match_rate: float
    threshold: float


def verify_pairs(
    distances: Array, people: Array, gallery_people: Array, cameras: Array, gallery_cameras: Array
) -> Verification | None:
    """Judge every pair that `score` ranks. None if there are no true pairs, or no strangers.

    Args:
        distances: `(Q, G)` cosine distances.
        people: The person of each query, as text.
        gallery_people: The person of each gallery entry, as text.
        cameras: The camera of each query.
        gallery_cameras: The camera of each gallery entry.
    """
    counted = gallery_people != str(JUNK)
    same_person = _equal(people, gallery_people)
    matches = np.sort(distances[same_person & ~_equal(cameras, gallery_cameras) & counted])
    strangers = distances[~same_person & counted]
    if not len(matches) or not len(strangers):
        return None
    strangers.sort()

    # Only pairs strictly nearer than this stranger are accepted, so ties are rejected.
    first_rejected = strangers[int(FALSE_ACCEPT_RATE * len(strangers))]
    match_rate = np.searchsorted(matches, first_rejected, "left") / len(matches)
    return Verification(
        _equal_error_rate(matches, strangers), float(match_rate), 1 - float(first_rejected)
    )


def _equal(rows: Array, columns: Array) -> Array:
    codes = np.unique(np.concatenate([rows, columns]), return_inverse=True)[1]
    equal: Array = codes[: len(rows), None] == codes[len(rows) :]
    return equal


def _equal_error_rate(matches: Array, strangers: Array) -> float:
    """Where the ROC curve crosses its diagonal. Both arrays hold sorted distances."""
    # The curve bends only just before and just after a true pair is accepted.
    bends = np.unique(matches)

    def accepted(distances: Array) -> Array:
        before, after = (
            distances.searchsorted(bends, "left"),
            distances.searchsorted(bends, "right"),
        )
        return np.r_[0, np.column_stack([before, after]).ravel() / len(distances), 1]

    false_accepts, false_rejects = accepted(strangers), 1 - accepted(matches)
    return float(np.interp(0, false_accepts - false_rejects, false_accepts))
