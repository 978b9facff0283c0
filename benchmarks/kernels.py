"""How many kernels a training step launches: counted on a GPU, and estimated on the CPU."""

from unittest.mock import patch

import torch
from torch._inductor import metrics
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from eventreid_data.models.layers.fusion import Fusable

_FREE = ("empty", "_unsafe_view", "promote_types", "_record_function")


class _Operators(TorchDispatchMode):
    """Operators that compute. A convolution's backward pass is two, and attention's too."""

    count = 0

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        name = operation.__name__
        if not operation.is_view and not any(word in name for word in _FREE):
            self.count += 2 if "backward" in name and ("conv" in name or "attention" in name) else 1
        return operation(*arguments, **options or {})


def kernel_count(trainer):
    """Of one step of this trainer."""
    batch = next(trainer.batches(0))
    if next(trainer.model.parameters()).is_cuda:
        for _ in range(5):
            trainer.step(batch)
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            trainer.step(batch)
            torch.cuda.synchronize()
        return sum(each.device_type.name == "CUDA" for each in profile.events())

    operators, loops, call = _Operators(), {}, Fusable.__call__

    def counted(function, *arguments):
        """A compiled function counts as the loop nests that the compiler made for it."""
        before = metrics.generated_kernel_count
        with _disable_current_modes():
            result = call(function, *arguments)
        operators.count += loops.setdefault(function, metrics.generated_kernel_count - before)
        return result

    torch.compiler.reset()
    with patch.object(Fusable, "__call__", counted):
        trainer.step(batch)
        operators.count = 0
        with operators:
            trainer.step(batch)
    assert all(loops.values()), "the compiler reported no kernels"
    return operators.count
