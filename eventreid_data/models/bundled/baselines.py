"""timm's networks as baselines: each frame is embedded alone, and a clip is their mean."""

from functools import partial
from typing import Any

from ..registry import register_model


def timm_model(name: str, channels: int, height: int, width: int, pretrained: bool | str) -> Any:
    """Build the timm network `name`."""
    from ..backbones import FrameMean

    return FrameMean(name, channels, height, width, pretrained)


for _name in ("resnet18", "resnet50"):
    register_model(_name, partial(timm_model, _name), replayable=True)
