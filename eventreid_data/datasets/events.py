"""Whole tracklets as raw events, in the form that tonic's transforms take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from torch.utils.data import Dataset

from .._support.arrays import Events
from ..store.reader import Store, open_store
from .subsets import Selection, Subset


class EventDataset(Dataset[tuple[Any, int]]):
    """Items are `(events, pid)`, as in tonic.

    Args:
        store: A store that was made with `keep_events=True`.
        subset: "train", "query", "gallery", "all", or a list of the store's tracklets.
        split: The store's split.
        transform: Is called on each tracklet's events. It may be one of tonic's.
    """

    dtype = np.dtype([("x", np.int16), ("y", np.int16), ("t", np.int64), ("p", np.int8)])
    """Polarity is 0 or 1 in a signed integer, since tonic's voxel grids write -1 into it."""
    ordering = dtype.names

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
        selection = Selection([self.store], subset, split)
        self.tracklets = selection.tracklets
        self.pids, self.camids = selection.pids, selection.camids
        self.transform = transform
        self.sensor_size = (self.store.width, self.store.height, 2)
        """In tonic's order: width, height, polarities."""

    def __len__(self) -> int:
        return len(self.tracklets)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        events = self.store.events(self.tracklets[index].key).view(self.dtype)
        return self.transform(events) if self.transform else events, self.pids[index]
