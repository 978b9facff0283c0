"""Raw counts and colours to the values that a network takes."""

import torch
from torch import Tensor, nn

IMAGENET_COLOURS = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
"""The mean and the deviation of red, green and blue."""

_QUIET_RMS = 0.05  # keeps a nearly empty frame from being blown up


def scale_counts(frames: Tensor, scaling: str) -> Tensor:
    """log(1 + count), keeping the sign of voxel grids.

    `rms` then brings each frame to one strength: how much moved says little of who it was.
    """
    if scaling == "raw":
        return frames
    scaled = frames.abs().log1p() * frames.sign()
    if scaling == "log":
        return scaled
    strength = scaled.square().mean((-3, -2, -1), keepdim=True).sqrt()
    return scaled / (strength + _QUIET_RMS)


class InputScaling(nn.Module):
    """Scales `(..., C, H, W)` frames.

    Args:
        scaling: "log", "rms" or "raw", for the event channels.
        colours_for: If the last three channels are colours in 0..1, the encoder that takes them.
            Its `colour_statistics` replace ImageNet's.
    """

    colours: Tensor | None

    def __init__(self, scaling: str, colours_for: nn.Module | None = None):
        super().__init__()
        self.scaling, colours = scaling, None
        if colours_for is not None:
            statistics = getattr(colours_for, "colour_statistics", IMAGENET_COLOURS)
            colours = torch.tensor(statistics)[..., None, None]
        self.register_buffer("colours", colours, persistent=False)

    def forward(self, frames: Tensor) -> Tensor:
        if self.colours is None:
            return scale_counts(frames, self.scaling)
        mean, deviation = self.colours.unbind()
        events, rgb = frames[..., :-3, :, :], (frames[..., -3:, :, :] - mean) / deviation
        if not events.shape[-3]:
            return rgb
        return torch.cat([scale_counts(events, self.scaling), rgb], dim=-3)
