"""Running a network over every clip of some tracklets."""

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import reduce
from torch.utils.data import DataLoader

from .._support.arrays import Array
from .._support.progress import progress_bar
from ..datasets.clips import ClipDataset
from ..models.reid import ReidModel
from .devices import loader_workers, mixed_precision

_CPU_BATCH_PIXELS = 1 << 18  # few enough for the largest layer to stay in the cache
_GPU_BATCH_PIXELS = 1 << 22
_BATCHES_PER_WORKER = 8  # fewer would not repay a worker's start


@torch.no_grad()
def embed_tracklets(
    model: ReidModel,
    clips: ClipDataset,
    ranks: PartialState,
    precision: str,
    progress: bool = False,
) -> Array:
    """`(N, D)`: the mean embedding of each tracklet's clips. The ranks share the work."""
    device = ranks.device
    pixels = _CPU_BATCH_PIXELS if device.type == "cpu" else _GPU_BATCH_PIXELS
    size = max(1, pixels // (clips.clip_len * clips.height * clips.width))
    batches = [range(len(clips))[first : first + size] for first in range(0, len(clips), size)]
    mine = [list(each) for each in batches[ranks.process_index :: ranks.num_processes]]
    workers = min(loader_workers(device, None), len(mine) // _BATCHES_PER_WORKER)
    loader = DataLoader(
        clips,
        batch_sampler=mine,
        num_workers=workers,
        pin_memory=device.type == "cuda",
        generator=torch.Generator(),
    )
    # In float64 the order of the sums leaves no trace. Apple's GPUs do not have it.
    exact = torch.float32 if device.type == "mps" else torch.float64
    sums = torch.zeros(
        len(clips.tracklets), model.classifier.in_features, dtype=exact, device=device
    )
    counts = sums.new_zeros(len(sums), 1)
    with progress_bar("Embedding", len(mine), shown=progress) as advance:
        for batch in loader:
            images, rows = (
                batch[name].to(device, non_blocking=True) for name in ("img", "tracklet")
            )
            with mixed_precision(precision, device):
                embeddings = model(images).embedding
            sums.index_add_(0, rows, embeddings.to(exact))
            counts.index_add_(0, rows, counts.new_ones(len(rows), 1))
            advance(1)
    if ranks.num_processes > 1:
        sums, counts = reduce([sums, counts], "sum")
    return np.asarray((sums / counts).float().cpu())
