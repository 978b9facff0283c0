"""A network of your own, with an extra loss.

eventreid train STORE -o mine --model examples/own_model.py:SparseNet --set features=24
"""

from torch import Tensor, nn

from eventreid_data import Output


class SparseNet(nn.Module):
    """eventreid fills in `channels`. The other arguments become settings of the run."""

    def __init__(self, channels: int, features: int = 16, sparsity: float = 0.1):
        super().__init__()
        layers: list[nn.Module] = []
        for outputs in (features, 2 * features, 4 * features, 8 * features):
            layers += [nn.Conv2d(channels, outputs, 3, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
            channels = outputs
        self.frames, self.stripes = nn.Sequential(*layers), nn.AdaptiveAvgPool2d((4, 1))
        self.sparsity = sparsity

    def forward(self, clips: Tensor) -> Output:
        maps = self.frames(clips.flatten(0, 1))  # (B, T, C, H, W) to (B * T, C, H, W)
        per_frame = self.stripes(maps).flatten(1)
        embedding = per_frame.unflatten(0, clips.shape[:2]).mean(1)
        return Output(embedding, losses={"sparsity": self.sparsity * maps.mean()})
