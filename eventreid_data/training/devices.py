"""Choosing where torch runs. Under `torchrun` or `accelerate launch` this joins the other ranks."""

import os

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState

from ..errors import InputError, require_choice


def make_accelerator(device: str = "auto", precision: str = "no") -> Accelerator:
    require_choice("device", device, ("auto", "cpu", "cuda"))
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: torch finds no CUDA device")
    on_cpu = device == "cpu" or not torch.cuda.is_available()
    if precision == "fp16" and on_cpu:
        raise InputError("--precision fp16 needs a GPU; on the CPU use bf16")
    if "WORLD_SIZE" not in os.environ:
        # accelerate would otherwise hold the process to the first device and precision it saw.
        AcceleratorState._reset_state(reset_partial_state=True)
    return Accelerator(cpu=on_cpu, mixed_precision=precision)


def loader_workers(accelerator: Accelerator, asked: int | None) -> int:
    """On the CPU, loading is a sliver of a step, and workers would only take cores from it."""
    if asked is not None:
        return asked
    return 0 if accelerator.device.type == "cpu" else min(4, os.cpu_count() or 1)
