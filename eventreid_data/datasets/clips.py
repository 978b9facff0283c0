"""Clips of event frames."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import ClassVar, TypedDict

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from .._support.seeds import derive_seed
from ..errors import InputError, require_choice, require_range
from ..store.reader import Store, open_store
from ..tracklets import Id
from . import clip_frames as choose
from .subsets import Selection, Subset
from .transforms import Transform, resize_counts

MODALITIES = ("event", "rgb", "both")


class Clip(TypedDict):
    img: Tensor
    """`(T, C, H, W)` float32: event counts, then red, green and blue in 0..1."""
    pid: int
    camid: int
    key: str
    tracklet: int
    """The position of the clip's tracklet in `dataset.tracklets`."""


class ClipDataset(Dataset[Clip]):
    """One clip per tracklet, or with `sampling="all"` every consecutive clip of each.

    Sampling defaults to `"random"` for training and `"even"` otherwise. Random choices depend on
    the seed, the epoch and the index, never on workers. `IdentitySampler` varies them by itself;
    with any other sampler call `set_epoch` before each epoch.

    With `frames`, each tracklet's clip is its one frame of those, repeated.
    """

    source: ClassVar[str | None] = None
    """The named classes insist on a store made from their dataset."""

    def __init__(
        self,
        store: str | Path | Store,
        subset: Subset = "train",
        split: int = 0,
        clip_len: int = 8,
        *,
        sampling: str | None = None,
        frames: Sequence[int] | None = None,
        modality: str = "event",
        transform: Transform | None = None,
        height: int | None = None,
        width: int | None = None,
        seed: int = 0,
        without_people: Collection[Id] = (),
    ):
        self.store = open_store(store)
        if self.source not in (None, self.store.source):
            raise InputError(f"{self.store.path}: holds {self.store.source}, not {self.source}")
        self.sampling = sampling or ("random" if subset == "train" else "even")
        require_choice("sampling", self.sampling, choose.SAMPLINGS)
        require_choice("modality", modality, MODALITIES)
        require_range("clip_len", clip_len, 1)
        if modality != "event":
            self.store.require_rgb()
        self.clip_len, self.modality = clip_len, modality
        self.transform, self.seed = transform, seed
        self.height, self.width = height or self.store.height, width or self.store.width
        self.channels = self.store.channels * (modality != "rgb") + 3 * (modality != "event")

        self._selection = Selection(self.store, subset, split, without_people)
        self.tracklets = self._selection.tracklets
        self._frames, every = frames, self.sampling == "all" and frames is None
        self._clips = [
            (place, start)
            for place, tracklet in enumerate(self.tracklets)
            for start in (choose.clip_starts(tracklet.frame_count, clip_len) if every else [0])
        ]
        self.pids = [self._selection.pids[place] for place, _ in self._clips]
        self.num_people = len(set(self.pids))
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # seen by live workers

    def set_epoch(self, epoch: int) -> None:
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        return len(self._clips)

    def __getitem__(self, index: int) -> Clip:
        place, start = self._clips[index]
        tracklet = self.tracklets[place]
        draw = getattr(index, "seed", int(self._epoch))
        seed = derive_seed(self.seed, tracklet.key, start, draw)
        if not tracklet.frame_count:
            clip = torch.zeros(self.clip_len, self.channels, self.height, self.width)
        elif self._frames is not None:
            clip = self._read(tracklet.key, [self._frames[place]] * self.clip_len)
        else:
            clip = self._read(tracklet.key, self._indices(tracklet.frame_count, start, seed))
        if self.transform:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(seed)
                clip = self.transform(clip)
        pid, camid = self._selection.pids[place], self._selection.camids[place]
        return Clip(img=clip, pid=pid, camid=camid, key=tracklet.key, tracklet=place)

    def _indices(self, frame_count: int, start: int, seed: int) -> list[int]:
        if self.sampling == "even":
            return choose.evenly_spread(frame_count, self.clip_len)
        if self.sampling == "random":
            start = choose.random_start(frame_count, self.clip_len, seed)
        return choose.consecutive(frame_count, self.clip_len, start)

    def _read(self, key: str, indices: list[int]) -> Tensor:
        store, size, parts = self.store, (self.height, self.width), []
        if self.modality != "rgb":
            counts = torch.from_numpy(store.frames(key, indices, np.float32))
            parts.append(resize_counts(counts, *size))
        if self.modality != "event":
            rgb = torch.from_numpy(store.rgb(key, store.image_of_frame(key)[indices]))
            # Brightness is a mean over a pixel's area, where counts are a sum.
            scale = self.height * self.width / (store.height * store.width * 255)
            parts.append(resize_counts(rgb.permute(0, 3, 1, 2).contiguous() * scale, *size))
        return torch.cat(parts, 1) if parts[1:] else parts[0]
