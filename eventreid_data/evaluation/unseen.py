"""What a run has met before: the people that it must not be scored on, and its kind of frames."""

import logging
from collections.abc import Iterable

from ..errors import InputError
from ..store.reader import Store
from ..store.schema import StoredTracklet
from ..tracklets import JUNK, Id
from ..training.runs import Run

_log = logging.getLogger(__name__)


def trained_people(run: Run, store: Store) -> set[Id]:
    """The store's people of whom the run was trained on any footage, whatever their names."""
    return {each.person for each in store.tracklets if run.has_seen(each)} - {JUNK}


def validation_tracklets(run: Run, store: Store) -> list[StoredTracklet]:
    """The store's tracklets of the people that the run held out of its training."""
    footage = set(run.data.validation_fingerprints)
    if footage:
        return [each for each in store.tracklets if each.fingerprint in footage]
    # Release 0.1.0 recorded only their names, which hold in a store of the same footage.
    names = set(run.data.validation_people)
    if not names or not trained_people(run, store):
        return []
    return [each for each in store.tracklets if each.person in names]


def require_unseen(
    run: Run, store: Store, tracklets: Iterable[StoredTracklet], other_people: bool
) -> None:
    """Refuse people that the run was trained on, known by their footage or else by their name."""
    people = list(dict.fromkeys(each.person for each in tracklets))
    trained = trained_people(run, store)
    for person in people:
        if person in trained:
            raise InputError(
                f"{store.path}: test person {person} is one that {run.path} was trained on; use a "
                "split that keeps them out of the test"
            )
    for person in people:
        if not other_people and run.knows_name(store, person):
            raise InputError(
                f"{store.path}: test person {person} has the name of one that {run.path} was "
                "trained on; if the stores hold different people, pass `other_people=True`"
            )


def require_not_validated(run: Run, store: Store, tracklets: Iterable[StoredTracklet]) -> None:
    """Refuse test people who were the run's validation people, and so may have chosen its epoch."""
    validated = {each.person for each in validation_tracklets(run, store)}
    for tracklet in tracklets:
        if tracklet.person in validated:
            raise InputError(
                f"{store.path}: test person {tracklet.person} is a validation person of "
                f"{run.path}; use a split that keeps them out of the test"
            )


def frame_differences(run: Run, store: Store) -> list[str]:
    """How the store's frames differ from those that the run was trained on, in plain words."""
    return store.kind.differences(run.data.kind)


def note_other_frames(run: Run, store: Store) -> None:
    """Tell the user if the store's frames are not of the kind that the run was trained on."""
    if differences := frame_differences(run, store):
        _log.warning(f"{store.path} differs from the training data: {'; '.join(differences)}.")
