"""Pooling that keeps head, trunk and legs apart."""

import math

import torch
from torch import Tensor


def stripe_features(stages: list[Tensor], stripes: int, dtype: torch.dtype) -> Tensor:
    """The mean of each horizontal stripe of these `(B, C, H, W)` maps, as `(B, D)`, top first."""
    means = [_stripe_means(maps.to(dtype), stripes) for maps in stages]
    return torch.cat(means, dim=2).flatten(1)


def _stripe_means(maps: Tensor, stripes: int) -> Tensor:
    rows = maps.permute(0, 2, 3, 1).mean(2)
    height = rows.shape[1]
    if height % stripes == 0:
        return torch.unflatten(rows, 1, (stripes, -1)).mean(2)
    spans = [(k * height // stripes, math.ceil((k + 1) * height / stripes)) for k in range(stripes)]
    return torch.stack([rows[:, top:bottom].mean(1) for top, bottom in spans], dim=1)
