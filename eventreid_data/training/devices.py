"""Choosing where and how torch runs. Under `torchrun` this joins the other ranks."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from accelerate import PartialState

from ..errors import InputError, require_choice

DEVICES = ("auto", "cpu", "cuda", "mps")
_HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
_MOST_WORKERS = 8


def join_ranks(device: str = "auto") -> PartialState:
    """This process's `device`, and its place among the ranks if there are several."""
    require_choice("device", device, DEVICES)
    is_present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if not is_present.get(device, True):
        raise InputError(f'`device="{device}"`: torch finds no {device.upper()} device')
    if not torch.distributed.is_available() or not torch.distributed.is_initialized():
        # accelerate would otherwise hold the process to the first device that it was asked for.
        PartialState._reset_state()
    return PartialState(cpu=device == "cpu" or not any(is_present.values()))


def device_name(device: torch.device) -> str:
    """Such as "NVIDIA H100" or "the CPU (8 threads)"."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    if device.type == "cpu":
        return f"the CPU ({threads} thread{'s' * (threads > 1)})"
    return device.type


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def resolved_precision(precision: str, device: torch.device) -> str:
    """The precision that "auto" stands for on this device. One that it lacks is refused."""
    require_choice("precision", precision, ("auto", "no", *_HALF_TYPES))
    if precision == "fp16" and device.type == "cpu":
        raise InputError('`precision="fp16"` needs a GPU; on the CPU use bf16')
    if precision == "auto":
        return "bf16" if has_bf16(device) else "no"
    return precision


def mixed_precision(precision: str, device: torch.device) -> AbstractContextManager[Any]:
    """Run a block in this resolved precision."""
    if precision == "no" or not torch.amp.is_autocast_available(device.type):
        return nullcontext()
    # A cached copy of a weight would go stale in a step that is recorded and replayed.
    return torch.autocast(device.type, _HALF_TYPES[precision], cache_enabled=False)


def loader_workers(device: torch.device, asked: int | None) -> int:
    """On the CPU, workers would only take cores from the network."""
    if asked is not None:
        return asked
    if device.type in ("cpu", "meta"):
        return 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    granted = min(cores or 1, int(os.environ.get("SLURM_CPUS_PER_TASK", 1 << 30)))
    per_rank = granted // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return max(0, min(_MOST_WORKERS, per_rank - 1))


@contextmanager
def tuned_for_speed(device: torch.device, autotune: bool = True) -> Iterator[None]:
    """On a GPU, TF32 and cuDNN's autotuner. On the CPU, an allocator that keeps its memory."""
    cuda, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
    if device.type != "cuda":
        with _memory_kept():
            yield
        return
    before = cuda.allow_tf32, cudnn.benchmark
    cuda.allow_tf32, cudnn.benchmark = (
        True,
        autotune and not torch.are_deterministic_algorithms_enabled(),
    )
    try:
        yield
    finally:
        cuda.allow_tf32, cudnn.benchmark = before


@contextmanager
def _memory_kept() -> Iterator[None]:
    """glibc returns large tensors to the system, and each new one faults its pages in again."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    trim_threshold, mmap_threshold, mmap_max = -1, -3, -4  # the names of mallopt's parameters
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)
    try:
        yield
    finally:
        # These are the values that glibc reaches by itself once it has seen large blocks.
        for parameter, value in (
            (trim_threshold, 2**26),
            (mmap_threshold, 2**25),
            (mmap_max, 2**16),
        ):
            libc.mallopt(parameter, value)
        libc.malloc_trim(0)
