"""Any timm network, run on each frame and averaged over the clip."""

from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from ..errors import InputError
from .reid import ClipShape

Pretrained = bool | str
"""True for a network's usual weights, or a file, or the name of a Hugging Face repository."""


def timm_network(name: str, channels: int, pretrained: Pretrained, **options: Any) -> nn.Module:
    """Without its classifier. The network is touched only if `pretrained` asks for a download."""
    if isinstance(pretrained, str):
        is_file = Path(pretrained).suffix in (".safetensors", ".pth", ".pt", ".bin")
        if is_file and not Path(pretrained).is_file():
            raise InputError(f"{pretrained}: no such file of weights")
        origin = {"file": pretrained} if is_file else {"hf_hub_id": pretrained}
        options["pretrained_cfg_overlay"] = origin | {"url": None, "custom_load": False}
    try:
        network: nn.Module = timm.create_model(
            name, pretrained=bool(pretrained), in_chans=channels, num_classes=0, **options
        )
    except Exception as error:  # the hub, safetensors and torch each have their own kinds
        if not pretrained:
            raise
        origin_name = pretrained if isinstance(pretrained, str) else "the hub"
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{origin_name}: gave no weights for {name} ({cause})") from error
    return network


class FrameMean(nn.Module):
    def __init__(self, network: nn.Module):
        super().__init__()
        self.network = network

    def forward(self, clips: Tensor) -> Tensor:
        frames = clips.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        features: Tensor = self.network(frames)
        return torch.unflatten(features, 0, clips.shape[:2]).mean(1)


def timm_model(name: str, shape: ClipShape, pretrained: Pretrained) -> tuple[nn.Module, int]:
    fixed_size = timm.models.get_pretrained_cfg_value(name, "fixed_input_size")
    options = {"img_size": (shape.height, shape.width)} if fixed_size else {}
    network = timm_network(name, shape.channels, pretrained, **options)
    dimension: Any = getattr(network, "head_hidden_size", network.num_features)
    return FrameMean(network), dimension
