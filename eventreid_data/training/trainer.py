"""One model and its batches, epoch by epoch, on however many devices."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, islice

import torch
from accelerate import PartialState
from accelerate.utils import reduce
from torch import Tensor

from .._support.progress import progress_bar
from .._support.seeds import derive_seed
from ..datasets.batches import Draw, IdentitySampler
from ..datasets.clips import ClipDataset
from ..errors import InputError
from ..models.reid import ReidModel
from ..models.whitening import Whitening
from .devices import loader_workers, mixed_precision
from .feed import Batch, Feed
from .optimiser import learning_rate
from .replay import ReplayedStep
from .runs import Run
from .settings import TrainSettings
from .step import Step

_WHITENING_CLIPS = 4096
_WHITENING_SHARE = 0.05  # of the training steps, at most


class Schedule:
    """Which tracklets make each batch of each epoch."""

    def __init__(self, pids: list[int], settings: TrainSettings):
        people, clips = settings.people_per_batch, settings.clips_per_person
        self._sampler = IdentitySampler(pids, people, clips, settings.seed)
        self._passes = math.ceil(settings.epoch_steps / len(self._sampler))
        self.steps_per_epoch = self._passes * len(self._sampler)

    def batches(self, epoch: int) -> list[list[Draw]]:
        """The draws of each step of this epoch."""
        self._sampler.set_epoch(epoch * self._passes)
        return [batch for _ in range(self._passes) for batch in self._sampler]  # type: ignore[misc]


class Trainer:
    """All randomness is seeded per epoch, so a checkpoint needs only weights and Adam's state.

    Args:
        run: The run to carry on.
        model: Its network.
        clips: The training tracklets.
        ranks: This process's device and place.
        workers: The processes that load batches, or None to choose.
        replayable: Whether a GPU may record a step and replay it.
        progress: Show a bar while the frames are read.
    """

    def __init__(
        self,
        run: Run,
        model: ReidModel,
        clips: ClipDataset,
        ranks: PartialState,
        *,
        workers: int | None = None,
        replayable: bool = False,
        progress: bool = False,
    ):
        self._run, self._ranks, device = run, ranks, ranks.device
        self.model = model.to(device).train()
        if start_training := getattr(model.encoder, "start_training", None):
            start_training(device)
        self.schedule = Schedule(clips.pids, run.settings)
        with_grey = getattr(model.encoder, "wants_pictures", False)
        self._feed = Feed(clips, run.settings.virtual_motion, with_grey)
        with progress_bar("Reading frames", len(clips), shown=progress, transient=True) as advance:
            is_cached = self._feed.fill_cache(ranks.num_processes, advance)
        is_quick = is_cached and not run.settings.virtual_motion
        self._workers = 0 if workers is None and is_quick else loader_workers(device, workers)
        self._batches: Iterator[Batch] | None = None
        self._step = Step(run, self.model, ranks)
        self.step: Callable[[Batch], dict[str, Tensor]] = self._plain_step
        """Trains on one batch of the feed."""
        if replayable and device.type == "cuda" and ranks.num_processes == 1:
            self.step = ReplayedStep(self._step, device)

    def _plain_step(self, batch: Batch) -> dict[str, Tensor]:
        return self._step(self._on_device(batch))

    def _on_device(self, batch: Batch) -> Batch:
        return {
            name: each.to(self._ranks.device, non_blocking=True) for name, each in batch.items()
        }

    def batches(self, first_epoch: int) -> Iterator[Batch]:
        """This rank's share of every batch from `first_epoch` to the end of the run."""
        rank, ranks = self._ranks.process_index, self._ranks.num_processes
        epochs = map(self.schedule.batches, range(first_epoch, self._run.settings.epochs))
        plan = (draws[rank::ranks] for draws in chain.from_iterable(epochs))
        return self._feed.batches(plan, self._workers, pinned=self._ranks.device.type == "cuda")

    def epoch(self, number: int, advance: Callable[[int], None]) -> dict[str, float]:
        """Train epoch `number`, counted from 0, and return its means. Epochs come in order."""
        start = waiting_since = time.perf_counter()
        self._batches = self._batches or self.batches(number)
        self._seed(number)
        steps, loading_s, self._step.preparing_s = self.schedule.steps_per_epoch, 0.0, 0.0
        totals: dict[tuple[str, ...], Tensor] = {}
        for step, batch in enumerate(islice(self._batches, steps)):
            rate = learning_rate(self._run, number + (step + 0.5) / steps)
            self._step.optimiser.set_rate(rate)
            loading_s += time.perf_counter() - waiting_since
            parts = self.step(batch)
            names, values = tuple(parts), torch.stack(list(parts.values()))
            totals[names] = totals[names] + values if names in totals else values
            waiting_since = time.perf_counter()
            advance(1)
        means = self._means(totals, steps)
        if not math.isfinite(means["loss"]):
            raise InputError(f"the loss became {means['loss']} in epoch {number + 1}; lower `lr`")
        if self._ranks.device.type == "cpu":  # elsewhere the device augments, as part of its step
            loading_s += self._step.preparing_s
        times = {"seconds": time.perf_counter() - start, "loading_seconds": loading_s}
        return {"epoch": number + 1, "lr": rate, **means, **times}

    def _seed(self, epoch: int) -> None:
        seed = derive_seed(self._run.settings.seed, "epoch", epoch)
        torch.manual_seed(seed)
        if stream := self._step.augmentation_stream:
            stream.manual_seed(derive_seed(seed, self._ranks.process_index))

    def _means(self, totals: dict[tuple[str, ...], Tensor], steps: int) -> dict[str, float]:
        means: dict[str, float] = defaultdict(float)
        for names, values in totals.items():
            values = reduce(values, "mean") if self._ranks.num_processes > 1 else values
            for name, value in zip(names, values.tolist(), strict=True):
                means[name] += value / steps
        return means

    @torch.no_grad()
    def fit_whitening(self) -> None:
        """From stored training clips, not augmented. The model must be in eval mode."""
        model, settings = self.model, self._run.settings
        if not isinstance(model.whitening, Whitening):
            return
        batch_size = settings.people_per_batch * settings.clips_per_person
        affordable = _WHITENING_SHARE * len(self._run.history) * self.schedule.steps_per_epoch
        count = math.ceil(min(affordable, _WHITENING_CLIPS / batch_size))
        # Epochs below zero are never trained, so these draws are the whitening's own.
        plan = chain.from_iterable(map(self.schedule.batches, range(-1, -count - 1, -1)))
        embeddings, people = [], []
        for draws in islice(plan, count):
            batch = self._on_device(self._feed.stored(draws))
            clips = self._step.clips(batch)[:, :, : self._run.data.channels]
            with mixed_precision(settings.precision, self._ranks.device):
                features = model.features(clips)
            embeddings.append(model.neck(features.float()))
            people.append(batch["labels"])
        model.whitening.fit(torch.cat(embeddings), torch.cat(people))

    def optimiser_tensors(self) -> dict[str, Tensor]:
        """What a checkpoint needs beside the weights in order to carry on."""
        return self._step.optimiser.tensors()
