"""Somebody else's network for pictures, wrapped so that it takes clips of event frames.

eventreid train STORE -o shuffle --model examples/wrapped_network.py:shufflenet
eventreid train STORE -o osnet --model examples/wrapped_network.py:osnet
"""

import torchvision
from torch import Tensor, nn


class OnEachFrame(nn.Module):
    """Turns each frame into the three channels that `network` expects, and averages over time."""

    def __init__(self, channels: int, network: nn.Module):
        super().__init__()
        self.to_three_channels, self.network = nn.Conv2d(channels, 3, 1), network

    def forward(self, clips: Tensor) -> Tensor:
        features = self.network(self.to_three_channels(clips.flatten(0, 1)))
        return features.unflatten(0, clips.shape[:2]).mean(1)


def shufflenet(channels: int) -> nn.Module:
    """From torchvision, which eventreid installs."""
    network = torchvision.models.shufflenet_v2_x0_5()
    network.fc = nn.Identity()
    return OnEachFrame(channels, network)


def osnet(channels: int, size: str = "x1_0") -> nn.Module:
    """The OSNet of the papers' tables. It needs the torchreid package."""
    import torchreid

    network = torchreid.models.build_model(f"osnet_{size}", num_classes=1, pretrained=False)
    network.classifier = nn.Identity()  # so that it gives features in training too
    return OnEachFrame(channels, network)
