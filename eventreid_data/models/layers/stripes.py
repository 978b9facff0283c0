"""Pooling that keeps head, trunk and legs apart."""

import math

import torch
from torch import Tensor


def stripe_means(maps: Tensor, stripes: int) -> Tensor:
    """`(B, C, H, W)` to `(B, stripes * C)`: the mean of each horizontal stripe, top first."""
    rows = maps.mean(3).mT
    height = rows.shape[1]
    if height % stripes == 0:
        return torch.unflatten(rows, 1, (stripes, -1)).mean(2).flatten(1)
    spans = [(k * height // stripes, math.ceil((k + 1) * height / stripes)) for k in range(stripes)]
    return torch.cat([rows[:, top:bottom].mean(1) for top, bottom in spans], dim=1)
