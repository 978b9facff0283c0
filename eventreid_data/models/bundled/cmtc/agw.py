"""What AGW (Ye et al., TPAMI 2021) adds to a ResNet."""

import torch
from torch import Tensor, nn

FAINT_GAIN = 0.1
"""A new branch on a residual starts this faint: near the identity, yet with gradients."""


def faint_norm(channels: int) -> nn.BatchNorm2d:
    norm = nn.BatchNorm2d(channels)
    nn.init.constant_(norm.weight, FAINT_GAIN)
    return norm


class NonLocal(nn.Module):
    """Dot-product non-local attention over the places of one frame."""

    def __init__(self, channels: int):
        super().__init__()
        self.qkv = nn.Conv2d(channels, 3 * (channels // 2), 1)
        self.output = nn.Conv2d(channels // 2, channels, 1, bias=False)
        self.norm = faint_norm(channels)

    def forward(self, maps: Tensor) -> Tensor:
        query, key, value = self.qkv(maps).flatten(2).chunk(3, dim=1)
        mixed = value @ (key.mT @ query / query.shape[2])
        added: Tensor = self.norm(self.output(mixed.unflatten(2, maps.shape[2:])))
        return maps + added


class GeneralisedMean(nn.Module):
    """Pooling between the mean (power 1) and the maximum, with a learned power."""

    def __init__(self) -> None:
        super().__init__()
        self.power = nn.Parameter(torch.tensor(3.0))

    def forward(self, maps: Tensor) -> Tensor:
        precise = maps.to(self.power.dtype).clamp_min(1e-6)
        return precise.pow(self.power).mean((2, 3)).pow(1 / self.power)
