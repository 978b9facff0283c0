"""Where in a frame a network's last feature map is strong."""

from contextlib import ExitStack

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from .._support.arrays import Array, Image
from ..events.render import render

_DARKEST_SHADE = 0.35


def activation_strip(model: nn.Module, clip: Tensor, event_channels: int) -> Image | None:
    """A clip's frames side by side, under their heat maps.

    Args:
        model: Any network. One without feature maps gives None.
        clip: `(T, C, H, W)`, on the network's device.
        event_channels: How many of the channels hold events.
    """
    features = _last_feature_maps(model, clip)
    if features is None:
        return None
    strength = features.float().norm(dim=1).cpu().numpy()
    heat = (255 * (strength - strength.min()) / max(1e-9, np.ptp(strength))).astype(np.uint8)
    heat = np.broadcast_to(heat, (len(clip), *heat.shape[1:]))
    frames = clip[:, :event_channels].cpu().numpy()
    return np.hstack([_overlaid(*pair) for pair in zip(frames, heat, strict=True)])


@torch.no_grad()
def _last_feature_maps(model: nn.Module, clip: Tensor) -> Tensor | None:
    """The last map in the network that is smaller than a frame, yet not 1×1.

    There is one for each frame, or one for the whole clip if the network stacks its frames.
    """
    last = None

    def note(_: nn.Module, inputs: tuple[object, ...], output: object) -> None:
        nonlocal last
        for each in (*inputs, output):
            if not isinstance(each, Tensor) or each.ndim != 4 or len(each) not in (1, len(clip)):
                continue
            if 1 < each[0, 0].numel() < clip[0, 0].numel():
                last = each

    with ExitStack() as hooks:
        for module in model.modules():
            hooks.enter_context(module.register_forward_hook(note))
        model(clip[None])
    return last


def _overlaid(frame: Array, heat: Array) -> Image:
    # Floats are drawn as signed voxels, in which OFF events are negative.
    events = render(np.stack([-frame[0], frame[1]]) if len(frame) == 2 else frame)
    height, width = events.shape[:2]
    bgr = cv2.applyColorMap(cv2.resize(heat, (width, height)), cv2.COLORMAP_VIRIDIS)
    lightness = events.min(axis=2, keepdims=True) / 255
    shade = _DARKEST_SHADE + (1 - _DARKEST_SHADE) * lightness
    overlaid: Image = (bgr[..., ::-1] * shade).astype(np.uint8)
    return overlaid
