"""timm's networks as baselines: each frame is embedded alone, and a clip is their mean."""

from functools import partial
from typing import Any

from ..options import PooledStages, Stripes
from ..recipes import PLAIN_POOLING
from ..registry import register_model


def timm_model(name: str, channels: int, height: int, width: int, pretrained: bool | str) -> Any:
    """Build the timm network `name`."""
    from ..backbones import FrameMean

    return FrameMean(name, channels, height, width, pretrained)


def resnet(
    name: str,
    channels: int,
    pretrained: bool | str,
    stripes: Stripes = 4,
    pooled_stages: PooledStages = 3,
) -> Any:
    """Build a ResNet that is pooled as the spiking networks are, so that they compare fairly."""
    from ..backbones import StripedResNet

    return StripedResNet(name, channels, pretrained, stripes, pooled_stages)


for _name in ("resnet18", "resnet50"):
    register_model(_name, partial(resnet, _name), recipes={"paper": PLAIN_POOLING}, replayable=True)
