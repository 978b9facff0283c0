"""The leaky integrate-and-fire neuron (S³CE-Net Eq. 14 to 16), with its own backward pass.

The neuron absorbs the batch normalisation in front of it. Backward then needs only that layer's
input, from which it recomputes the potentials, so a spiking layer holds no more memory than a
ReLU layer. Each step works in place, while its slice of the tensor is still in the cache.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ...errors import require_range
from .timeline import Timeline

_SURROGATE_ALPHA = 2.0
_aten = torch.ops.aten


def _unless_fired(values: Tensor, potential: Tensor, threshold: float) -> Tensor:
    """`values * (potential < threshold)` in one pass, with no boolean tensor in between."""
    kept: Tensor = _aten.hardtanh_backward(values, potential, -math.inf, threshold)
    return kept


def _charge_(current: Tensor, rest: Tensor | None, tau: float, threshold: float) -> Tensor:
    """Turn one step's input into its potential, in place; return what is left after the reset."""
    if rest is None:
        current.div_(tau)
    else:
        current.lerp_(rest, 1 - 1 / tau)
    return _unless_fired(current, current, threshold)


def _fire_(currents: Tensor, rest: Tensor | None, tau: float, threshold: float) -> Tensor | None:
    """Turn `(T, ...)` inputs into spikes, in place; return the final potential."""
    for step in range(len(currents)):
        rest = _charge_(currents[step], rest, tau, threshold)
        currents[step].ge_(threshold)
    return rest


def _backpropagate_(currents: Tensor, spike_grads: Tensor, tau: float, threshold: float) -> None:
    """Turn `(T, ...)` inputs into their gradients, in place. The reset passes no gradient."""
    rest = None
    for step in range(len(currents)):
        rest = _charge_(currents[step], rest, tau, threshold)
    # With u the distance from threshold, d spike / d input = 1 / (base + curve * u²).
    base = 2 * tau / _SURROGATE_ALPHA
    curve = base * (math.pi / 2 * _SURROGATE_ALPHA) ** 2
    base_tensor, later = currents.new_full((), base), None
    for step in reversed(range(len(currents))):
        potential = currents[step]
        carried = None if later is None else _unless_fired(later, potential, threshold)
        distance = potential.sub_(threshold)
        spread = torch.addcmul(base_tensor, distance, distance, value=curve)
        later = potential.copy_(spike_grads[step]).div_(spread)
        if carried is not None:
            later.add_(carried, alpha=1 - 1 / tau)


def _precise(tensor: Tensor) -> Tensor:
    """Potentials add up over time, which half precision does badly."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


class _NormaliseAndFire(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        inputs: Tensor,
        weight: Tensor,
        bias: Tensor,
        running_mean: Tensor,
        running_var: Tensor,
        norm: tuple[bool, float, float],
        neuron: tuple[int, float, float],
    ) -> Tensor:
        (training, _, eps), (steps, tau, threshold) = norm, neuron
        currents, mean, inverse_std = torch.native_batch_norm(
            _precise(inputs), weight, bias, running_mean, running_var, *norm
        )
        if not training:
            mean, inverse_std = running_mean, (running_var + eps).rsqrt()
        _fire_(currents.unflatten(0, (steps, -1)), None, tau, threshold)
        ctx.save_for_backward(inputs, weight, bias, mean, inverse_std)
        ctx.norm, ctx.neuron = norm, neuron
        return currents.to(inputs.dtype)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, spike_grads: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight, bias, mean, inverse_std = ctx.saved_tensors
        (training, _, eps), (steps, tau, threshold) = ctx.norm, ctx.neuron
        precise, variance = _precise(inputs), inverse_std.pow(-2) - eps
        grads = torch.native_batch_norm(precise, weight, bias, mean, variance, False, 0.0, eps)[0]
        by_step = (steps, -1)
        _backpropagate_(
            grads.unflatten(0, by_step), spike_grads.unflatten(0, by_step), tau, threshold
        )
        input_grad, weight_grad, bias_grad = _aten.native_batch_norm_backward(
            grads, precise, weight, mean, variance, mean, inverse_std, training, eps, [True] * 3
        )
        return input_grad.to(inputs.dtype), weight_grad, bias_grad, None, None, None, None


class NormLIF(nn.BatchNorm2d):
    """Batch normalisation, then LIF neurons with a hard reset and an arctangent surrogate."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, channels: int, tau: float = 2.0, threshold: float = 1.0):
        super().__init__(channels)
        require_range("tau", tau, 1)
        require_range("threshold", threshold, 1e-6)
        self.tau, self.threshold = tau, threshold

    def forward(self, inputs: Tensor, timeline: Timeline) -> Tensor:  # type: ignore[override]
        if timeline.memory is not None:
            spikes = super().forward(inputs)
            timeline.memory[self] = _fire_(
                spikes.unflatten(0, (timeline.steps, -1)),
                timeline.memory.get(self),
                self.tau,
                self.threshold,
            )
            return spikes
        fired: Tensor = _NormaliseAndFire.apply(
            inputs,
            self.weight,
            self.bias,
            self.running_mean,
            self.running_var,
            (self.training, self.momentum, self.eps),
            (timeline.steps, self.tau, self.threshold),
        )
        return fired
