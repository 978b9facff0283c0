"""Whole tracklets as raw events, in the form that tonic's transforms take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from torch.utils.data import Dataset

from .._support.arrays import Events
from ..events.array import EVENT
from ..store.reader import Store, open_store
from .subsets import Selection, Subset


class EventDataset(Dataset[tuple[Any, int]]):
    """Items are `(events, pid)`, as in tonic. The store needs `--keep-events`."""

    dtype = EVENT
    ordering = EVENT.names

    def __init__(
        self,
        store: str | Path | Store,
        subset: Subset = "train",
        split: int = 0,
        *,
        transform: Callable[[Events], Any] | None = None,
    ):
        self.store = open_store(store)
        self.store.require_events()
        selection = Selection(self.store, subset, split)
        self.tracklets, self.pids, self.camids = (
            selection.tracklets,
            selection.pids,
            selection.camids,
        )
        self.transform = transform
        self.sensor_size = (self.store.width, self.store.height, 2)
        """In tonic's order: width, height, polarities."""

    def __len__(self) -> int:
        return len(self.tracklets)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        events = self.store.events(self.tracklets[index].key)
        return self.transform(events) if self.transform else events, self.pids[index]
