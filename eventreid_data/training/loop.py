"""`train`: from a store to a finished run, resuming where an earlier call stopped."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from torch import nn

from .._support.files import require_outside, sole_writer
from .._support.progress import progress_bar
from .._support.seeds import derive_seed
from ..datasets import IdentitySampler
from ..errors import InputError
from ..models import OWN_MODEL, ReidModel, model_settings
from ..store.reader import Store, open_store
from . import prepare, runs
from .devices import loader_workers, make_accelerator
from .memory import explained_out_of_memory, require_room
from .runs import Run
from .settings import TrainSettings
from .trainer import Trainer

_SAVE_SPACING = 25


@dataclass(frozen=True)
class TrainOptions:
    """How the work is done. These may change between the parts of a resumed run."""

    device: str = "auto"
    workers: int | None = None
    compile: bool = False
    overwrite: bool = False
    progress: bool = False


def train(
    store: str | Path | Store,
    output: str | Path,
    settings: TrainSettings | None = None,
    options: TrainOptions | None = None,
    module: nn.Module | None = None,
) -> Run:
    """Train `settings.model`, or your own `module`, which maps `(B, T, C, H, W)` to `(B, D)`."""
    store, output = open_store(store), Path(output)
    settings, options = settings or TrainSettings(), options or TrainOptions()
    if module is not None:
        unset: dict[str, Any] = dict.fromkeys(
            settings.of_model().keys() - model_settings(OWN_MODEL, {})
        )
        settings = replace(settings, model=OWN_MODEL, **unset)
    require_outside(output, store.path)
    clips = prepare.training_clips(store, settings)
    planned = prepare.planned_run(output, clips, settings)
    people = planned.settings.people_per_batch
    sampler = IdentitySampler(clips.pids, people, settings.clips_per_person, settings.seed)
    accelerator = make_accelerator(options.device, settings.precision)
    prepare.require_run_or_nothing(output)

    with ExitStack() as held, explained_out_of_memory():
        if accelerator.is_main_process:
            output.mkdir(parents=True, exist_ok=True)
            held.enter_context(sole_writer(output))
        run = prepare.resumed(planned, options.overwrite)
        if not (run.tensors and run.finished):
            model = _starting_model(run, module, accelerator, options)
            workers = loader_workers(accelerator, options.workers)
            trainer = Trainer(run, model, clips, sampler, accelerator, workers)
            _run_epochs(run, trainer, len(sampler), accelerator, options.progress)
        if accelerator.is_main_process:
            prepare.write_logs(run)
        accelerator.wait_for_everyone()
    return run


def train_every_split(
    store: str | Path | Store,
    output: str | Path,
    settings: TrainSettings,
    options: TrainOptions | None = None,
) -> Iterator[Run]:
    """One run per split, in `output/split-K`."""
    store, output = open_store(store), Path(output)
    store.split(0)
    if (output / runs.CHECKPOINT).exists():
        raise InputError(f"{output}: holds the run of a single split; choose another folder")
    for split in range(store.split_count):
        folder = output / f"{runs.SPLIT_PREFIX}{split}"
        yield train(store, folder, replace(settings, split=split), options)


def _starting_model(
    run: Run, module: nn.Module | None, accelerator: Accelerator, options: TrainOptions
) -> ReidModel:
    settings = run.settings
    clips, spare = divmod(
        settings.people_per_batch * settings.clips_per_person, accelerator.num_processes
    )
    if spare:
        raise InputError(f"a batch cannot be shared evenly by {accelerator.num_processes} devices")
    torch.manual_seed(derive_seed(settings.seed, "weights"))
    pretrained = settings.weights or settings.pretrained
    model = run.model(module).train() if run.tensors else run.new_model(module, pretrained)
    if accelerator.device.type == "cpu" and not run.finished:
        require_room(model, (clips, settings.clip_len, *vars(run.shape).values()))
    if options.compile:
        model.encoder.compile()
    return model


def _run_epochs(
    run: Run, trainer: Trainer, steps: int, accelerator: Accelerator, progress: bool
) -> None:
    def keep() -> None:
        run.tensors = trainer.tensors(for_resuming=not run.finished)
        if accelerator.is_main_process:
            run.save()
            prepare.write_logs(run)

    accelerator.wait_for_everyone()  # no rank may write before all have read
    if accelerator.is_main_process:
        prepare.clear_leftovers(run)
    if not run.history:
        keep()
    epochs = range(len(run.history), run.settings.epochs)
    shown = progress and accelerator.is_main_process
    with ExitStack() as held:
        advance = held.enter_context(progress_bar("Steps", len(epochs) * steps, shown=shown))
        board = None
        if accelerator.is_main_process and epochs:
            from torch.utils.tensorboard.writer import SummaryWriter

            folder = run.path / runs.TENSORBOARD
            board = held.enter_context(SummaryWriter(folder, purge_step=epochs.start + 1))
        next_save = 0.0
        for epoch in epochs:
            run.history.append(trainer.epoch(epoch, advance))
            if board:
                for name, value in run.history[-1].items():
                    board.add_scalar(f"train/{name}", value, epoch + 1)
                board.flush()
            # Where epochs are short, saving each would cost more than a crash could lose.
            if (start := time.monotonic()) >= next_save or run.finished:
                keep()
                next_save = start + _SAVE_SPACING * (time.monotonic() - start)
