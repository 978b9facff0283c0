"""S³CE-Net one frame at a time."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import InputError, require_range
from .layers.timeline import Timeline
from .reid import ReidModel
from .s3ce import S3CE


@dataclass(frozen=True)
class StreamState:
    """All that is known of the frames so far. A step never changes it, and returns a new one."""

    frames: int = 0
    total: Tensor | float = 0.0
    memory: dict[nn.Module, Any] = field(default_factory=dict)


class Streamer:
    """Neurons and attention start afresh every `clip_len` frames, as in training.

    That bounds the state, and after whole clips the embedding is the one that `evaluate` uses.
    """

    def __init__(self, model: ReidModel, clip_len: int):
        require_range("clip_len", clip_len, 1)
        if not isinstance(model.encoder, S3CE) or not model.encoder.causal:
            raise InputError("only s3ce without full attention, and sew-resnet18, can stream")
        self._model, self._encoder, self._clip_len = model.eval(), model.encoder, clip_len

    @torch.no_grad()
    def step(self, frames: Tensor, state: StreamState | None = None) -> tuple[Tensor, StreamState]:
        """Take `(B, C, H, W)` counts, one frame of each of B people; give `(B, D)` so far."""
        if frames.ndim != 4:
            raise InputError(f"frames must be (B, C, H, W), not {tuple(frames.shape)}")
        state = state or StreamState()
        memory = dict(state.memory) if state.frames % self._clip_len else {}
        clips = self._model.scaled(frames[:, None])
        total = state.total + self._encoder.feature_maps(clips, Timeline(1, memory)).mean((0, 3, 4))
        state = StreamState(state.frames + 1, total, memory)
        return self._model.neck(total / state.frames), state
