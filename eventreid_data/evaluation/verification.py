"""Deciding whether two tracklets show the same person, and how often that goes wrong."""

from dataclasses import dataclass

import numpy as np

from .._support.arrays import Array
from ..metrics import integer_codes
from ..tracklets import JUNK

FALSE_ACCEPT_RATE = 0.01
_BLOCK_ROWS = 256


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
    person, gallery_person = integer_codes(people, gallery_people)
    camera, gallery_camera = integer_codes(cameras, gallery_cameras)
    counted = gallery_people != str(JUNK)
    blocks = [slice(first, first + _BLOCK_ROWS) for first in range(0, len(person), _BLOCK_ROWS)]

    def matches_in(rows: slice) -> Array:
        same_person = person[rows, None] == gallery_person
        return np.extract(
            same_person & (camera[rows, None] != gallery_camera) & counted, distances[rows]
        )

    matches = np.sort(np.concatenate([matches_in(rows) for rows in blocks]))
    # The ROC curve bends only just before and just after a true pair is accepted.
    bends = np.unique(matches)

    # Strangers' pairs are too many to copy, so only their counts and the nearest are kept.
    strangers, strangers_accepted = 0, np.zeros(2 * len(bends))
    nearest, kept = matches[:0], int(FALSE_ACCEPT_RATE * distances.size) + 1
    for rows in blocks:
        block = np.sort(distances[rows][(person[rows, None] != gallery_person) & counted])
        strangers += len(block)
        strangers_accepted += _accepted(block, bends)
        nearest = np.sort(np.concatenate([nearest, block[:kept]]))[:kept]
    if not len(matches) or not strangers:
        return None

    false_accepts = np.r_[0, strangers_accepted / strangers, 1]
    false_rejects = 1 - np.r_[0, _accepted(matches, bends) / len(matches), 1]
    equal_error_rate = np.interp(0, false_accepts - false_rejects, false_accepts)
    # Only pairs strictly nearer than this stranger are accepted, so ties are rejected.
    first_rejected = nearest[int(FALSE_ACCEPT_RATE * strangers)]
    match_rate = matches.searchsorted(first_rejected, "left") / len(matches)
    return Verification(float(equal_error_rate), float(match_rate), 1 - float(first_rejected))


def _accepted(distances: Array, bends: Array) -> Array:
    """How many of the sorted distances lie below each bend, and how many up to it, in turn."""
    counts = distances.searchsorted(bends, "left"), distances.searchsorted(bends, "right")
    return np.column_stack(counts).ravel()
