"""spike-lite: a small network of integer spikes, made to learn quickly."""

from typing import Any

import torch
from torch import Tensor, nn

from ...layers.stripes import stripe_features
from ...layers.timeline import Memory

_MOMENTUM = 0.1


class _CountSpikes(torch.autograd.Function):
    """Rounding passes its gradient straight through, wherever the neuron is not saturated."""

    @staticmethod
    def forward(ctx: Any, currents: Tensor, most: int) -> Tensor:
        ctx.save_for_backward(currents)
        ctx.most = most
        return currents.clamp(0, most).round_()

    @staticmethod
    def backward(ctx: Any, grads: Tensor) -> tuple[Tensor, None]:
        return torch.ops.aten.hardtanh_backward(grads, *ctx.saved_tensors, 0, ctx.most), None


class IntegerSpikes(nn.BatchNorm2d):
    """Batch normalisation, then neurons that fire between 0 and `binary_steps` spikes.

    The count is that of an integrate-and-fire neuron which starts half charged, takes in the
    current, and at each binary step fires and loses one unit if it holds one. Training takes all
    those steps at once (I-LIF, Luo et al., ECCV 2024).
    """

    def __init__(self, channels: int, binary_steps: int):
        super().__init__(channels)
        self.binary_steps, self._has_statistics = binary_steps, False

    def forward(self, inputs: Tensor) -> Tensor:
        if self.training:
            # The initial statistics would silence a briefly trained network, so drop them.
            self.momentum = _MOMENTUM if self._has_statistics else 1.0
            self._has_statistics = True
        spikes: Tensor = _CountSpikes.apply(super().forward(inputs), self.binary_steps)
        return spikes

    def _load_from_state_dict(self, *arguments: Any, **keywords: Any) -> None:
        super()._load_from_state_dict(*arguments, **keywords)
        self._has_statistics = bool(self.num_batches_tracked)


class SpikeLite(nn.Module):
    """Stacks neighbouring frames as channels, which shows it motion at almost no cost.

    A clip's embedding is the mean over its stacks. The arguments are the model's settings.
    """

    can_stream = True

    def __init__(self, channels: int, features: int, stack: int, spikes: int, stripes: int):
        super().__init__()

        def layer(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
            convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
            return nn.Sequential(convolution, IntegerSpikes(outputs, spikes))

        widths = [stack * channels, features, 2 * features, 4 * features]
        self.reducers = nn.ModuleList(layer(widths[k], widths[k + 1], stride=2) for k in range(3))
        self.residuals = nn.ModuleList(layer(width, width) for width in widths[1:])
        self.head = layer(widths[-1], 8 * features)
        self.stack, self.classified_stripes = stack, stripes
        self.embedding_width = stripes * (2 + 8) * features
        self.to(memory_format=torch.channels_last)

    def forward(self, clips: Tensor) -> Tensor:
        _, steps, channels, height, width = clips.shape
        if missing := -steps % self.stack:  # the last stack is filled from the clip's start
            clips = clips.repeat(1, 1 + missing, 1, 1, 1)[:, : steps + missing]
        stacks = clips.reshape(-1, self.stack * channels, height, width)
        spikes = stacks.contiguous(memory_format=torch.channels_last)
        stages = []
        for reducer, residual in zip(self.reducers, self.residuals, strict=True):
            spikes = reducer(spikes)
            spikes = spikes + residual(spikes)
            stages.append(spikes)
        # The middle stage keeps the textures that the head, trained on few people, throws away.
        pooled = [stages[1], self.head(spikes)]
        features = stripe_features(pooled, self.classified_stripes, clips.dtype)
        return torch.unflatten(features, 0, (-1, clips.shape[1] // self.stack)).mean(1)

    def stream(self, frames: Tensor, memory: Memory) -> Tensor:
        """The features of a clip so far, given its next `(B, C, H, W)` frames."""
        memory[self] = torch.cat([memory.get(self, frames[:, None][:, :0]), frames[:, None]], 1)
        return self.forward(memory[self])
