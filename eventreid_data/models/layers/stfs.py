"""The spatiotemporal feature sampling strategy (S³CE-Net Eq. 7 to 9). It has no parameters."""

import torch
from torch import Tensor


def temporal_samples(maps: Tensor) -> Tensor:
    """Eq. 7 and 8: `(T, B, C, H, W)` to the pooled vectors of T/2 random steps, `(T/2, B, C)`."""
    steps = torch.randperm(len(maps))[: max(1, len(maps) // 2)]
    return maps[steps].mean((3, 4))


def spatial_samples(maps: Tensor) -> Tensor:
    """Eq. 9: the four patches around a random cut, `(4, B, C)`. The cut is never at an edge."""
    row, column = (int(torch.randint(1, side, ())) for side in maps.shape[-2:])
    still = maps.mean(0)
    patches = [
        patch for half in still.tensor_split([row], -2) for patch in half.tensor_split([column], -1)
    ]
    return torch.stack([patch.mean((2, 3)) for patch in patches])
