"""Augmenting a whole batch at once, on its device, with a draw of its own for each clip."""

from collections.abc import Collection
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import require_choice
from .choices import AUGMENTATIONS

_SHIFT = 0.06  # of each side
_ERASED_SIDE = (0.15, 0.55)
_LOG_GAIN = 0.5
_NOISE = 0.4  # the most stray events, as a share of the clip's own
# How far each term of the affine map may stray: scale, shear and shift, across and then down.
_ZOOM_ACROSS, _ZOOM_DOWN = (0.2, 0.08, 0.12), (0.03, 0.12, 0.08)


@dataclass(frozen=True)
class Layout:
    """What a clip's first channels hold. Any others are pictures.

    Args:
        event_channels: How many channels hold events.
        voxels: Whether those are signed voxel grids, and not counts of OFF and ON events.
    """

    event_channels: int = 2
    voxels: bool = False


class BatchAugmentation:
    """Changes float `(B, T, C, H, W)` clips. All frames and channels of a clip move together.

    Args:
        names: Any of `AUGMENTATIONS`. "flip" mirrors half the clips, "shift" moves them by whole
            pixels, and "zoom" scales, shears and moves them as a detector's box would. "erase"
            empties a rectangle in half the clips. "reverse" plays half of them backwards.
            "gain" gives more or fewer events, "noise" adds stray ones, and "blur" softens them,
            as another sensor would.
        layout: What the channels hold.
        generator: Where the draws come from. By default it is torch's own for the device.

    Example:
        >>> augment = BatchAugmentation(["flip", "zoom", "erase"])
        >>> model(augment(batch["img"].cuda()))
    """

    def __init__(
        self,
        names: Collection[str],
        layout: Layout | None = None,
        generator: torch.Generator | None = None,
    ):
        for name in names:
            require_choice("augment", name, AUGMENTATIONS)
        self.names, self.layout, self.generator = set(names), layout or Layout(), generator

    def __call__(self, clips: Tensor) -> Tensor:
        if self.names & {"gain", "noise", "blur"} and self.layout.event_channels:
            events, pictures = clips.tensor_split([self.layout.event_channels], dim=2)
            clips = _rejoined(self._from_another_sensor(events), pictures)
        if "reverse" in self.names:
            clips = played_backwards(clips, self.layout).lerp_(clips, self._coin(clips))
        if self.names & {"flip", "shift", "zoom"}:
            clips = self._moved(clips)
        if "erase" in self.names:
            rows, columns = (self._span(clips, side) for side in clips.shape[-2:])
            clips = clips * (1 - self._coin(clips) * rows.mT * columns)
        return clips

    def _from_another_sensor(self, events: Tensor) -> Tensor:
        if "gain" in self.names:
            events = events * self._uniform(events, -_LOG_GAIN, _LOG_GAIN).exp_()
        if self.names & {"gain", "noise"} and not self.layout.voxels:
            # Adding a fraction and rounding down keeps counts whole, and their mean as it should
            # be. Clips share the fractions, since drawing them is the dearest part.
            fractions = torch.empty_like(events[:1]).uniform_(generator=self.generator)
            if "noise" in self.names:
                strength = events.mean((1, 2, 3, 4), keepdim=True)
                fractions = fractions + _NOISE * strength * self._uniform(events, 0, 1).square_()
            events = (events + fractions).floor_()
        if "blur" in self.names:
            events = events.lerp(_box_blurred(events), self._uniform(events, -1, 1).clamp_min_(0))
        return events

    def _uniform(self, clips: Tensor, low: float, high: float) -> Tensor:
        """A number for each clip, shaped to multiply it."""
        draws = clips.new_empty(len(clips), 1, 1, 1, 1)
        return draws.uniform_(low, high, generator=self.generator)

    def _coin(self, clips: Tensor) -> Tensor:
        return self._uniform(clips, 0, 1).round_()

    def _span(self, clips: Tensor, side: int) -> Tensor:
        """Ones along a random stretch of a side, and zeros elsewhere."""
        length = self._uniform(clips, *_ERASED_SIDE)
        middle = self._uniform(clips, -1, 1) * (1 - length)
        return (_centres(side, clips) - middle).abs_().lt_(length)

    def _moved(self, clips: Tensor) -> Tensor:
        """Flips, shifts and zooms are one map, so that a clip is resampled only once."""
        height, width = clips.shape[-2:]
        across, down = _centres(width, clips), _centres(height, clips)[:, None]
        if "flip" in self.names:
            across = across * (2 * self._coin(clips) - 1)
        if "shift" in self.names:
            across, down = across + self._shift(clips, width), down + self._shift(clips, height)
        if "zoom" in self.names:
            across, down = (
                across + self._stray(clips, across, down, _ZOOM_ACROSS),
                down + self._stray(clips, across, down, _ZOOM_DOWN),
            )
        shape = (len(clips), 1, 1, height, width)
        grid = torch.stack([across.expand(shape), down.expand(shape)], dim=-1)[:, 0, 0]
        mode = "bilinear" if "zoom" in self.names and height <= 64 else "nearest"
        return F.grid_sample(clips.flatten(1, 2), grid, mode, align_corners=False).view_as(clips)

    def _shift(self, clips: Tensor, side: int) -> Tensor:
        return self._uniform(clips, -_SHIFT * side, _SHIFT * side).round_() * (2 / side)

    def _stray(
        self, clips: Tensor, across: Tensor, down: Tensor, reach: tuple[float, float, float]
    ) -> Tensor:
        by_across, by_down, shift = (self._uniform(clips, -each, each) for each in reach)
        return torch.addcmul(torch.addcmul(shift, by_across, across), by_down, down)


def _centres(side: int, like: Tensor) -> Tensor:
    """The middle of each pixel, where the frame runs from -1 to 1."""
    return torch.linspace(1 / side - 1, 1 - 1 / side, side, device=like.device, dtype=like.dtype)


def played_backwards(clips: Tensor, layout: Layout) -> Tensor:
    """`(..., T, C, H, W)` clips in reverse, which turns ON events into OFF events."""
    events, pictures = clips.tensor_split([layout.event_channels], dim=-3)
    events = events.flip(-4, -3)
    return _rejoined(-events if layout.voxels else events, pictures.flip(-4))


def _box_blurred(frames: Tensor) -> Tensor:
    """The mean of each 3×3 neighbourhood. On the CPU, sums of slices beat pooling severalfold."""
    padded = F.pad(frames, (1, 1, 1, 1))
    rows = (padded[..., :-2, :] + padded[..., 1:-1, :]).add_(padded[..., 2:, :])
    return (rows[..., :-2] + rows[..., 1:-1]).add_(rows[..., 2:]).div_(9)


def _rejoined(events: Tensor, pictures: Tensor) -> Tensor:
    return torch.cat([events, pictures], dim=-3) if pictures.shape[-3] else events
