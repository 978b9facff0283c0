"""Where in a frame a network's last feature map is strong."""

from contextlib import ExitStack

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from .._support.arrays import Image
from ..events.render import render


@torch.no_grad()
def activation_strip(model: nn.Module, clip: Tensor, event_channels: int) -> Image | None:
    """A clip's frames under their heat maps. Nothing for a network without feature maps."""
    seen: list[Tensor] = []

    def note(_: nn.Module, inputs: tuple[object, ...], output: object) -> None:
        for each in (*inputs, output):
            maps = isinstance(each, Tensor) and each.ndim == 4 and len(each) == len(clip)
            if maps and isinstance(each, Tensor) and 1 < each[0, 0].numel() < clip[0, 0].numel():
                seen[:] = [each]

    with ExitStack() as hooks:
        for module in model.modules():
            hooks.enter_context(module.register_forward_hook(note))
        model(clip[None])
    if not seen:
        return None
    heat = seen[0].float().square().sum(1).sqrt().cpu().numpy()
    heat = (255 * (heat - heat.min()) / max(1e-9, np.ptp(heat))).astype(np.uint8)
    tiles = []
    for frame, strength in zip(clip.cpu().numpy(), heat, strict=True):
        counts = frame[:event_channels]
        under = render(np.stack([-counts[0], counts[1]]) if event_channels == 2 else counts)
        colours = cv2.applyColorMap(cv2.resize(strength, under.shape[1::-1]), cv2.COLORMAP_VIRIDIS)
        shade = 0.35 + 0.65 * under.min(axis=2, keepdims=True) / 255
        tiles.append((colours[..., ::-1] * shade).astype(np.uint8))
    return np.hstack(tiles)
