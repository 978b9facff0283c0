"""Choosing a store's tracklets, and giving their people and cameras integer labels."""

from collections.abc import Collection, Sequence

from ..errors import require_choice
from ..store.reader import Store
from ..store.schema import StoredTracklet
from ..tracklets import Id, id_order, numbered

Subset = str | Sequence[StoredTracklet]


class Selection:
    """Training people become 0..N-1. Other ids stay, and text ids follow the largest number."""

    def __init__(self, store: Store, subset: Subset, split: int, without: Collection[Id] = ()):
        if not isinstance(subset, str):
            self.tracklets = list(subset)
        else:
            require_choice("subset", subset, ("train", "query", "gallery", "all"))
            self.tracklets = (
                store.tracklets if subset == "all" else getattr(store.split(split), subset)
            )
        self.tracklets = [each for each in self.tracklets if each.person not in without]
        if subset == "train":
            self.tracklets = [tracklet for tracklet in self.tracklets if tracklet.frame_count]
            people = sorted({tracklet.person for tracklet in self.tracklets}, key=id_order)
            pid = {person: label for label, person in enumerate(people)}
        else:
            pid = numbered(tracklet.person for tracklet in store.tracklets)
        camid = numbered(tracklet.camera for tracklet in store.tracklets)
        self.pids = [pid[tracklet.person] for tracklet in self.tracklets]
        self.camids = [camid[tracklet.camera] for tracklet in self.tracklets]
