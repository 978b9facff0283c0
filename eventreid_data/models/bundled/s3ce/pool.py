"""ResNet's first max-pooling, without holding on to the largest tensor of the network."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_WINDOW = ([3, 3], [2, 2], [1, 1], [1, 1], False)  # size, stride, padding, dilation, ceiling


class _MaxPool(torch.autograd.Function):
    """torch saves the input for the backward pass, which needs only its shape."""

    @staticmethod
    def forward(ctx: Any, maps: Tensor) -> Tensor:
        pooled: Tensor
        pooled, places = F.max_pool2d_with_indices(maps, *_WINDOW)
        ctx.save_for_backward(places)
        ctx.layout = maps.shape, maps.stride()
        return pooled

    @staticmethod
    def backward(ctx: Any, grads: Tensor) -> Any:
        like = grads.new_empty_strided(*ctx.layout)
        return torch.ops.aten.max_pool2d_with_indices_backward(
            grads, like, *_WINDOW, *ctx.saved_tensors
        )


def max_pool(maps: Tensor) -> Tensor:
    """A 3×3 maximum with stride 2, over `(N, C, H, W)` maps."""
    if not maps.requires_grad:
        return F.max_pool2d(maps, *_WINDOW)
    pooled: Tensor = _MaxPool.apply(maps)
    return pooled
