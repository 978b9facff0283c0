"""Transforms of one `(T, C, H, W)` clip, for `ClipDataset`. Each draws once for the whole clip.

They are torchvision's `v2` transforms, with defaults that suit counts, or work like them. For
whole batches on a GPU, `augment.BatchAugmentation` is faster.
"""

from dataclasses import dataclass, field

import torch
from torch import Tensor
from torchvision.transforms import v2

from .augment import BatchAugmentation, Layout, played_backwards

__all__ = [
    "Compose",
    "Layout",
    "RandomErase",
    "RandomFlip",
    "RandomGain",
    "RandomReverse",
    "RandomShift",
    "RandomZoom",
]

Compose = v2.Compose


class RandomFlip(v2.RandomHorizontalFlip):  # type: ignore[misc]
    """Mirrors the clip with this `chance`."""

    def __init__(self, chance: float = 0.5):
        super().__init__(chance)


class RandomShift(v2.RandomAffine):  # type: ignore[misc]
    """Moves the clip by up to this `fraction` of each side, and fills with zeros."""

    def __init__(self, fraction: float = 0.06):
        super().__init__(degrees=0, translate=(fraction, fraction))


class RandomErase(v2.RandomErasing):  # type: ignore[misc]
    """Empties one rectangle of up to 30% of the area, with this `chance`."""

    def __init__(self, chance: float = 0.5):
        super().__init__(chance, scale=(0.02, 0.3))


class RandomZoom(v2.RandomAffine):  # type: ignore[misc]
    """Scales, shears and moves the clip, as a detector's box would. Counts stay whole."""

    def __init__(self) -> None:
        super().__init__(degrees=0, translate=(0.06, 0.04), scale=(0.85, 1.15), shear=3)


@dataclass(frozen=True)
class RandomReverse:
    """Plays a clip of this `layout` backwards with this `chance`, which turns ON into OFF."""

    layout: Layout = field(default_factory=Layout)
    chance: float = 0.5

    def __call__(self, clip: Tensor) -> Tensor:
        return played_backwards(clip, self.layout) if torch.rand(()) < self.chance else clip


@dataclass(frozen=True)
class RandomGain:
    """Gives a clip of this `layout` up to 1.65 times more or fewer events."""

    layout: Layout = field(default_factory=Layout)

    def __call__(self, clip: Tensor) -> Tensor:
        return BatchAugmentation(["gain"], self.layout)(clip[None])[0]
