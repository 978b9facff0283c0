"""One model, its optimiser and its batches, on however many devices."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import torch
import torch.nn.functional as F
from accelerate import Accelerator
from torch import Tensor, nn
from torch.utils.data import DataLoader

from .._support.seeds import derive_seed
from ..datasets import ClipDataset, IdentitySampler
from ..errors import InputError
from ..models import Output, ReidModel
from ..models.layers.lif import NormLIF
from . import losses
from .reconstruction import ReconstructionLoss, grey_of
from .runs import Run


@contextmanager
def _replacing_statistics(model: nn.Module) -> Iterator[None]:
    """Neurons forget their initial batch statistics, which would silence a briefly trained net."""
    momenta = {layer: layer.momentum for layer in model.modules() if isinstance(layer, NormLIF)}
    for layer in momenta:
        layer.momentum = 1.0
    try:
        yield
    finally:
        for layer, momentum in momenta.items():
            layer.momentum = momentum


class Trainer:
    """All randomness is seeded per epoch, so a checkpoint needs only weights and Adam's state."""

    def __init__(
        self,
        run: Run,
        model: ReidModel,
        clips: ClipDataset,
        sampler: IdentitySampler,
        accelerator: Accelerator,
        workers: int,
    ):
        self._settings, self._accelerator = run.settings, accelerator
        self._clips, self._sampler, self._workers = clips, sampler, workers
        self._bare = model.to(accelerator.device).train()
        self._channels, self._reconstruction = run.data.channels, None
        if run.settings.eventnet in ("events", "grey") and not run.finished:
            self._reconstruction = ReconstructionLoss(
                1 if run.settings.eventnet == "grey" else self._channels,
                run.settings.perceptual_weight,
                run.settings.vgg_weights,
            ).to(accelerator.device)
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        adam = torch.optim.Adam(trained, run.settings.lr, weight_decay=run.settings.weight_decay)
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for name, tensor in run.part("adam").items():
            index, moment = name.split(".")
            # Saved tensors are contiguous, and Adam's must be laid out like their parameters.
            like = trained[int(index)] if moment != "step" else tensor
            state[int(index)][moment] = torch.empty_like(like).copy_(tensor)
        adam.load_state_dict(adam.state_dict() | {"state": dict(state)})
        self._model, self._adam = accelerator.prepare(model, adam)
        if accelerator.scaler and (saved := run.part("scaler")):
            accelerator.scaler.load_state_dict({name: each.item() for name, each in saved.items()})

    def tensors(self, for_resuming: bool) -> dict[str, Tensor]:
        tensors = {f"model/{name}": each for name, each in self._bare.state_dict().items()}
        if for_resuming:
            for index, moments in self._adam.state_dict()["state"].items():
                tensors |= {f"adam/{index}.{name}": each for name, each in moments.items()}
            scaler = self._accelerator.scaler.state_dict() if self._accelerator.scaler else {}
            tensors |= {f"scaler/{name}": torch.tensor(each) for name, each in scaler.items()}
        return tensors

    def epoch(self, number: int, advance: Callable[[int], None]) -> dict[str, float]:
        """Train epoch `number`, counted from 0, and return its means."""
        settings, accelerator = self._settings, self._accelerator
        self._sampler.set_epoch(number)
        rank, ranks = accelerator.process_index, accelerator.num_processes
        loader = DataLoader(
            self._clips,
            batch_sampler=[batch[rank::ranks] for batch in self._sampler],
            num_workers=self._workers,
            pin_memory=accelerator.device.type == "cuda",
            generator=torch.Generator(),
        )
        # The same on every rank, so that all sample the same STFS patches for one shared loss.
        torch.manual_seed(derive_seed(settings.seed, "epoch", number))
        totals: dict[str, Tensor] = defaultdict(lambda: torch.zeros((), device=accelerator.device))
        start = waiting_since = time.perf_counter()
        loading_s = 0.0
        for step, batch in enumerate(loader):
            rate = settings.learning_rate(number + (step + 0.5) / len(loader))
            for group in self._adam.param_groups:
                group["lr"] = rate
            loading_s += time.perf_counter() - waiting_since
            clips, labels = (
                batch[name].to(accelerator.device, non_blocking=True) for name in ("img", "pid")
            )
            with nullcontext() if number or step else _replacing_statistics(self._bare):
                for name, value in self._step(clips, labels).items():
                    totals[name] += value.detach()
            advance(1)
            waiting_since = time.perf_counter()
        means = {
            name: float(accelerator.reduce(total, "mean")) / len(loader)
            for name, total in totals.items()
        }
        if not torch.tensor(means["loss"]).isfinite():
            raise InputError(f"the loss became {means['loss']} in epoch {number + 1}; lower --lr")
        times = {"seconds": time.perf_counter() - start, "loading_seconds": loading_s}
        return {"epoch": number + 1, "lr": rate, **means, **times}

    def _step(self, clips: Tensor, labels: Tensor) -> dict[str, Tensor]:
        settings = self._settings
        output: Output = self._model(clips[:, :, : self._channels])
        everyone = self._accelerator.gather(labels)
        branches = [self._from_all_ranks(each) for each in output.branches]
        if settings.unit_triplet:
            branches = [F.normalize(each.float(), dim=-1) for each in branches]
        mined = losses.TRIPLETS[settings.triplet]
        triplets = [mined(each, everyone, settings.margin) for each in branches]
        entropies = [
            losses.identity_loss(each, labels, settings.label_smoothing) for each in output.logits
        ]
        parts = {
            "triplet": torch.stack(triplets).sum(),
            "cross_entropy": torch.stack(entropies).sum(),
        }
        loss = (
            settings.triplet_weight * parts["triplet"] + settings.ce_weight * parts["cross_entropy"]
        )
        if self._reconstruction:
            frames = clips.flatten(0, 1)
            targets = (
                grey_of(frames[:, -3:])
                if settings.eventnet == "grey"
                else self._bare.scaled(frames)
            )
            with self._accelerator.autocast():
                reconstruction = self._reconstruction(output.auxiliaries, targets)
            parts, loss = parts | reconstruction, loss + sum(reconstruction.values())
        self._accelerator.backward(loss)
        self._adam.step()
        self._adam.zero_grad()
        accuracy = (output.logits[0][0].argmax(-1) == labels).float().mean()
        return {"loss": loss, **parts, "accuracy": accuracy}

    def _from_all_ranks(self, vectors: Tensor) -> Tensor:
        """Mine over the whole batch. Ranks average their gradients, so we scale ours up."""
        rank, ranks = self._accelerator.process_index, self._accelerator.num_processes
        if ranks == 1:
            return vectors
        parts = list(self._accelerator.gather(vectors.detach()[None]))
        parts[rank] = parts[rank] + ranks * (vectors - vectors.detach())
        return torch.cat(parts, dim=1)
