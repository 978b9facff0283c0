"""Augmenting a whole batch at once, on its device, with a draw of its own for each clip."""

from collections.abc import Collection
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import require_choice
from .choices import AUGMENTATIONS

_RANGES: dict[str, list[tuple[float, float]]] = {
    "log_gain": [(-0.5, 0.5)],
    "coins": [(0, 1)] * 3,
    "shift": [(-0.06, 0.06)] * 2,
    # An affine map: scale, shear and shift across, then shear, scale and shift down.
    "zoom": [(0.8, 1.2), (-0.08, 0.08), (-0.12, 0.12), (-0.03, 0.03), (0.88, 1.12), (-0.08, 0.08)],
    "erased_size": [(0.15, 0.55)] * 2,
    "erased_place": [(-1, 1)] * 2,
}
"""What is drawn for each clip, uniformly. Pairs are across and then down."""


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
            empties a rectangle in half the clips. "reverse" plays half of them backwards, and
            "gain" gives more or fewer events, as another contrast threshold would.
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
        self._constants: dict[object, _Constants] = {}

    def __call__(self, clips: Tensor) -> Tensor:
        if not self.names:
            return clips
        key = (clips.device, clips.dtype, clips.shape[-2:])
        if key not in self._constants:
            self._constants[key] = _Constants(clips)
        constants = self._constants[key]
        draws = constants.draw(len(clips), self.generator)
        is_forwards, is_unflipped, is_erased = _per_clip(draws["coins"].round()).unbind(1)

        if "gain" in self.names:
            clips = self._with_gain(clips, _per_clip(draws["log_gain"].exp())[:, 0])
        if "reverse" in self.names:
            clips = played_backwards(clips, self.layout).lerp_(clips, is_forwards)
        if self.names & {"flip", "shift", "zoom"}:
            clips = self._moved(clips, draws, is_unflipped, constants)
        if "erase" in self.names:
            size = draws["erased_size"]
            middle = torch.addcmul(draws["erased_place"], draws["erased_place"], size, value=-1)
            offsets = constants.places[:2] - middle[..., None]
            inside = offsets.abs_().lt_(size[..., None]).prod(1).view(-1, 1, 1, *clips.shape[-2:])
            clips = torch.addcmul(clips, clips, inside * is_erased, value=-1)
        return clips

    def _with_gain(self, clips: Tensor, factors: Tensor) -> Tensor:
        events, pictures = clips.tensor_split([self.layout.event_channels], dim=2)
        events = events * factors
        if not self.layout.voxels:  # rounding at random keeps counts whole, and their mean right
            events.add_(torch.empty_like(events).uniform_(generator=self.generator)).floor_()
        return _rejoined(events, pictures)

    def _moved(
        self, clips: Tensor, draws: dict[str, Tensor], is_unflipped: Tensor, constants: "_Constants"
    ) -> Tensor:
        """Flips, shifts and zooms are one map, so that a clip is resampled only once."""
        count, _, _, height, width = clips.shape
        is_zoomed = "zoom" in self.names
        maps = draws["zoom"].view(-1, 2, 3) if is_zoomed else constants.identity.repeat(count, 1, 1)
        if "flip" in self.names:
            maps[:, 0] *= is_unflipped.view(-1, 1) * 2 - 1
        if "shift" in self.names:
            maps[..., 2] += 2 * (draws["shift"] * constants.sides).round() / constants.sides
        grid = (maps @ constants.places).mT.unflatten(1, (height, width))
        moved = F.grid_sample(clips.flatten(1, 2), grid, "nearest", align_corners=False)
        return moved.view_as(clips)


class _Constants:
    """What every batch like `clips` needs on its device, made once."""

    def __init__(self, clips: Tensor):
        height, width = clips.shape[-2:]
        down, across = ((2 * torch.arange(side) + 1) / side - 1 for side in (height, width))
        places = torch.stack(torch.broadcast_tensors(across, down[:, None], torch.ones(())))
        ranges = torch.tensor([each for group in _RANGES.values() for each in group])

        def placed(tensor: Tensor) -> Tensor:
            return tensor.to(clips.device, clips.dtype, non_blocking=True)

        self.places = placed(places.flatten(1))
        """`(3, H * W)`: each pixel's middle, where the frame runs from -1 to 1, and a one."""
        self.identity, self.sides = placed(torch.eye(2, 3)), placed(torch.tensor([width, height]))
        self._lows, self._highs = placed(ranges).unbind(1)

    def draw(self, count: int, generator: torch.Generator | None) -> dict[str, Tensor]:
        """All the draws for so many clips in one go, since each call costs a GPU a launch."""
        shares = self._lows.new_empty(count, len(self._lows)).uniform_(generator=generator)
        groups = self._lows.lerp(self._highs, shares).split([*map(len, _RANGES.values())], dim=1)
        return dict(zip(_RANGES, groups, strict=True))


def _per_clip(draws: Tensor) -> Tensor:
    """`(B, N)` as `(B, N, 1, 1, 1, 1)`, so that each of the N can multiply a batch."""
    return draws[..., None, None, None, None]


def played_backwards(clips: Tensor, layout: Layout) -> Tensor:
    """`(..., T, C, H, W)` clips in reverse, which turns ON events into OFF events."""
    events, pictures = clips.tensor_split([layout.event_channels], dim=-3)
    events = events.flip(-4, -3)
    return _rejoined(-events if layout.voxels else events, pictures.flip(-4))


def _rejoined(events: Tensor, pictures: Tensor) -> Tensor:
    return torch.cat([events, pictures], dim=-3) if pictures.shape[-3] else events
