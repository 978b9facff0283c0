"""The spatiotemporal feature sampling strategy (S³CE-Net Eq. 7 to 9). It has no parameters.

The draws are made on the maps' device and never read back, so that a GPU does not have to wait.
"""

import torch
from torch import Tensor


def temporal_samples(maps: Tensor) -> Tensor:
    """Eq. 7 and 8: `(T, B, C, H, W)` to the pooled vectors of T/2 random steps, `(T/2, B, C)`."""
    shuffled = torch.rand(len(maps), device=maps.device).argsort()
    return maps.mean((3, 4)).index_select(0, shuffled[: max(1, len(maps) // 2)])


def spatial_samples(maps: Tensor) -> Tensor:
    """Eq. 9: the four patches around a random cut, `(4, B, C)`. The cut is never at an edge."""
    rows, columns = (_two_parts(side, maps) for side in maps.shape[-2:])
    patches = rows[:, None, :, None] * columns[None, :, None, :]
    weighted = patches.flatten(0, 1)[:, None, None] * maps.mean(0)
    return weighted.sum((3, 4))


def _two_parts(length: int, like: Tensor) -> Tensor:
    """`(2, length)`: weights that average the places before a random cut, and those after it."""
    cut = torch.randint(1, length, (), device=like.device)
    is_before = torch.arange(length, device=like.device) < cut
    parts = torch.stack([is_before, ~is_before]).to(like.dtype)
    return parts / parts.sum(1, keepdim=True)
