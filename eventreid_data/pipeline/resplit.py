"""The splits of a store whose tracklets have new people. Nobody is ever on both sides of one."""

import logging
from collections.abc import Sequence

from .._support.words import counted
from ..sources.splits import own_splits
from ..store.reader import Store
from ..store.schema import StoredTracklet
from ..tracklets import JUNK, Id, Split, Tracklet

_log = logging.getLogger(__name__)


def new_splits(
    store: Store, labelled: Sequence[Tracklet], test_people: Sequence[Id]
) -> list[Split[str]]:
    """Seeded halves are drawn again from the new names. Splits that someone chose are followed.

    Args:
        store: The store as it was.
        labelled: The tracklets of the new store whose person is known.
        test_people: If there are any, make one split that tests on them instead.
    """
    old = [store.split(number) for number in range(store.split_count)]
    if test_people or _are_seeded(store):
        query_camera = _query_camera(old[0]) if old else None
        return own_splits(labelled, test_people, query_camera) if labelled or test_people else []
    followed = [_followed(split, store, labelled) for split in old]
    was_tested = {each.key for each in (*old[0].query, *old[0].gallery)}
    if moved := len(was_tested.intersection(followed[0].train)):
        _log.info(
            f"{counted(moved, 'test tracklet')} of split 0 now show someone who is trained on, "
            "and moved to the training part."
        )
    return followed


def _are_seeded(store: Store) -> bool:
    """Whether its splits, if it has any, follow from people's names alone."""
    planned = [each for shard in store.manifest.shards for each in shard if store.is_labelled(each)]
    seeded = [set(split.train) for split in own_splits(planned)] if planned else []
    return [set(split.train) for split in store.manifest.splits] in ([], seeded)


def _query_camera(split: Split[StoredTracklet]) -> Id | None:
    """The one camera that gives the queries and none of the gallery, if there is such."""
    cameras = {each.camera for each in split.query}
    apart = cameras.isdisjoint(each.camera for each in split.gallery)
    return cameras.pop() if len(cameras) == 1 and apart else None


def _followed(old: Split[StoredTracklet], store: Store, labelled: Sequence[Tracklet]) -> Split[str]:
    """Tracklets keep their parts, but whoever was trained on under any name is never tested."""
    now = {each.key: each for each in labelled}
    train, query, gallery = (
        [each.key for each in part if each.key in now]
        for part in (old.train, old.query, old.gallery)
    )
    trained = {now[key].person for key in train} - {JUNK}
    tested = {now[key].person for key in (*query, *gallery)} - trained - {JUNK}
    changed = {
        each.key
        for each in labelled
        if each.person != store.tracklet(each.key).person or not store.is_labelled(each)
    }

    were_tested = dict.fromkeys([*query, *gallery])
    train = [key for key in train if now[key].person != JUNK or key not in changed]
    train += [key for key in were_tested if now[key].person in trained]
    query = [key for key in query if now[key].person in tested]
    gallery = [key for key in gallery if now[key].person not in trained]

    # A tracklet that was in no part joins its person's side once it has a new label.
    joining = changed - set(train) - set(were_tested)
    query_camera, all_are_queries = _query_camera(old), old.query == old.gallery
    for each in labelled:
        if each.key not in joining or each.person == JUNK:
            continue
        if each.person not in tested:
            train.append(each.key)
            continue
        if all_are_queries or each.camera == query_camera:
            query.append(each.key)
        if each.camera != query_camera:
            gallery.append(each.key)

    untouched = not changed and len(labelled) == len(store.tracklets)
    return Split(train, query, gallery, old.official and untouched)
