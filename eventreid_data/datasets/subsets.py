"""Choosing tracklets from stores, and giving their people and cameras integer labels."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ..errors import InputError, require_choice
from ..store.reader import Store, open_store
from ..store.schema import StoredTracklet
from ..tracklets import JUNK, Id, id_order, numbered

Subset = str | Sequence[StoredTracklet]
Stores = str | Path | Store | Sequence[str | Path | Store]
"""One store, or several to be joined."""


def open_stores(stores: Stores) -> list[Store]:
    """Open them, and refuse any whose frames cannot stand in one batch."""
    given = [stores] if isinstance(stores, str | Path | Store) else stores
    opened = [open_store(each) for each in given]
    if not opened:
        raise InputError("give at least one store")
    for place, store in enumerate(opened[1:], 1):
        if store.kind.windows.voxel_bins != opened[0].kind.windows.voxel_bins:
            raise InputError(
                f"{store.path}: holds {store.kind}, and {opened[0].path} holds {opened[0].kind}; "
                "they cannot be joined"
            )
        if any(store.path.samefile(earlier.path) for earlier in opened[:place]):
            raise InputError(f"{store.path}: is named twice")
    return opened


class Selection:
    """Some tracklets of one or more stores, with labels.

    Training people become 0..N-1. Other ids stay, and text ids follow the largest number. Each
    further store's labels follow those of the stores before it, so that people are kept apart.

    Args:
        stores: The opened stores.
        subset: "train", "query", "gallery", "all", or tracklets of the one store.
        split: The split. Among several stores, one with a single split always gives that one.
        without: People of the first store to leave out. Their footage leaves the others too.
    """

    def __init__(
        self, stores: Sequence[Store], subset: Subset, split: int, without: Collection[Id] = ()
    ):
        self.tracklets: list[StoredTracklet] = []
        self.stores: list[Store] = []
        """The store of each tracklet."""
        self.pids: list[int] = []
        self.camids: list[int] = []
        footage = {each.fingerprint for each in stores[0].tracklets if each.person in without}
        for store in stores:
            if store is not stores[0]:
                without = {each.person for each in store.tracklets if each.fingerprint in footage}
            number = 0 if len(stores) > 1 and store.split_count == 1 else split
            chosen = [each for each in _chosen(store, subset, number) if each.person not in without]
            self._add(store, chosen, for_training=subset == "train")

    def _add(self, store: Store, tracklets: list[StoredTracklet], for_training: bool) -> None:
        if for_training:
            tracklets = [tracklet for tracklet in tracklets if tracklet.frame_count]
            people = sorted({tracklet.person for tracklet in tracklets}, key=id_order)
            pid = {person: label for label, person in enumerate(people)}
        else:
            pid = numbered(tracklet.person for tracklet in store.tracklets)
        camid = numbered(tracklet.camera for tracklet in store.tracklets)
        first_pid, first_camid = (max(each, default=-1) + 1 for each in (self.pids, self.camids))
        self.tracklets += tracklets
        self.stores += [store] * len(tracklets)
        labels = (pid[tracklet.person] for tracklet in tracklets)
        self.pids += [JUNK if label == JUNK else first_pid + label for label in labels]
        self.camids += [first_camid + camid[tracklet.camera] for tracklet in tracklets]


def _chosen(store: Store, subset: Subset, split: int) -> Sequence[StoredTracklet]:
    if not isinstance(subset, str):
        return subset
    require_choice("subset", subset, ("train", "query", "gallery", "all"))
    return store.tracklets if subset == "all" else getattr(store.split(split), subset)
