"""The spike-guided spatiotemporal attention mechanism (S³CE-Net Eq. 1 to 6 and 11 to 13)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ....errors import InputError
from ...layers.timeline import Timeline
from .sew import Neurons


class RelativePositionBias(nn.Module):
    """Eq. 11 to 13: one learned number per displacement between two places in a frame."""

    index: Tensor

    def __init__(self, height: int, width: int):
        super().__init__()
        self.table = nn.Parameter(torch.zeros((2 * height - 1) * (2 * width - 1)))
        rows, columns = torch.cartesian_prod(torch.arange(height), torch.arange(width)).T
        down, across = rows[:, None] - rows + height - 1, columns[:, None] - columns + width - 1
        self.register_buffer("index", down * (2 * width - 1) + across, persistent=False)

    def forward(self) -> Tensor:
        # Unlike plain indexing, this adds up its gradient in a fixed order on the CPU.
        return self.table.index_select(0, self.index.flatten()).view_as(self.index)


class SSAM(nn.Module):
    """Each pair of frames has a softmax of its own, so no (T·N)² matrix ever exists.

    `causal`: a frame's queries read itself and each earlier frame. `full`: every frame.
    `literal`: Eq. 4 and 5 as printed, where earlier frames' queries read the current frame.
    """

    def __init__(self, channels: int, height: int, width: int, attention: str, neurons: Neurons):
        super().__init__()
        self.size, self.attention = (height, width), attention
        # Neurons are independent per channel, so one wide layer is the three of Eq. 1 to 3.
        self.qkv = nn.Conv2d(channels, 3 * channels, 1, bias=False)
        self.qkv_neurons = neurons(3 * channels)
        self.bias = RelativePositionBias(height, width)
        self.output_neurons = neurons(channels)

    def forward(self, spikes: Tensor, timeline: Timeline) -> Tensor:
        if spikes.shape[-2:] != self.size:
            raise InputError(
                "the clips are not of the height and width that the model was made for"
            )
        fired = self.qkv_neurons(self.qkv(spikes), timeline)
        tokens = fired.permute(0, 2, 3, 1).flatten(1, 2).unflatten(0, (timeline.steps, -1))
        if timeline.memory is not None:
            tokens = torch.cat([timeline.memory.get(self, tokens[:0]), tokens])
            timeline.memory[self] = tokens
        query, key, value = tokens.chunk(3, dim=-1)
        fused = self.attend(query, key, value, len(tokens) - timeline.steps)
        maps = fused.flatten(0, 1).unflatten(1, self.size).permute(0, 3, 1, 2)
        attended: Tensor = self.output_neurons(maps, timeline)
        return spikes + attended

    def attend(self, query: Tensor, key: Tensor, value: Tensor, first: int = 0) -> Tensor:
        """Eq. 4 and the sum of Eq. 5 for steps `first` onwards. All are `(T, B, N, D)`."""
        bias = self.bias().to(query.dtype)
        current = [each[first:] if first else each for each in (query, key, value)]
        fused = F.scaled_dot_product_attention(current[0], current[1], current[2], bias)
        if len(query) == 1:
            return fused
        # One call takes every pair of different frames: a call costs a GPU more than its work.
        now, other = self._pairs(len(query), first, query.device)
        asks, answers = (other, now) if self.attention == "literal" else (now, other)
        across = F.scaled_dot_product_attention(
            query.index_select(0, asks),
            key.index_select(0, answers),
            value.index_select(0, answers),
        )
        # A product with zeros and ones sums each step's pairs, and always in one order.
        belongs = torch.arange(first, len(query), device=query.device)[:, None] == now
        return fused + (belongs.to(across.dtype) @ across.flatten(1)).view(fused.shape)

    def _pairs(self, steps: int, first: int, device: torch.device) -> tuple[Tensor, Tensor]:
        """Each step from `first` on, beside each other step that it attends to."""
        pairs = torch.tril_indices(steps, steps, offset=-1, device=device)
        if self.attention == "full":
            pairs = torch.cat([pairs, pairs.flip(0)], dim=1)
        now, other = pairs[:, first * (first - 1) // 2 :]
        return now, other
