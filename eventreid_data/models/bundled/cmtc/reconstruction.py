"""EventNet's loss: mean squared error, and the same on VGG's features."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...weights import timm_network

_LAYERS_TO_RELU2_2 = 9


class ReconstructionLoss:
    """It is no module, so that the frozen VGG stays out of checkpoints, and scoring needs none.

    Args:
        perceptual_weight: The weight of the loss on VGG's features.
        vgg_weights: A file of VGG-16 weights, or "" for the hub's.
    """

    def __init__(self, perceptual_weight: float, vgg_weights: str):
        self._perceptual_weight, self._vgg_weights = perceptual_weight, vgg_weights
        self._vgg: nn.Module | None = None

    def load_vgg(self, channels: int, device: torch.device) -> None:
        """Add the perceptual loss, for images of so many channels."""
        if self._perceptual_weight:
            vgg = timm_network("vgg16.tv_in1k", channels, self._vgg_weights or True, "features")
            layers = list(vgg.get_submodule("features").children())[:_LAYERS_TO_RELU2_2]
            self._vgg = nn.Sequential(*layers).requires_grad_(False).to(device)

    def __call__(self, drawn: Tensor, targets: Tensor) -> dict[str, Tensor]:
        """The losses by name, for `(N, C, H, W)` images."""
        losses = {"mse": F.mse_loss(drawn.to(targets.dtype), targets)}
        if self._vgg is not None:
            error = F.mse_loss(self._vgg(drawn).float(), self._vgg(targets).float())
            losses["perceptual"] = self._perceptual_weight * error
        return losses
