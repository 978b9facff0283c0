"""Learning how alike two tracks of one person are, from people that a run was not trained on.

A network tells its own training people apart far better than it does anybody else, so a threshold
learned from them would be wrong for everyone who matters.
"""

import logging
from dataclasses import dataclass

import numpy as np

from .._support.arrays import Array
from .._support.words import counted
from ..errors import InputError
from ..evaluation.embedded import Embedded
from ..evaluation.embeddings import Embedder
from ..evaluation.unseen import validation_tracklets
from ..metrics import unit_vectors
from .gallery import Gallery
from .linking_space import linking_vectors

_MOST_TRACKLETS = 3000
_FEWEST_STRANGERS = 3
_WAY_TO_MATCHES = 2 / 3
_RIVALS_ALLOWED = 3
_PAIRS_FOR_A_QUANTILE = 10
_STRANGERS_NAMED = 0.1

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HeldOut:
    """Tracklets of known people whom the run was not trained on, and words for who they are."""

    embeddings: Array
    people: Array
    cameras: Array
    who: str

    @classmethod
    def of_gallery(cls, gallery: Embedded) -> "HeldOut":
        """The gallery's people with confirmed labels, but for those of the training."""
        rows = np.flatnonzero(gallery.held_out)
        rows = rows[np.argsort(gallery.people[rows], kind="stable")][:_MOST_TRACKLETS]
        people = gallery.people[rows]
        who = f"{counted(len(set(people)), 'person')} of the gallery"
        return cls(gallery.embeddings[rows], people, gallery.cameras[rows], who)

    @classmethod
    def of_validation(cls, embedder: Embedder, advice: str) -> "HeldOut":
        """The run's validation people. Without them, the error ends with `advice`."""
        run = embedder.run
        if not (run.data.validation_people or run.data.validation_fingerprints):
            raise _no_threshold(f"{run.path} has no validation people", advice)
        try:
            store = run.own_store()
        except InputError as error:
            cause = f"the store that holds the validation people of {run.path} is gone"
            raise _no_threshold(cause, advice) from error
        tracklets = validation_tracklets(run, store)[:_MOST_TRACKLETS]
        if not tracklets:
            raise _no_threshold(f"{store.path} no longer holds the validation people", advice)
        people = np.array([str(each.person) for each in tracklets])
        cameras = np.array([str(each.camera) for each in tracklets])
        who = counted(len(set(people)), "validation person")
        return cls(embedder.tracklets(store, tracklets), people, cameras, who)

    def true_pairs(self) -> Array:
        """Which two rows are one person: across cameras if any are, since those are harder."""
        same_person: Array = self.people[:, None] == self.people
        np.fill_diagonal(same_person, False)
        across: Array = same_person & (self.cameras[:, None] != self.cameras)
        return across if across.any() else same_person


def linking_threshold(embedder: Embedder, gallery: Embedded | None, count: int) -> float:
    """The mean similarity above which two groups among `count` tracklets are one person."""
    advice = "pass `gallery` with labelled people, or `threshold`"
    known = HeldOut.of_gallery(gallery) if gallery else HeldOut.of_validation(embedder, advice)
    is_match, is_stranger = known.true_pairs(), known.people[:, None] != known.people
    if not is_match.any() or not is_stranger.any():
        cause = f"there are {known.who}, and it takes two, with one of them seen twice"
        raise _no_threshold(cause, advice)
    vectors = linking_vectors(known.embeddings, known.cameras)
    similarities = vectors @ vectors.T
    matches, strangers = similarities[is_match], similarities[is_stranger]

    # Means hold steady even for five people, where the errors at any one threshold do not.
    threshold = strangers.mean() + _WAY_TO_MATCHES * (matches.mean() - strangers.mean())
    # In a large store, even rare lookalikes would be many. A rate that rare needs pairs to show it.
    rate = max(_RIVALS_ALLOWED / count, 2 * _PAIRS_FOR_A_QUANTILE / len(strangers))
    if rate < 1:
        threshold = max(threshold, np.quantile(strangers, 1 - rate))
    _log.info(f"The threshold is {threshold:.3f}, learned from {known.who}.")
    return float(threshold)


def naming_threshold(embedder: Embedder, embedded: Embedded, gallery: Gallery) -> float:
    """The similarity to a person of the gallery above which a track gets their name."""
    advice = "pass `threshold`, or use a gallery with confirmed labels of other people"
    known = HeldOut.of_gallery(embedded)
    if len(known.people) < _FEWEST_STRANGERS or len(gallery.names) == 1:
        known = HeldOut.of_validation(embedder, advice)

    # Each plays a stranger: how like somebody else would it be, if its own person were not there?
    similarities = gallery.similarities(known.embeddings)
    similarities[known.people[:, None] == gallery.names] = -np.inf
    lookalikes = similarities.max(1)
    lookalikes = lookalikes[np.isfinite(lookalikes)]
    if len(lookalikes) < _FEWEST_STRANGERS:
        raise _no_threshold(f"there are only {known.who}", advice)
    threshold = np.quantile(lookalikes, 1 - _STRANGERS_NAMED)

    # Where a gap parts strangers from true matches, its middle is safer than its edge.
    is_match = known.true_pairs()
    if is_match.any():
        units, has_match = unit_vectors(known.embeddings), is_match.any(1)
        own_people = unit_vectors(is_match[has_match] @ units)
        matches = np.einsum("nd,nd->n", units[has_match], own_people)
        threshold = max(threshold, (threshold + np.quantile(matches, _STRANGERS_NAMED)) / 2)
    _log.info(f"The threshold is {threshold:.3f}, learned from {known.who}.")
    return float(threshold)


def _no_threshold(cause: str, advice: str) -> InputError:
    return InputError(
        'a threshold for "same person" must come from people that the run was not trained on, '
        f"but {cause}; {advice}"
    )
