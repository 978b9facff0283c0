"""CMTC's modality and temporal collaboration. Maps are `(B * T, C, H, W)`, clip by clip."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_REDUCTION = 8


def _projections(channels: int, outputs: int, count: int = 2) -> nn.ModuleList:
    return nn.ModuleList(nn.Conv2d(channels, outputs, 1, bias=False) for _ in range(count))


def _attend(query: Tensor, key: Tensor, value: Tensor, width: int) -> Tensor:
    tokens = [each.flatten(2).mT[:, None] for each in (query, key, value)]
    mixed = F.scaled_dot_product_attention(tokens[0], tokens[1], tokens[2], scale=width**-0.5)
    return torch.unflatten(mixed[:, 0].mT, 2, query.shape[2:])


class CMS(nn.Module):
    """Cross-modality synchronisation: the two modalities' difference queries each of them."""

    def __init__(self, channels: int):
        super().__init__()
        self.width = channels // _REDUCTION
        self.query = nn.Conv2d(channels, self.width, 1, bias=False)
        self.keys = _projections(channels, self.width)
        self.values = _projections(channels, channels)

    def forward(self, event: Tensor, auxiliary: Tensor) -> list[Tensor]:
        query = self.query(event - auxiliary)  # Eq. 1
        parts = zip((event, auxiliary), self.keys, self.values, strict=True)
        return [_attend(query, key(x), value(x), self.width) for x, key, value in parts]  # Eq. 2


class Emphasis(nn.Module):
    """Eq. 5: channel attention, then spatial attention, as in CBAM."""

    def __init__(self, channels: int):
        super().__init__()
        narrow = channels // _REDUCTION
        self.channel = nn.Sequential(
            nn.Linear(channels, narrow), nn.ReLU(), nn.Linear(narrow, channels)
        )
        self.spatial = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, maps: Tensor) -> Tensor:
        weights: Tensor = self.channel(maps.mean((2, 3))) + self.channel(maps.amax((2, 3)))
        maps = maps * weights.sigmoid()[..., None, None]
        places: Tensor = self.spatial(torch.stack([maps.mean(1), maps.amax(1)], dim=1))
        return maps * places.sigmoid()


class CMF(nn.Module):
    """Cross-modality fusion: weigh each modality, and add the other's emphasised features."""

    def __init__(self, channels: int):
        super().__init__()
        self.gates = _projections(2 * channels, 1)
        self.emphases = nn.ModuleList(Emphasis(channels) for _ in range(2))

    def forward(self, plain: list[Tensor], synchronised: list[Tensor]) -> Tensor:
        event, auxiliary = (
            own * gate(torch.cat([own, other], 1)).sigmoid().mean((2, 3), keepdim=True)  # Eq. 3, 4
            for own, other, gate in zip(synchronised, plain[::-1], self.gates, strict=True)
        )
        alpha = auxiliary + self.emphases[0](event)
        beta = event + self.emphases[1](auxiliary)
        return torch.cat([alpha, beta], 1)  # Eq. 6


class CTA(nn.Module):
    """Cross-temporal attention: each frame reads the next, where both modalities agree."""

    def __init__(self, channels: int):
        super().__init__()
        self.width = channels // _REDUCTION
        self.queries = _projections(channels, self.width)
        self.keys = _projections(channels, self.width)
        self.values = _projections(channels, channels)

    def forward(self, event: Tensor, auxiliary: Tensor, steps: int) -> list[Tensor]:
        def project(layers: nn.ModuleList) -> Tensor:
            return torch.cat([layers[0](event), layers[1](auxiliary)], 1)

        def following(maps: Tensor) -> Tensor:
            clips = torch.unflatten(maps, 0, (-1, steps))
            return torch.cat([clips[:, 1:], clips[:, -1:]], 1).flatten(0, 1)

        # Eq. 7 to 9. The renormalised product of two softmaxes is the softmax of their summed
        # scores, and joining the channels of both modalities sums them.
        keys, values = following(project(self.keys)), following(project(self.values))
        return list(_attend(project(self.queries), keys, values, self.width).chunk(2, dim=1))


class CTI(nn.Module):
    """Cross-temporal integration of the fused features with each modality's next frame."""

    def __init__(self, channels: int):
        super().__init__()
        self.narrow = nn.Conv2d(2 * channels, channels, 1, bias=False)
        self.weights = nn.ModuleList(nn.Conv2d(2 * channels, channels, 1) for _ in range(2))

    def forward(self, fused: Tensor, neighbours: list[Tensor]) -> Tensor:
        fused, branches = self.narrow(fused), []
        for neighbour, layer in zip(neighbours, self.weights, strict=True):
            weights = layer(torch.cat([fused, neighbour], 1).mean((2, 3), keepdim=True))  # Eq. 10
            branches.append((fused + neighbour) * weights)  # Eq. 11
        return torch.cat(branches, 1)  # Eq. 12
