"""Any timm network, run on each frame and averaged over the clip."""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from .layers.stripes import stripe_features
from .scaling import IMAGENET_COLOURS
from .weights import Pretrained, timm_network


class FrameMean(nn.Module):
    """The timm network `name`, for frames of this shape, from these `pretrained` weights."""

    def __init__(self, name: str, channels: int, height: int, width: int, pretrained: Pretrained):
        super().__init__()
        is_known = timm.is_model(name)
        fixed_size = is_known and timm.models.get_pretrained_cfg_value(name, "fixed_input_size")
        options = {"img_size": (height, width)} if fixed_size else {}
        self.network = timm_network(name, channels, pretrained, "", **options)
        self.embedding_width = getattr(self.network, "head_hidden_size", self.network.num_features)
        self.colour_statistics = colour_statistics(self.network)
        self.to(memory_format=torch.channels_last)

    def forward(self, clips: Tensor) -> Tensor:
        frames = clips.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        features: Tensor = self.network(frames)
        return torch.unflatten(features, 0, clips.shape[:2]).mean(1)


class StripedResNet(nn.Module):
    """timm's ResNet `name`, with its last `stages` pooled in horizontal `stripes`."""

    def __init__(self, name: str, channels: int, pretrained: Pretrained, stripes: int, stages: int):
        super().__init__()
        network: Any = timm_network(name, channels, pretrained)
        self.network = network
        self.classified_stripes, self.stages = stripes, stages
        widths = [each["num_chs"] for each in network.feature_info[-stages:]]
        self.embedding_width = stripes * sum(widths)
        self.to(memory_format=torch.channels_last)

    def forward(self, clips: Tensor) -> Tensor:
        frames = clips.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        maps = self.network.forward_intermediates(frames, self.stages, intermediates_only=True)
        features = stripe_features(maps, self.classified_stripes, clips.dtype)
        return torch.unflatten(features, 0, (-1, clips.shape[1])).mean(1)


def colour_statistics(network: nn.Module) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The mean and the deviation by which a timm network expects colours to be normalised."""
    config = vars(network)["pretrained_cfg"]
    return (config["mean"], config["std"]) if len(config["mean"]) == 3 else IMAGENET_COLOURS
