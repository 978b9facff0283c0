"""CMTC's EventNet, which turns event frames into smooth contour images."""

from torch import nn


def event_net(inputs: int, outputs: int, width: int = 16) -> nn.Sequential:
    def layer(before: int, after: int) -> list[nn.Module]:
        return [nn.Conv2d(before, after, 3, padding=1), nn.LeakyReLU(0.2)]

    def up() -> nn.Module:
        return nn.Upsample(scale_factor=2, mode="bilinear")

    return nn.Sequential(
        *layer(inputs, width),
        nn.AvgPool2d(2, ceil_mode=True),
        *layer(width, 2 * width),
        nn.AvgPool2d(2, ceil_mode=True),
        *layer(2 * width, 2 * width),
        up(),
        *layer(2 * width, width),
        up(),
        nn.Conv2d(width, outputs, 3, padding=1),
    )
