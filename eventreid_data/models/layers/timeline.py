"""What a spiking network needs to know about time."""

from dataclasses import dataclass
from typing import Any

from torch import nn

Memory = dict[nn.Module, Any]
"""When streaming, each layer reads its past from here and leaves its new state."""


@dataclass(frozen=True)
class Timeline:
    """Passed down each forward call. Layers keep nothing, so nothing ever needs a reset.

    Attributes:
        steps: The frames of each clip. They are stacked time-major, as `(T * B, C, H, W)`.
        memory: The layers' past, when streaming.
        fused: Whether neurons run as compiled kernels.
    """

    steps: int
    memory: Memory | None = None
    fused: bool = False
