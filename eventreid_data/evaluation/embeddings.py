"""Turning people into vectors with a trained run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from .._support.arrays import Array
from .._support.resizing import resize_input
from ..datasets.clip_frames import clip_starts, consecutive
from ..datasets.clips import ChosenFrames, ClipDataset
from ..errors import InputError
from ..events.accumulation import accumulate
from ..models.own import OwnModel
from ..models.streaming import Streamer
from ..store.reader import Store, open_store
from ..store.schema import StoredTracklet
from ..training.devices import (
    has_bf16,
    join_ranks,
    mixed_precision,
    resolved_precision,
    tuned_for_speed,
)
from ..training.embedding import embed_tracklets
from ..training.runs import Run, load_run

_CLIPS_AT_ONCE = 16


class Embedder:
    """A trained run, ready to turn tracklets into vectors. Compare those by cosine distance.

    Args:
        run: A run's folder or checkpoint, or a `Run`.
        device: "auto", "cpu", "cuda" or "mps".
        module: For a run of your own network, that network again: a module or "FILE.py:NAME".
        progress: Show a progress bar.
        precision: "no" for float32, "bf16" or "fp16". With "auto", a GPU uses the precision that
            the run was trained in, and the CPU float32, which gives the same vectors everywhere.

    Example:
        >>> embedder = Embedder("run")
        >>> vectors = embedder.tracklets("store")
    """

    def __init__(
        self,
        run: str | Path | Run,
        device: str = "auto",
        module: OwnModel | None = None,
        progress: bool = False,
        precision: str = "auto",
    ):
        self.run = load_run(run)
        self._ranks = join_ranks(device)
        self.device: torch.device = self._ranks.device
        if precision == "auto":
            is_modern_gpu = self.device.type == "cuda" and has_bf16(self.device)
            precision = self.run.settings.precision if is_modern_gpu else "no"
        self.precision = resolved_precision(precision, self.device)
        with torch.random.fork_rng(devices=[]):  # building draws weights, which are then replaced
            self.model = self.run.model(module).to(self.device)
        self._progress = progress and self._ranks.is_main_process
        self._has_colours = self.run.settings.modality != "event"

    def __repr__(self) -> str:
        return f"<Embedder of {self.run.path} on {self.device}>"

    def clips(
        self, store: Store, tracklets: Sequence[StoredTracklet], frames: ChosenFrames | None = None
    ) -> ClipDataset:
        """Every consecutive clip of these tracklets, at the run's size. See `tracklets`."""
        settings, trained_on = self.run.settings, self.run.data.kind
        if store.kind.windows.voxel_bins != trained_on.windows.voxel_bins:
            raise InputError(
                f"{store.path}: holds {store.kind}, and {self.run.path} was trained on {trained_on}"
            )
        return ClipDataset(
            store,
            tracklets,
            clip_len=settings.clip_len,
            sampling="all",
            frames=frames,
            modality=settings.modality,
            height=settings.height,
            width=settings.width,
        )

    def tracklets(
        self,
        store: str | Path | Store,
        tracklets: Sequence[StoredTracklet] | None = None,
        frames: ChosenFrames | None = None,
    ) -> Array:
        """`(N, D)`: each tracklet's mean embedding over all its consecutive clips.

        Args:
            store: The store.
            tracklets: Some of its tracklets. By default, all of them.
            frames: For each tracklet, the one frame or the list of frames to use in place of all.
        """
        store = open_store(store)
        clips = self.clips(store, store.tracklets if tracklets is None else tracklets, frames)
        with tuned_for_speed(self.device, autotune=False):
            return embed_tracklets(self.model, clips, self._ranks, self.precision, self._progress)

    @torch.no_grad()
    def batch(self, clips: Array | Tensor) -> Array:
        """`(B, D)` from `(B, T, C, H, W)` clips of counts, of any height and width."""
        channels = self.run.data.channels
        if clips.ndim != 5 or clips.shape[2] != channels:
            raise InputError(f"clips must be (B, T, {channels}, H, W), not {tuple(clips.shape)}")
        if not isinstance(clips, Tensor):
            clips = torch.from_numpy(clips.astype(np.float32))
        resized = resize_input(clips.to(self.device), self.model.size, self._has_colours)
        with mixed_precision(self.precision, self.device):
            return np.asarray(self.model(resized).embedding.cpu())

    def frames(self, frames: Array) -> Array:
        """`(D,)` from one person's `(T, C, H, W)` frames, of any length and size."""
        length, channels = self.run.settings.clip_len, self.run.data.channels
        if frames.ndim != 4 or frames.shape[1] != channels or not len(frames):
            raise InputError(f"frames must be (T, {channels}, H, W), not {frames.shape}")
        steps = [consecutive(len(frames), length, at) for at in clip_starts(len(frames), length)]
        embeddings = [
            self.batch(frames[np.array(steps[first : first + _CLIPS_AT_ONCE])])
            for first in range(0, len(steps), _CLIPS_AT_ONCE)
        ]
        return np.asarray(np.concatenate(embeddings).mean(0))

    def events(self, events: Array, height: int, width: int) -> Array:
        """`(D,)` from the events in one person's box, cut into frames as in training.

        Args:
            events: A structured array of `x`, `y`, `t` and `p`, counted from the box's corner.
            height: The box's height.
            width: The box's width.
        """
        return self.frames(accumulate(events, height, width, **self.run.data.windows))

    def streamer(self) -> Streamer:
        """For a spiking run: takes one frame at a time, and gives the embedding so far."""
        return Streamer(self.model, self.run.settings.clip_len, self._has_colours)
