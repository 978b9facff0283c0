"""What a spiking network needs to know about time."""

from dataclasses import dataclass
from typing import Any

from torch import nn


@dataclass(frozen=True)
class Timeline:
    """Passed down each forward call. Layers keep nothing, so nothing ever needs a reset."""

    steps: int
    memory: dict[nn.Module, Any] | None = None
    """When streaming, each layer reads its past from here and leaves its new state."""
