"""One training step: from a batch of integers to updated weights, all on the device."""

import time

import torch
import torch.nn.functional as F
from accelerate import PartialState
from accelerate.utils import gather
from torch import Tensor, nn

from .._support.resizing import resize_counts, resize_pictures
from ..datasets.augment import BatchAugmentation, Layout
from ..errors import InputError
from ..models.reid import Output, ReidModel
from . import losses
from .devices import mixed_precision
from .feed import Batch
from .optimiser import Optimiser
from .runs import Run

_LOGGED_NAMES = {"loss", "triplet", "cross_entropy", "accuracy", "epoch", "lr", "seconds"}


class Step:
    """Trains `model` by the settings of `run`, on this rank's share of each batch."""

    def __init__(self, run: Run, model: ReidModel, ranks: PartialState):
        self._settings, self._ranks, self._size = run.settings, ranks, model.size
        self._channels = run.data.channels
        self.optimiser = Optimiser(run, model, ranks.device)
        self.preparing_s = 0.0
        """The host's time in resizing and augmenting."""
        self._network: nn.Module = model
        # Ranks share torch's own stream, so that all sample the same patches for one shared loss.
        self.augmentation_stream = None
        if ranks.num_processes > 1:
            self._network = nn.parallel.DistributedDataParallel(model)
            self.augmentation_stream = torch.Generator(ranks.device)
        event_channels = self._channels - (0 if run.settings.modality == "event" else 3)
        layout = Layout(event_channels, run.data.kind.is_voxels)
        names = run.settings.augmentations
        self._augment = BatchAugmentation(names, layout, self.augmentation_stream)

    def __call__(self, batch: Batch) -> dict[str, Tensor]:
        """Learn from a batch that is on the device, and return its losses and accuracy."""
        start = time.perf_counter()
        clips, pictures = self._augment(self.clips(batch)).tensor_split([self._channels], dim=2)
        self.preparing_s += time.perf_counter() - start
        with mixed_precision(self._settings.precision, self._ranks.device):
            output: Output = self._network(clips, pictures if "grey" in batch else None)
        parts = self._losses(output, batch["labels"])
        self.optimiser.descend(parts["loss"])
        guesses = output.logits[0].detach().sum(0).argmax(-1)
        parts["accuracy"] = (guesses == batch["labels"]).mean(dtype=torch.float32)
        return {name: value.detach() for name, value in parts.items()}

    def clips(self, batch: Batch) -> Tensor:
        """The batch as floats at the network's size: counts, then colours, then grey."""
        parts = [resize_counts(batch["counts"].float(), *self._size)] if "counts" in batch else []
        for name in ("colours", "grey"):
            if name in batch:
                parts.append(resize_pictures(batch[name] / 255, *self._size))
        return torch.cat(parts, dim=2) if len(parts) > 1 else parts[0]

    def _losses(self, output: Output, labels: Tensor) -> dict[str, Tensor]:
        settings = self._settings
        everyone = gather(labels) if self._ranks.num_processes > 1 else labels
        branches = [self._from_all_ranks(each) for each in output.branches]
        if settings.unit_triplet:
            branches = [F.normalize(each.float(), dim=-1) for each in branches]
        mined, smoothing = losses.TRIPLETS[settings.triplet], settings.label_smoothing
        triplet = _total([mined(each, everyone, settings.margin) for each in branches])
        entropy = _total([losses.identity_loss(each, labels, smoothing) for each in output.logits])
        extras = _checked_extras(output.losses)
        weighted = [settings.triplet_weight * triplet, settings.ce_weight * entropy]
        total = _total([*weighted, *extras.values()])
        return {"loss": total, "triplet": triplet, "cross_entropy": entropy, **extras}

    def _from_all_ranks(self, vectors: Tensor) -> Tensor:
        """Mine over the whole batch. Ranks average their gradients, so we scale ours up."""
        rank, ranks = self._ranks.process_index, self._ranks.num_processes
        if ranks == 1:
            return vectors
        parts = list(gather(vectors.detach()[None]))
        parts[rank] = parts[rank] + ranks * (vectors - vectors.detach())
        return torch.cat(parts, dim=1)


def _total(terms: list[Tensor]) -> Tensor:
    return sum(terms[1:], terms[0])


def _checked_extras(extras: dict[str, Tensor]) -> dict[str, Tensor]:
    for name, value in extras.items():
        if name in _LOGGED_NAMES or name.startswith(("validation_", "loading_")):
            raise InputError(f"the model's extra loss {name} has a name that the log uses already")
        if not isinstance(value, Tensor) or value.numel() != 1:
            raise InputError(f"the model's extra loss {name} must be a tensor of one number")
    return {name: value.float().reshape(()) for name, value in extras.items()}
