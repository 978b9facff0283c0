"""Clips of event frames."""

from collections.abc import Callable, Collection, Sequence
from typing import ClassVar, TypedDict

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from .._support.resizing import resize_counts, resize_pictures
from .._support.seeds import derive_seed
from .._support.words import counted, listed
from ..errors import InputError, require_choice, require_range
from ..tracklets import Id
from . import clip_frames
from .batches import Draw
from .choices import MODALITIES
from .subsets import Selection, Stores, Subset, open_stores

ChosenFrames = Sequence[int | Sequence[int]]
"""For each tracklet, one frame or a list of frames that stands for it."""


class Clip(TypedDict):
    """An item of a `ClipDataset`."""

    img: Tensor
    """`(T, C, H, W)` float32: event counts, then red, green and blue in 0..1."""
    pid: int
    camid: int
    key: str
    tracklet: int
    """The position of the clip's tracklet in `dataset.tracklets`."""


class ClipDataset(Dataset[Clip]):
    """A PyTorch dataset with a clip for each tracklet.

    Every visit to an item makes fresh random draws, with any sampler and any number of workers.
    They depend only on `seed` and on how often the item has been visited, so a run can be repeated.

    Args:
        store: A store, or a list of stores to join. Their people are kept apart.
        subset: "train", "query", "gallery", "all", or a list of the store's tracklets.
        split: The store's split.
        clip_len: The frames in a clip. A shorter tracklet is repeated from its first frame.
        sampling: "random" consecutive frames (the default for training), frames at "even" spacing
            (the default otherwise), one from each of equal "parts", or "all" consecutive clips,
            which gives a tracklet several items.
        frames: For each tracklet, the one frame or the list of frames to use in place of them all.
        modality: "event", "rgb", or "both", which puts the colours after the event channels.
        transform: Is called once for each clip, on all its channels together.
        height: Resize to this height, keeping the sum of counts. By default, the first store's.
        width: Resize to this width.
        seed: Seeds the choice of frames and the transform.
        without_people: People of the first store to leave out.

    Example:
        >>> clips = ClipDataset("store", "train", clip_len=4)
        >>> loader = DataLoader(clips, batch_sampler=IdentitySampler(clips.pids))
    """

    sources: ClassVar[tuple[str, ...]] = ()
    """The classes that are named after a dataset insist on a store made from it."""
    usual_sampling: ClassVar[str | None] = None

    def __init__(
        self,
        store: Stores,
        subset: Subset = "train",
        split: int = 0,
        clip_len: int = 8,
        *,
        sampling: str | None = None,
        frames: ChosenFrames | None = None,
        modality: str = "event",
        transform: Callable[[Tensor], Tensor] | None = None,
        height: int | None = None,
        width: int | None = None,
        seed: int = 0,
        without_people: Collection[Id] = (),
    ):
        self._for_training = subset == "train"
        usual = self.usual_sampling or ("random" if self._for_training else "even")
        self.sampling = sampling or usual
        require_choice("sampling", self.sampling, clip_frames.SAMPLINGS)
        require_choice("modality", modality, MODALITIES)
        require_range("clip_len", clip_len, 1)
        self.stores = open_stores(store)
        for each in self.stores:
            if self.sources and each.source not in self.sources:
                raise InputError(f"{each.path}: holds {each.source}, not {self.sources[0]}")
            if modality != "event":
                each.require_rgb()
        self.store = self.stores[0]
        self.clip_len, self.modality = clip_len, modality
        self.transform, self.seed = transform, seed
        self.height, self.width = height or self.store.height, width or self.store.width
        self.event_channels = 0 if modality == "rgb" else self.store.channels
        self.channels = self.event_channels + (0 if modality == "event" else 3)

        self.selection = Selection(self.stores, subset, split, without_people)
        self.tracklets = self.selection.tracklets
        self._frames: list[Sequence[int]] = [range(each.frame_count) for each in self.tracklets]
        if frames is not None:
            self._frames = [np.atleast_1d(each).tolist() for each in frames]
        self._clips = [
            (place, start) for place in range(len(self.tracklets)) for start in self._starts(place)
        ]
        self.pids = [self.selection.pids[place] for place, _ in self._clips]
        self.num_people = len(set(self.pids))
        # Shared memory, so that workers see the epoch and the visits outlive them.
        self._epoch = torch.full((), -1).share_memory_()
        self._visits = torch.zeros(len(self._clips), dtype=torch.int32).share_memory_()

    def set_epoch(self, epoch: int) -> None:
        """Tie the draws to an epoch, so that a resumed loop repeats them. It is optional."""
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        return len(self._clips)

    def __repr__(self) -> str:
        contents = f"{counted(len(self), 'clip')}, {counted(self.num_people, 'person')}"
        return f"<{type(self).__name__} of {listed(each.path for each in self.stores)}: {contents}>"

    def __getitem__(self, index: int) -> Clip:
        place, start = self._clips[index]
        key, frames = self.tracklets[place].key, self._frames[place]
        seed = derive_seed(self.seed, key, start, self._draw(index))
        if frames:
            clip = self._read(place, [frames[each] for each in self._steps(frames, start, seed)])
        else:
            clip = torch.zeros(self.clip_len, self.channels, self.height, self.width)
        if self.transform:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(seed)
                clip = self.transform(clip)
        pid, camid = self.selection.pids[place], self.selection.camids[place]
        return Clip(img=clip, pid=pid, camid=camid, key=key, tracklet=place)

    def _starts(self, place: int) -> list[int]:
        if self.sampling != "all":
            return [0]
        return clip_frames.clip_starts(len(self._frames[place]), self.clip_len)

    def _draw(self, index: int) -> int:
        """A number that differs from one visit to an item to the next."""
        if isinstance(index, Draw):
            return index.seed
        if (epoch := int(self._epoch)) >= 0:
            return epoch
        visits = self._visits.numpy()
        visits[index] += 1
        return int(visits[index]) - 1

    def _steps(self, frames: Sequence[int], start: int, seed: int) -> list[int]:
        count, length = len(frames), self.clip_len
        if self.sampling == "even":
            return clip_frames.evenly_spread(count, length)
        if self.sampling == "parts":
            return clip_frames.one_of_each_part(count, length, seed if self._for_training else None)
        if self.sampling == "random":
            start = clip_frames.random_start(count, length, seed)
        return clip_frames.consecutive(count, length, start)

    def _read(self, place: int, indices: list[int]) -> Tensor:
        store, key = self.selection.stores[place], self.tracklets[place].key
        parts = []
        if self.modality != "rgb":
            counts = torch.from_numpy(store.frames(key, indices, np.float32))
            parts.append(resize_counts(counts, self.height, self.width))
        if self.modality != "event":
            rgb = torch.from_numpy(store.rgb(key, store.image_of_frame(key)[indices]))
            colours = rgb.permute(0, 3, 1, 2).contiguous() / 255
            parts.append(resize_pictures(colours, self.height, self.width))
        return torch.cat(parts, 1) if len(parts) > 1 else parts[0]
