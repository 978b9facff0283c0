"""A spiking network, one frame at a time."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .._support.resizing import resize_input
from ..errors import InputError, require_range
from .layers.timeline import Memory
from .reid import ReidModel


@dataclass(frozen=True)
class StreamState:
    """All that is known of the frames so far. A step never changes it, and returns a new one.

    Attributes:
        frames: How many frames there have been.
        finished: The sum of the features of the whole clips among them.
        memory: What the layers remember of the current clip.
    """

    frames: int = 0
    finished: Tensor | float = 0.0
    memory: Memory | None = None


class Streamer:
    """Gives a person's embedding as their frames arrive. `Embedder.streamer` makes one.

    The network starts afresh with each clip, as in training. That bounds the state, and after
    whole clips the embedding is the one that `evaluate` uses.

    Args:
        model: A network whose encoder `can_stream`.
        clip_len: The frames in a clip.
        has_colours: Whether the last three channels are colours, which are resized differently.
    """

    def __init__(self, model: ReidModel, clip_len: int, has_colours: bool = False):
        require_range("clip_len", clip_len, 1)
        if not getattr(model.encoder, "can_stream", False):
            raise InputError("only spiking models that never look at later frames can stream")
        self._model, self._clip_len, self._has_colours = model.eval(), clip_len, has_colours

    @torch.no_grad()
    def step(self, frames: Tensor, state: StreamState | None = None) -> tuple[Tensor, StreamState]:
        """Take the next frame of each of B people, and give their `(B, D)` embeddings so far.

        Args:
            frames: `(B, C, H, W)` counts of any size.
            state: What the previous step returned, or None at the start.
        """
        if frames.ndim != 4:
            raise InputError(f"frames must be (B, C, H, W), not {tuple(frames.shape)}")
        model, state = self._model, state or StreamState()
        encoder: Any = model.encoder
        frames = frames.to(model.classifier.weight)
        views = model.views(model.scaled(resize_input(frames, model.size, self._has_colours)))
        memory = dict(state.memory or {})
        current = encoder.stream(torch.cat(views), memory).unflatten(0, (len(views), -1)).mean(0)

        whole_clips, earlier_steps = divmod(state.frames, self._clip_len)
        share = (earlier_steps + 1) / self._clip_len
        total = state.finished + share * current
        embedding = model.finished(total / (whole_clips + share))
        if share == 1:
            return embedding, StreamState(state.frames + 1, total)
        return embedding, StreamState(state.frames + 1, state.finished, memory)
