"""Telling the user that a batch will not fit, before the system kills the process unannounced."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import torch
from torch import Tensor, nn

from ..errors import InputError

_ADVICE = "lower --people-per-batch, --clips-per-person, --clip-len, or --height and --width"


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


def require_room(model: nn.Module, batch_shape: tuple[int, ...]) -> None:
    """Scale up from a trial with two clips. A GPU needs no such check: it raises by itself."""
    clips, steps, *frame_shape = batch_shape
    trial_steps = min(steps, 8)
    with torch.random.fork_rng(devices=[]):
        trial = activation_bytes(copy.deepcopy(model), torch.zeros(2, trial_steps, *frame_shape))
    needed, free = trial * clips * steps / (2 * trial_steps), psutil.virtual_memory().available
    if needed > free:
        raise InputError(
            f"a batch needs over {needed / 1e9:,.1f} GB and {free / 1e9:,.1f} GB is free; {_ADVICE}"
        )


@contextmanager
def explained_out_of_memory() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, torch.OutOfMemoryError | MemoryError) or "allocate memory" in str(
            error
        ):
            raise InputError(f"a batch does not fit in memory; {_ADVICE}") from error
        raise
