"""Running a trained network over tracklets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader

from .._support.arrays import Array
from .._support.progress import progress_bar
from ..datasets import ClipDataset
from ..datasets.clip_frames import clip_starts, consecutive
from ..datasets.transforms import resize_counts
from ..errors import InputError
from ..events.accumulation import accumulate
from ..models.streaming import Streamer
from ..store.reader import Store, open_store
from ..store.schema import StoredTracklet
from ..training.devices import loader_workers, make_accelerator
from ..training.runs import Run, load_run

_BATCH_PIXELS = 1 << 20


class Embedder:
    """A trained run, ready to turn tracklets into vectors."""

    def __init__(
        self,
        run: str | Path | Run,
        device: str = "auto",
        module: nn.Module | None = None,
        progress: bool = False,
    ):
        self.run = load_run(run)
        self._accelerator = make_accelerator(device)
        self.device = self._accelerator.device
        self.model = self.run.model(module).to(self.device)
        self._progress = progress and self._accelerator.is_main_process

    def clips(
        self, store: Store, tracklets: Sequence[StoredTracklet], frames: Sequence[int] | None = None
    ) -> ClipDataset:
        """Every consecutive clip of these tracklets, at the run's size."""
        settings = self.run.settings
        clips = ClipDataset(
            store,
            tracklets,
            clip_len=settings.clip_len,
            sampling="all",
            frames=frames,
            modality=settings.modality,
            height=settings.height,
            width=settings.width,
        )
        if clips.channels != self.run.data.channels:
            raise InputError(
                f"{store.path}: has frames of {clips.channels} channels, and {self.run.path} "
                f"was trained on {self.run.data.channels}"
            )
        return clips

    def tracklets(
        self,
        store: str | Path | Store,
        tracklets: Sequence[StoredTracklet] | None = None,
        frames: Sequence[int] | None = None,
    ) -> Array:
        """`(N, D)`: each tracklet's mean over all its clips, or only its one of `frames`."""
        store = open_store(store)
        clips = self.clips(store, store.tracklets if tracklets is None else tracklets, frames)
        size = max(1, _BATCH_PIXELS // (clips.clip_len * clips.height * clips.width))
        batches = [
            list(range(len(clips))[first : first + size]) for first in range(0, len(clips), size)
        ]
        mine = batches[self._accelerator.process_index :: self._accelerator.num_processes]
        loader = DataLoader(
            clips, batch_sampler=mine, num_workers=loader_workers(self._accelerator, None)
        )
        # The last column counts clips. In float64 the order of the sums leaves no trace.
        dimension = self.model.classifier.in_features
        sums = torch.zeros(
            len(clips.tracklets), dimension + 1, dtype=torch.float64, device=self.device
        )
        with torch.no_grad(), progress_bar("Batches", len(mine), shown=self._progress) as advance:
            for batch in loader:
                embeddings = self.model(batch["img"].to(self.device)).embedding.double()
                counted = nn.functional.pad(embeddings, (0, 1), value=1)
                sums.index_add_(0, batch["tracklet"].to(self.device), counted)
                advance(1)
        sums = self._accelerator.reduce(sums, "sum")
        means: Array = (sums[:, :-1] / sums[:, -1:]).float().cpu().numpy()
        return means

    def frames(self, frames: Array) -> Array:
        """`(D,)` from one person's `(T, C, H, W)` frames, of any size."""
        settings, shape = self.run.settings, self.run.shape
        if frames.ndim != 4 or frames.shape[1] != shape.channels or not len(frames):
            raise InputError(f"frames must be (T, {shape.channels}, H, W), not {frames.shape}")
        embeddings = []
        for start in clip_starts(len(frames), settings.clip_len):
            clip = frames[consecutive(len(frames), settings.clip_len, start)].astype(np.float32)
            resized = resize_counts(torch.from_numpy(clip), shape.height, shape.width)
            with torch.no_grad():
                embeddings.append(self.model(resized[None].to(self.device)).embedding)
        return torch.cat(embeddings).mean(0).cpu().numpy()

    def events(self, events: Array, height: int, width: int) -> Array:
        """`(D,)` from the events in one person's box, cut into frames as in training."""
        return self.frames(accumulate(events, height, width, **self.run.data.windows))

    def streamer(self) -> Streamer:
        return Streamer(self.model, self.run.settings.clip_len)
