"""Transforms of `(T, C, H, W)` clips. Each draws once per clip, from torch's generator.

torchvision's `v2` transforms work the same way and can stand beside these.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

Transform = Callable[[Tensor], Tensor]


def resize_counts(clip: Tensor, height: int, width: int) -> Tensor:
    """Share each pixel's events among the pixels that it overlaps, so that sums are kept."""
    if clip.shape[-2:] == (height, width):
        return clip
    return _overlaps(clip.shape[-2], height) @ clip.float() @ _overlaps(clip.shape[-1], width).T


@lru_cache(maxsize=16)
def _overlaps(old: int, new: int) -> Tensor:
    edges = torch.arange(new + 1, dtype=torch.float64)[:, None] * old / new
    covered = (edges - torch.arange(old)).clamp(0, 1)
    return covered.diff(dim=0).float()


def _uniform(low: float, high: float) -> float:
    return low + (high - low) * float(torch.rand(()))


@dataclass(frozen=True)
class RandomFlip:
    chance: float = 0.5

    def __call__(self, clip: Tensor) -> Tensor:
        return clip.flip(-1) if _uniform(0, 1) < self.chance else clip


@dataclass(frozen=True)
class RandomShift:
    """Moves the clip by up to this fraction of each side, and fills with zeros."""

    fraction: float = 0.06

    def __call__(self, clip: Tensor) -> Tensor:
        dy, dx = (round(side * _uniform(-self.fraction, self.fraction)) for side in clip.shape[-2:])
        return F.pad(clip, (dx, -dx, dy, -dy))


@dataclass(frozen=True)
class RandomErase:
    """Empties one rectangle, whose sides are 15% to 55% of the clip's."""

    chance: float = 0.5

    def __call__(self, clip: Tensor) -> Tensor:
        if _uniform(0, 1) >= self.chance:
            return clip
        spans = []
        for side in clip.shape[-2:]:
            length = _uniform(0.15, 0.55) * side
            start = _uniform(0, side - length)
            spans.append(slice(round(start), round(start + length)))
        clip = clip.clone()
        clip[..., spans[0], spans[1]] = 0
        return clip


@dataclass(frozen=True)
class Compose:
    transforms: list[Transform]

    def __call__(self, clip: Tensor) -> Tensor:
        for transform in self.transforms:
            clip = transform(clip)
        return clip


AUGMENTATIONS: dict[str, Transform] = {
    "flip": RandomFlip(),
    "shift": RandomShift(),
    "erase": RandomErase(),
}
