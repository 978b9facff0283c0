"""Adam, its learning rate, and its state in a checkpoint."""

import math
from collections import defaultdict

import torch
from torch import Tensor, nn

from .runs import Run

_WARM_UP_SHARE = 0.1


def learning_rate(run: Run, epoch: float) -> float:
    """The rate at this fractional epoch. In an extended run, the cosine starts over."""
    settings = run.settings
    if settings.schedule == "step":
        return settings.lr * settings.lr_factor ** int(epoch // settings.lr_step)
    start = max(run.extended_at, default=0)
    done = (epoch - start) / (settings.epochs - start)
    return settings.lr * min(done / _WARM_UP_SHARE, (1 + math.cos(math.pi * done)) / 2)


class Optimiser:
    """A fused Adam over the model's weights, carrying on from the run's state if it has one."""

    def __init__(self, run: Run, model: nn.Module, device: torch.device):
        settings, on_gpu = run.settings, device.type == "cuda"
        self._weights = [each for each in model.parameters() if each.requires_grad]
        # A replayed step can read a new rate only from a tensor.
        self._rate = torch.zeros((), device=device) if on_gpu else None
        self._adam = (torch.optim.AdamW if settings.optimiser == "adamw" else torch.optim.Adam)(
            self._weights,
            lr=settings.lr if self._rate is None else self._rate,
            weight_decay=settings.weight_decay,
            fused=device.type in ("cpu", "cuda"),
            capturable=on_gpu,
        )
        self._scaler = torch.amp.GradScaler(device.type, enabled=settings.precision == "fp16")
        self._restore(run)

    def _restore(self, run: Run) -> None:
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for name, tensor in run.part("adam").items():
            index, moment = name.split(".")
            # Saved tensors are contiguous, and Adam's must be laid out like their weights.
            like = tensor if moment == "step" else self._weights[int(index)]
            state[int(index)][moment] = torch.empty_like(like).copy_(tensor)
        self._adam.load_state_dict(self._adam.state_dict() | {"state": dict(state)})
        if saved := run.part("scaler"):
            self._scaler.load_state_dict({name: each.item() for name, each in saved.items()})

    def tensors(self) -> dict[str, Tensor]:
        """What a checkpoint needs in order to carry on."""
        tensors = {
            f"adam/{index}.{name}": each
            for index, moments in self._adam.state_dict()["state"].items()
            for name, each in moments.items()
        }
        scaler = self._scaler.state_dict()
        return tensors | {f"scaler/{name}": torch.tensor(each) for name, each in scaler.items()}

    def set_rate(self, rate: float) -> None:
        """Use this learning rate from the next step on."""
        self._adam.param_groups[0]["lr"] = rate if self._rate is None else self._rate.fill_(rate)

    def descend(self, loss: Tensor) -> None:
        """Take one step down the loss."""
        self._scaler.scale(loss).backward()
        self._scaler.step(self._adam)
        self._scaler.update()
        self._adam.zero_grad()
