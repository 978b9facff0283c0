"""Telling the user that a batch will not fit, before the system kills the process unannounced."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import torch
from torch import Tensor, nn

from ..errors import InputError
from ..models.layers.fusion import fusing
from .devices import mixed_precision

_ADVICE = "lower `people_per_batch`, `clips_per_person`, `clip_len`, or `height` and `width`"
_MOST_BYTES_PER_VALUE = 5000  # more than any bundled network keeps for one value of its input


def activation_bytes(model: nn.Module, clips: Tensor) -> int:
    """What one forward pass keeps for the backward pass, without the weights."""
    held: dict[int, int] = {}

    def note(tensor: Tensor) -> Tensor:
        held[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        model(clips)
    weights = {each.untyped_storage().data_ptr() for each in model.parameters()}
    return sum(size for address, size in held.items() if address not in weights)


def require_room(model: nn.Module, batch_shape: tuple[int, ...], precision: str) -> None:
    """Scale up from a trial with two clips. A GPU needs no such check: it raises by itself."""
    clips, steps, *frame_shape = batch_shape
    free = psutil.virtual_memory().available
    if math.prod(batch_shape) * _MOST_BYTES_PER_VALUE < free:
        return
    trial_steps = min(steps, 8)
    trial = torch.zeros(2, trial_steps, *frame_shape)
    with torch.random.fork_rng(devices=[]), fusing(False), mixed_precision(precision, trial.device):
        trial_bytes = activation_bytes(copy.deepcopy(model), trial)
    needed = trial_bytes * clips * steps / (2 * trial_steps)
    if needed > free:
        raise InputError(
            f"a batch needs over {needed / 1e9:,.1f} GB and {free / 1e9:,.1f} GB is free; {_ADVICE}"
        )


@contextmanager
def explained_out_of_memory() -> Iterator[None]:
    """Turn running out of memory into one line of advice."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        is_on_cpu = isinstance(error, MemoryError) or "allocate memory" in str(error)
        if is_on_cpu or isinstance(error, torch.OutOfMemoryError):
            raise InputError(f"a batch does not fit in memory; {_ADVICE}") from error
        raise
