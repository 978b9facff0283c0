"""Compiling a neuron's many small operations into a few kernels, where that pays."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

_LEAST_VALUES = 1 << 19
"""A smaller batch is more likely a trial than training, and is not worth the seconds to compile."""
_MOST_VARIANTS = 64  # a variant is compiled for each clip length, type and neuron setting

_wanted: ContextVar[bool | None] = ContextVar("fusing", default=None)
_log = logging.getLogger(__name__)


@contextmanager
def fusing(wanted: bool) -> Iterator[None]:
    """Fuse neurons within the block, or do not, whatever the size of the batch."""
    token = _wanted.set(wanted)
    try:
        yield
    finally:
        _wanted.reset(token)


def pays_to_fuse(clips: Tensor) -> bool:
    """Whether to fuse the neurons for this training batch."""
    is_real = type(clips) is Tensor and clips.device.type in ("cpu", "cuda")
    if not is_real or torch.compiler.is_compiling():
        return False
    wanted = _wanted.get()
    return clips.numel() >= _LEAST_VALUES if wanted is None else wanted


class Fusable:
    """A function of tensors that runs compiled on request, and plainly where it cannot be."""

    _devices_without_compiler: set[str] = set()  # noqa: RUF012

    def __init__(self, function: Callable[..., Any]):
        self._plain = function

    @cached_property
    def _compiled(self) -> Callable[..., Any]:
        # A CUDA build of torch would warn, on a machine with no GPU, that it finds no CUDA.
        logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)
        return torch.compile(self._plain, dynamic=True)

    def __call__(self, fused: bool, *arguments: Any) -> Any:
        """Call the function. Its first argument must be a tensor."""
        device = arguments[0].device.type
        if fused and device not in self._devices_without_compiler:
            try:
                return self._run_compiled(arguments)
            except torch.OutOfMemoryError:
                raise
            except RuntimeError as error:  # no C++ compiler, no Triton, or too new a Python
                self._devices_without_compiler.add(device)
                cause = str(error).strip().partition("\n")[0]
                _log.info(f"The neurons cannot be compiled here, so training is slower ({cause}).")
        return self._plain(*arguments)

    def _run_compiled(self, arguments: tuple[Any, ...]) -> Any:
        # Detached, weights and activations look alike, and one compiled variant serves all layers.
        detached = [each.detach() if isinstance(each, Tensor) else each for each in arguments]
        compiled = self._compiled
        limit = torch._dynamo.config.patch(cache_size_limit=_MOST_VARIANTS, specialize_float=True)
        with limit, warnings.catch_warnings(action="ignore"):
            return compiled(*detached)
