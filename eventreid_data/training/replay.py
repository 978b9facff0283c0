"""Recording a training step once and replaying it, since its launches outlast its work."""

from collections.abc import Callable
from typing import Generic, TypeVar

import torch

from .feed import Batch

Result = TypeVar("Result")

_PLAIN_STEPS = 3  # in which kernels are compiled and chosen, and the optimiser makes its state


class ReplayedStep(Generic[Result]):
    """Runs `step` as one CUDA graph. Each replay overwrites the tensors of the last result."""

    def __init__(self, step: Callable[[Batch], Result], device: torch.device):
        self._step, self._device, self._calls = step, device, 0
        self._stream, self._graph = torch.cuda.Stream(device), torch.cuda.CUDAGraph()
        self._inputs: Batch = {}
        self._result: Result

    def __call__(self, batch: Batch) -> Result:
        if not self._inputs:
            self._inputs = {
                name: torch.empty(each.shape, dtype=each.dtype, device=self._device)
                for name, each in batch.items()
            }
        for name, each in batch.items():
            self._inputs[name].copy_(each, non_blocking=True)
        self._calls += 1
        if self._calls <= _PLAIN_STEPS:
            return self._plainly()
        if self._calls == _PLAIN_STEPS + 1:
            # Other threads, such as the one that pins batches, may go on using the GPU meanwhile.
            with torch.cuda.graph(
                self._graph, stream=self._stream, capture_error_mode="thread_local"
            ):
                self._result = self._step(self._inputs)
        self._graph.replay()
        return self._result

    def _plainly(self) -> Result:
        """On the stream that will record, since autograd ties its buffers to a stream."""
        usual = torch.cuda.current_stream(self._device)
        self._stream.wait_stream(usual)
        with torch.cuda.stream(self._stream):
            result = self._step(self._inputs)
        usual.wait_stream(self._stream)
        return result
