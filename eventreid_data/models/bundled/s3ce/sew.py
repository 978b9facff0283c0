"""Spike-element-wise residual blocks (Fang et al., NeurIPS 2021), joined by addition."""

from collections.abc import Callable

from torch import Tensor, nn

from ...layers.timeline import Timeline

Neurons = Callable[[int], nn.Module]
"""Makes normalisation and neurons for so many channels."""


class SEWBlock(nn.Module):
    """Its parameters are named as in a ResNet's basic block, so ResNet weights load."""

    def __init__(self, inputs: int, outputs: int, stride: int, neurons: Neurons):
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = neurons(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = neurons(outputs)
        self.downsample = None
        if inputs != outputs or stride != 1:
            projection = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
            self.downsample = nn.ModuleList([projection, neurons(outputs)])

    def forward(self, spikes: Tensor, timeline: Timeline) -> Tensor:
        branch: Tensor = self.bn2(self.conv2(self.bn1(self.conv1(spikes), timeline)), timeline)
        if self.downsample is not None:
            spikes = self.downsample[1](self.downsample[0](spikes), timeline)
        return branch + spikes
