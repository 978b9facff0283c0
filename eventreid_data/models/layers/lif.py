"""The leaky integrate-and-fire neuron (S³CE-Net Eq. 14 to 16), with its own backward pass.

The neuron absorbs the batch normalisation in front of it. Backward then needs only that layer's
input, from which it recomputes the potentials, so a spiking layer holds no more memory than a
ReLU layer. Each pass is one function of `(T, places, C)` tensors, which compiles to a few kernels.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ...errors import require_range
from .fusion import Fusable
from .precision import full_precision, precise
from .timeline import Timeline

_SURROGATE_ALPHA = 2.0
_MOMENTUM, _EPSILON = 0.1, 1e-5


class _Neuron(NamedTuple):
    tau: float
    threshold: float


def _unless_fired(values: Tensor, potential: Tensor, neuron: _Neuron) -> Tensor:
    """`values * (potential < threshold)` in one pass, with no boolean tensor in between."""
    kept: Tensor = torch.ops.aten.hardtanh_backward(values, potential, -math.inf, neuron.threshold)
    return kept


def _charge(
    currents: Iterable[Tensor], neuron: _Neuron, rest: Tensor | None = None
) -> tuple[list[Tensor], Tensor | None]:
    """Eq. 14 and 16: the potential at each step, and what is left after the last reset."""
    potentials = []
    for current in currents:
        leak = 1 - 1 / neuron.tau
        potential = current / neuron.tau if rest is None else current.lerp(rest, leak)
        rest = _unless_fired(potential, potential, neuron)
        potentials.append(potential)
    return potentials, rest


def _fire(potentials: list[Tensor], neuron: _Neuron, dtype: torch.dtype) -> Tensor:
    """Eq. 15. The potentials are used up."""
    return torch.stack([each.ge_(neuron.threshold).to(dtype) for each in potentials])


def _normalised(inputs: Tensor, weight: Tensor, bias: Tensor, moments: Tensor) -> list[Tensor]:
    mean, inverse_deviation = moments
    gain = weight * inverse_deviation
    offset = bias - mean * gain
    return [torch.addcmul(offset, precise(step), gain) for step in inputs]


@Fusable
def _forward(
    inputs: Tensor, weight: Tensor, bias: Tensor, neuron: _Neuron, *running: Tensor
) -> tuple[Tensor, Tensor]:
    """The spikes, and the batch's moments. The `running` statistics are brought up to date."""
    values = precise(inputs).flatten(0, 1)
    count = len(values)
    mean = values.sum(0) / count
    variance = (values.square().sum(0) / count - mean.square()).clamp_min(0)

    # Early batches count for more, since the initial statistics would silence the neurons.
    running_mean, running_variance, batches = running
    share = batches.add_(1).to(mean.dtype).reciprocal().clamp_min(_MOMENTUM)
    running_mean.lerp_(mean, share)
    running_variance.lerp_(variance * count / max(1, count - 1), share)

    moments = torch.stack([mean, (variance + _EPSILON).rsqrt()])
    potentials, _ = _charge(_normalised(inputs, weight, bias, moments), neuron)
    return _fire(potentials, neuron, inputs.dtype), moments


def _current_grads(potentials: list[Tensor], spike_grads: Tensor, neuron: _Neuron) -> list[Tensor]:
    """Back through time, with an arctangent's slope for the spike's. The reset has no gradient."""
    grads: list[Tensor] = []
    for potential, spike_grad in zip(potentials[::-1], spike_grads.unbind()[::-1], strict=True):
        distance = (potential - neuron.threshold).mul_(math.pi / 2 * _SURROGATE_ALPHA)
        grad = spike_grad / distance.square_().add_(1).mul_(2 * neuron.tau / _SURROGATE_ALPHA)
        if grads:
            grad.add_(_unless_fired(grads[0], potential, neuron), alpha=1 - 1 / neuron.tau)
        grads.insert(0, grad)
    return grads


@Fusable
def _backward(
    inputs: Tensor,
    weight: Tensor,
    bias: Tensor,
    moments: Tensor,
    spike_grads: Tensor,
    neuron: _Neuron,
    by_batch: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of the inputs, the weight and the bias."""
    potentials, _ = _charge(_normalised(inputs, weight, bias, moments), neuron)
    grads = _current_grads(potentials, spike_grads, neuron)

    mean, inverse_deviation = moments
    steps = [(grad, step - mean) for grad, step in zip(grads, inputs, strict=True)]
    bias_grad = sum(grads[1:], grads[0]).sum(0)
    products = [grad * centred for grad, centred in steps]
    weight_grad = sum(products[1:], products[0]).sum(0) * inverse_deviation
    if by_batch:  # each input also moved the batch's mean and variance
        count = inputs.shape[0] * inputs.shape[1]
        slope = weight_grad * inverse_deviation / count
        grads = [grad - torch.addcmul(bias_grad / count, centred, slope) for grad, centred in steps]
    gain = weight * inverse_deviation
    return torch.stack([(grad * gain).to(inputs.dtype) for grad in grads]), weight_grad, bias_grad


class _NormaliseAndFire(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, layer: "NormLIF", timeline: Timeline
    ) -> Tensor:
        by_step = _by_step(inputs, timeline.steps)
        if layer.training:
            running = (layer.running_mean, layer.running_var, layer.num_batches_tracked)
            with full_precision(inputs.device):
                fired, moments = _forward(
                    timeline.fused, by_step, weight, bias, layer.neuron, *running
                )
            spikes = _as_maps(fired, inputs.shape)
        else:
            moments = torch.stack([layer.running_mean, (layer.running_var + _EPSILON).rsqrt()])
            spikes = layer.infer(inputs, timeline)
        ctx.save_for_backward(by_step, weight, bias, moments)
        ctx.neuron, ctx.by_batch, ctx.timeline = layer.neuron, layer.training, timeline
        return spikes

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, spike_grads: Tensor) -> tuple[Tensor | None, ...]:
        by_step = _by_step(spike_grads, ctx.timeline.steps)
        input_grads, weight_grad, bias_grad = _backward(
            ctx.timeline.fused, *ctx.saved_tensors, by_step, ctx.neuron, ctx.by_batch
        )
        return _as_maps(input_grads, spike_grads.shape), weight_grad, bias_grad, None, None


def _by_step(maps: Tensor, steps: int) -> Tensor:
    """`(T * B, C, H, W)` to `(T, places, C)`, which for channels-last maps copies nothing."""
    return maps.permute(0, 2, 3, 1).contiguous().view(steps, -1, maps.shape[1])


def _as_maps(by_step: Tensor, shape: torch.Size) -> Tensor:
    _, channels, height, width = shape
    return by_step.view(-1, height, width, channels).permute(0, 3, 1, 2)


class NormLIF(nn.BatchNorm2d):
    """Batch normalisation, then LIF neurons with a hard reset and an arctangent surrogate.

    Args:
        channels: The channels of the input.
        tau: The time constant, in frames.
        threshold: The potential at which a neuron fires.
    """

    running_mean: Tensor
    running_var: Tensor
    binary_steps = 1
    """The most spikes that a neuron fires for one frame. `cost` knows spiking layers by it."""

    def __init__(self, channels: int, tau: float = 2.0, threshold: float = 1.0):
        super().__init__(channels, _EPSILON, _MOMENTUM)
        require_range("tau", tau, 1)
        require_range("threshold", threshold, 1e-6)
        self.neuron = _Neuron(tau, threshold)

    def forward(self, inputs: Tensor, timeline: Timeline) -> Tensor:  # type: ignore[override]
        if not (self.training or torch.is_grad_enabled()):
            return self.infer(inputs, timeline)
        spikes: Tensor = _NormaliseAndFire.apply(inputs, self.weight, self.bias, self, timeline)
        return spikes

    def infer(self, inputs: Tensor, timeline: Timeline) -> Tensor:
        """The spikes by the running statistics, carrying on from the timeline's memory."""
        memory = {} if timeline.memory is None else timeline.memory
        currents = _by_step(super().forward(precise(inputs)), timeline.steps)
        potentials, memory[self] = _charge(currents.unbind(), self.neuron, memory.get(self))
        return _as_maps(_fire(potentials, self.neuron, inputs.dtype), inputs.shape)
