"""Embedding people while they are still in view, in memory that does not grow with time."""

from collections.abc import Iterable

import numpy as np

from .._support.arrays import Array, Events
from ..errors import InputError
from ..evaluation.embeddings import Embedder
from ..events.accumulation import Framer
from ..events.windows import Windows
from ..training.runs import Run


def live_windows(run: Run) -> Windows:
    """How to cut a stream into frames like those that the run was trained on."""
    kind = run.data.kind
    if run.settings.modality != "event":
        raise InputError(f"{run.path}: needs RGB pictures, which a stream of events does not have")
    if kind.windows.bins:
        raise InputError(
            f"{run.path}: cuts each whole tracklet into {kind.windows.bins} frames, which a stream "
            "does not allow; crop the recording into a store, and identify that"
        )
    return Windows(**run.data.windows)


class LiveTrack:
    """One person in view. It keeps their last clip's frames, and the sum of their embeddings."""

    def __init__(self, size: tuple[int, int], windows: Windows, clip_len: int, start_us: int):
        self.start_us = self.end_us = start_us
        self.total: Array | None = None
        self._size, self._windows, self._clip_len = size, windows, clip_len
        self._framer = Framer(*size, windows, start_us)
        self._recent: list[Array] = []
        self._unused = 0
        self._ready: list[Array] = []

    def push(self, events: Events, start_us: int, end_us: int) -> None:
        """Take the events in the person's box between two times."""
        if start_us > self.end_us:  # they were out of sight, and that time gets no frames
            self._take(self._framer.finish())
            self._framer = Framer(*self._size, self._windows, start_us)
        self._take(self._framer.push(events, end_us))
        self.end_us = end_us

    def finish(self) -> None:
        """As in a stored tracklet, the last clip overlaps the one before or starts over."""
        self._take(self._framer.finish())
        if self._unused:
            steps = np.arange(self._clip_len) % len(self._recent)
            self._ready.append(np.stack(self._recent)[steps])

    def take_clips(self) -> list[Array]:
        """The clips that have been completed since the last call."""
        clips, self._ready = self._ready, []
        return clips

    def _take(self, blocks: Iterable[tuple[Array, Array]]) -> None:
        for frames, _ in blocks:
            for frame in frames:
                self._recent = [*self._recent, frame][-self._clip_len :]
                self._unused = (self._unused + 1) % self._clip_len
                if not self._unused:
                    self._ready.append(np.stack(self._recent))


def embed_new_clips(embedder: Embedder, tracks: Iterable[LiveTrack]) -> None:
    """Add each track's completed clips to its total. All go through the network together."""
    # The network gives a vector for an empty clip too, but it is nobody's.
    waiting = [(track, clip) for track in tracks for clip in track.take_clips() if clip.any()]
    if not waiting:
        return
    embeddings = embedder.batch(np.stack([clip for _, clip in waiting], dtype=np.float32))
    for (track, _), embedding in zip(waiting, embeddings.astype(np.float64), strict=True):
        track.total = embedding if track.total is None else track.total + embedding
