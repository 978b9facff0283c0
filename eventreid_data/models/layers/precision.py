"""Keeping sums exact under mixed precision."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor


def full_precision(device: torch.device) -> AbstractContextManager[Any]:
    """Turn mixed precision off within a block."""
    if torch.amp.is_autocast_available(device.type) and torch.is_autocast_enabled(device.type):
        return torch.autocast(device.type, enabled=False)
    return nullcontext()


def precise(tensor: Tensor) -> Tensor:
    """The tensor in float32, unless it is finer already."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))
