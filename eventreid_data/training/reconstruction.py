"""EventNet's loss: mean squared error, and the same on VGG's features."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..models.backbones import timm_network

_LAYERS_TO_RELU2_2 = 9


class ReconstructionLoss(nn.Module):
    """VGG stays frozen and outside the model, so no checkpoint holds it or needs it."""

    def __init__(self, channels: int, perceptual_weight: float, vgg_weights: str | None):
        super().__init__()
        self.perceptual_weight = perceptual_weight
        if perceptual_weight:
            vgg = timm_network("vgg16.tv_in1k", channels, vgg_weights or True)
            layers = list(vgg.get_submodule("features").children())[:_LAYERS_TO_RELU2_2]
            self.vgg = nn.Sequential(*layers).requires_grad_(False)

    def forward(self, outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        parts = {"mse": F.mse_loss(outputs.float(), targets)}
        if self.perceptual_weight:
            features = (self.vgg(each).float() for each in (outputs, targets))
            parts["perceptual"] = self.perceptual_weight * F.mse_loss(*features)
        return parts


def grey_of(rgb: Tensor) -> Tensor:
    """`(N, 3, H, W)` to `(N, 1, H, W)`."""
    return (rgb * torch.tensor([0.299, 0.587, 0.114]).to(rgb)[:, None, None]).sum(1, keepdim=True)
