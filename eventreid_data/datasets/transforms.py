"""Transforms of `(T, C, H, W)` clips. Each draws once per clip, from torch's generator.

torchvision's `v2` transforms work the same way and can stand beside these.
"""

import math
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
class RandomZoom:
    """Scales, shears and moves the clip, as a detector's box would. Counts stay whole."""

    def __call__(self, clip: Tensor) -> Tensor:
        reach = torch.tensor([[0.2, 0.08, 0.12], [0.03, 0.12, 0.08]])
        affine = torch.eye(2, 3) + reach * (2 * torch.rand(2, 3) - 1)
        grid = F.affine_grid(affine[None], [1, 1, *clip.shape[-2:]], align_corners=False)
        planes = clip.flatten(0, 1)[None]
        return F.grid_sample(planes, grid, "nearest", align_corners=False).view_as(clip)


@dataclass(frozen=True)
class Layout:
    """What a clip's first channels hold. Any others are RGB."""

    event_channels: int = 2
    voxels: bool = False


@dataclass(frozen=True)
class RandomReverse:
    """Plays the clip backwards, which turns ON into OFF."""

    layout: Layout = Layout()
    chance: float = 0.5

    def __call__(self, clip: Tensor) -> Tensor:
        if _uniform(0, 1) >= self.chance:
            return clip
        events, rgb = clip.flip(0).tensor_split([self.layout.event_channels], dim=1)
        return torch.cat([-events.flip(1) if self.layout.voxels else events.flip(1), rgb], 1)


@dataclass(frozen=True)
class RandomGain:
    """More or fewer events, by up to a factor of 1.65, as from another contrast threshold."""

    layout: Layout = Layout()

    def __call__(self, clip: Tensor) -> Tensor:
        events, rgb = clip.tensor_split([self.layout.event_channels], dim=1)
        events = events * math.exp(_uniform(-0.5, 0.5))
        if not self.layout.voxels:
            events = (events + torch.rand_like(events)).floor()
        return torch.cat([events, rgb], 1)


@dataclass(frozen=True)
class Compose:
    transforms: list[Transform]

    def __call__(self, clip: Tensor) -> Tensor:
        for transform in self.transforms:
            clip = transform(clip)
        return clip


AUGMENTATIONS: dict[str, Callable[[Layout], Transform]] = {
    "flip": lambda _: RandomFlip(),
    "shift": lambda _: RandomShift(),
    "zoom": lambda _: RandomZoom(),
    "erase": lambda _: RandomErase(),
    "reverse": RandomReverse,
    "gain": RandomGain,
}
