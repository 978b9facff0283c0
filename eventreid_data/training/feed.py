"""Training batches as small integers, from memory where the frames fit and else from the store.

Frames that the network wants smaller are shrunk here, once. Enlarging, scaling and augmenting are
left to the device.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cv2
import numpy as np
import psutil
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from .._support.arrays import Array
from .._support.resizing import resize_counts
from ..datasets.batches import Draw
from ..datasets.clip_frames import consecutive
from ..datasets.clips import ClipDataset
from ..datasets.virtual_motion import simulated_clip
from ..events.windows import RECORDING_WINDOW_US

Batch = dict[str, Tensor]
"""`labels`, and whichever of `counts`, `colours` and `grey` is used, each `(B, T, C, H, W)`."""

_MEMORY_SHARE = 0.4


class Feed(Dataset[Batch]):
    """Turns a batch of draws into tensors. What it gives never depends on what it has cached.

    Args:
        clips: The training tracklets, and the size and length of their clips.
        virtual_motion: The share of clips to simulate afresh.
        with_grey: Also give the grey picture of each frame.
    """

    def __init__(self, clips: ClipDataset, virtual_motion: float, with_grey: bool):
        self._stores, self._tracklets = clips.selection.stores, clips.tracklets
        self._labels, self._clip_len = np.array(clips.pids), clips.clip_len
        self._virtual_motion = virtual_motion
        largest = np.max([(store.height, store.width) for store in clips.stores], axis=0)
        self._size = (min(clips.height, int(largest[0])), min(clips.width, int(largest[1])))
        self._count_type = self._narrowest_count_type(clips)
        used = {"counts": clips.modality != "rgb", "colours": clips.modality != "event"}
        self._parts = [name for name, is_used in (used | {"grey": with_grey}).items() if is_used]
        self._cache: dict[str, list[Array]] = {}

    def _narrowest_count_type(self, clips: ClipDataset) -> Any:
        if any(tracklet.dtype != "uint8" for tracklet in clips.tracklets):
            return np.float32
        blocks = np.array([(store.height, store.width) for store in clips.stores]) / self._size
        if (blocks == 1).all():
            return np.uint8
        sums_fit = (blocks % 1 == 0).all() and blocks.prod(1).max() * 255 < 2**15
        return np.int16 if sums_fit else np.float32

    def fill_cache(self, ranks: int, advance: Callable[[int], None]) -> bool:
        """Read everything into memory if it fits, and say whether it did."""
        parts = [*self._parts, *(["pictures"] if self._virtual_motion else [])]
        frame_bytes = sum(self._read(part, 0, [0]).nbytes for part in parts)
        needed = frame_bytes * sum(each.frame_count + 1 for each in self._tracklets)
        if needed * ranks > _MEMORY_SHARE * psutil.virtual_memory().available:
            return False
        cache: dict[str, list[Array]] = {part: [] for part in parts}
        for place, tracklet in enumerate(self._tracklets):
            for part in parts:
                count = tracklet.frame_count + (part == "pictures")
                cache[part].append(self._read(part, place, list(range(count))))
            advance(1)
        self._cache = cache
        return True

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cache": {}}  # a spawned worker would hold a copy of its own

    def __getitem__(self, draws: list[Draw]) -> Batch:
        return self._batch(draws, self._virtual_motion)

    def stored(self, draws: list[Draw]) -> Batch:
        """The batch with none of its clips simulated afresh."""
        return self._batch(draws, virtual_motion=0)

    def _batch(self, draws: list[Draw], virtual_motion: float) -> Batch:
        clips: dict[str, list[Array]] = {part: [] for part in self._parts}
        for place in draws:
            # The low bits of the draw's seed choose the start, and the high ones the kind of clip.
            frame_count = self._tracklets[place].frame_count
            start = place.seed % max(1, frame_count - self._clip_len + 1)
            steps = consecutive(frame_count, self._clip_len, start)
            is_virtual = (place.seed >> 42) / 2**20 < virtual_motion
            for part in self._parts:
                if part == "counts" and is_virtual:
                    clips[part].append(self._simulated(place, steps))
                else:
                    clips[part].append(self._frames(part, place, steps))
        batch = {part: torch.from_numpy(np.stack(each)) for part, each in clips.items()}
        return batch | {"labels": torch.from_numpy(self._labels[draws])}

    def _frames(self, part: str, place: int, steps: list[int]) -> Array:
        return self._cache[part][place][steps] if self._cache else self._read(part, place, steps)

    def _simulated(self, place: Draw, steps: list[int]) -> Array:
        store = self._stores[place]
        pictures = self._frames("pictures", place, [*steps, steps[-1] + 1])
        counts = simulated_clip(pictures, store.kind.frame_us or RECORDING_WINDOW_US, place.seed)
        return self._shrunk(counts.clip(max=255), store.height * store.width / pictures[0].size)

    def _read(self, part: str, place: int, steps: list[int]) -> Array:
        store, tracklet = self._stores[place], self._tracklets[place]
        if part == "counts":
            return self._shrunk(store.frames(tracklet.key, steps))
        # One picture more than there are frames: the one that ends the last frame.
        shown = store.image_of_frame(tracklet.key)
        images = np.append(shown, min(shown[-1] + 1, tracklet.image_count - 1))[steps]
        if part == "colours":
            return _resized(store.rgb(tracklet.key, images), *self._size).transpose(0, 3, 1, 2)
        grey = store.grey(tracklet.key, images)
        if part == "grey":
            return _resized(grey, *self._size)[:, None]
        # Simulating more than twice as finely as the network sees would only cost time.
        height, width = self._size
        return _resized(grey, min(store.height, 2 * height), min(store.width, 2 * width))

    def _shrunk(self, counts: Array, gain: float = 1) -> Array:
        if counts.shape[-2:] != self._size or gain != 1:
            floats = torch.from_numpy(counts.astype(np.float32))
            counts = resize_counts(floats, *self._size).numpy() * np.float32(gain)
        return counts.astype(self._count_type, copy=False)

    def batches(self, plan: Iterable[list[Draw]], workers: int, pinned: bool) -> Iterator[Batch]:
        """The batches of `plan`, which may span many epochs, so that workers start only once."""
        if not workers:
            batches = map(self.__getitem__, plan)
            return map(_pinned, batches) if pinned else batches
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=plan,
            num_workers=workers,
            pin_memory=pinned,
            worker_init_fn=_use_one_thread,
            generator=torch.Generator(),  # or it would draw from the stream that trains
        )
        return iter(loader)


def _resized(pictures: Array, height: int, width: int) -> Array:
    if pictures.shape[1:3] == (height, width):
        return pictures
    size = (width, height)
    return np.stack([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in pictures])


def _pinned(batch: Batch) -> Batch:
    """A GPU can copy from pinned memory while the host goes on."""
    return {name: each.pin_memory() for name, each in batch.items()}


def _use_one_thread(worker: int) -> None:
    cv2.setNumThreads(0)
