"""Carrying a planned run through its epochs, with checkpoints, logs and validation."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import torch
from accelerate import PartialState
from torch import Tensor

from .._support.seeds import derive_seed
from ..datasets.clip_frames import evenly_spread
from ..errors import InputError
from ..models.layers.fusion import fusing
from ..models.layers.lif import NormLIF
from ..models.own import code_hash, faults_shown_in, file_of
from ..models.reid import ReidModel
from .devices import tuned_for_speed
from .memory import explained_out_of_memory, require_room
from .planning import Plan
from .trainer import Trainer
from .validation import Validation
from .watching import Watcher

_SAVE_SPACING = 100
"""A run trains this many times as long as a save took before it saves again."""
_PIXELS_WORTH_COMPILING = 1e8
_CLIPS_FOR_STATISTICS = 4


@dataclass(frozen=True)
class TrainOptions:
    """How the work is done. These may change between the parts of a resumed run.

    Args:
        device: "auto", "cpu", "cuda" or "mps".
        workers: The processes that load batches. By default a GPU gets some where it needs them.
        compile: Compile the neurons of a spiking network, or the whole of any other. On a GPU,
            a spiking network's step is also recorded and replayed. By default only neurons are
            compiled, and only when the run is long enough to repay the seconds that it takes.
        overwrite: Start again, and replace what the folder holds once the new run is finished.
        progress: Show progress.
    """

    device: str = "auto"
    workers: int | None = None
    compile: bool | None = None
    overwrite: bool = False
    progress: bool = False


def fit(plan: Plan, ranks: PartialState, options: TrainOptions) -> None:
    """Train what remains of the run, saving it in its folder as it goes."""
    run, settings = plan.run, plan.run.settings
    if run.finished and plan.is_saved:
        if ranks.is_main_process:
            run.write_logs()
        return
    validation = Validation(plan.clips.store, settings) if settings.validation_people else None
    with ExitStack() as held:
        held.enter_context(explained_out_of_memory())
        held.enter_context(faults_shown_in(file_of(plan.spec)))
        model = _starting_model(plan)
        if run.finished:
            run.tensors = run.tensors or _weights(_with_statistics(model, plan))
            _save(plan, ranks)
            return
        _require_workable_batch(plan, model, ranks)
        held.enter_context(tuned_for_speed(ranks.device))
        shown = options.progress and ranks.is_main_process
        compiles_whole = bool(options.compile) and not _has_neurons(model)
        trainer = Trainer(
            run,
            model,
            plan.clips,
            ranks,
            workers=options.workers,
            replayable=plan.spec.replayable and bool(options.compile) and not compiles_whole,
            progress=shown,
        )
        if compiles_whole:
            model.encoder.compile()
        held.enter_context(
            fusing(_is_long(plan, trainer) if options.compile is None else options.compile)
        )
        ranks.wait_for_everyone()  # no rank may write before all have read
        if not run.tensors:
            run.tensors = _weights(model)
            _save(plan, ranks)
        watcher = Watcher(run, plan.clips, trainer.schedule.steps_per_epoch, ranks, shown)
        _train_epochs(plan, trainer, validation, held.enter_context(watcher), ranks)


def _train_epochs(
    plan: Plan,
    trainer: Trainer,
    validation: Validation | None,
    watcher: Watcher,
    ranks: PartialState,
) -> None:
    run, settings = plan.run, plan.run.settings
    # A finished run that kept its best epoch holds that as its model.
    best = run.part("best") or (run.part("model") if run.part("last") else {})
    next_save = 0.0
    for epoch in range(len(run.history), settings.epochs):
        run.history.append(row := trainer.epoch(epoch, watcher.advance))
        is_due = settings.eval_every and (epoch + 1) % settings.eval_every == 0
        if run.finished or is_due:
            with _evaluating(trainer.model):
                start = time.perf_counter()
                trainer.fit_whitening()
                row["seconds"] += time.perf_counter() - start
                row |= validation.scores(trainer.model, ranks) if validation else {}
            if settings.keep_best and run.best_epoch is row:
                best = _weights(trainer.model, prefix="")
        watcher.finish_epoch(row)
        # Where epochs are short, saving each would cost more than a crash could lose.
        if (start := time.monotonic()) >= next_save or run.finished:
            run.tensors = _checkpoint_tensors(trainer, best, run.finished)
            _save(plan, ranks)
            next_save = time.monotonic() + _SAVE_SPACING * (time.monotonic() - start)


def _checkpoint_tensors(
    trainer: Trainer, best: dict[str, Tensor], finished: bool
) -> dict[str, Tensor]:
    def under(prefix: str) -> dict[str, Tensor]:
        return {f"{prefix}/{name}": each for name, each in best.items()}

    if not finished:
        return _weights(trainer.model) | under("best") | trainer.optimiser_tensors()
    return under("model") | _weights(trainer.model, "last/") if best else _weights(trainer.model)


def _weights(model: ReidModel, prefix: str = "model/") -> dict[str, Tensor]:
    return {prefix + name: each.to("cpu", copy=True) for name, each in model.state_dict().items()}


def _save(plan: Plan, ranks: PartialState) -> None:
    if ranks.is_main_process:
        plan.run.path.mkdir(parents=True, exist_ok=True)
        plan.run.save()


def _starting_model(plan: Plan) -> ReidModel:
    run, settings = plan.run, plan.run.settings
    torch.manual_seed(derive_seed(settings.seed, "weights"))
    if run.tensors:
        model = run.model(plan.spec)
        if last := run.part("last"):
            model.load_state_dict(last)
        return model.train()
    model = run.new_model(plan.spec, settings.weights or settings.pretrained)
    run.parameters, run.code = model.parameter_count(), code_hash(plan.spec, model.encoder)
    if getattr(model.encoder, "wants_pictures", False):
        for store in plan.clips.stores:
            store.require_pictures()
        run.data = replace(run.data, used_pictures=True)
    if plan.parent:
        learned = plan.parent.model(plan.spec)
        try:
            model.encoder.load_state_dict(learned.encoder.state_dict())
            model.neck.load_state_dict(learned.neck.state_dict())
        except RuntimeError as error:
            raise InputError(
                f"{plan.parent.path}: its weights do not fit a network of these settings; leave "
                "out those that change the network's shape"
            ) from error
    return model.train()


@torch.no_grad()
def _with_statistics(model: ReidModel, plan: Plan) -> ReidModel:
    """An untrained spiking network is silent until it has seen a batch, so show it one."""
    is_spiking = any(hasattr(layer, "binary_steps") for layer in model.modules())
    if is_spiking and not plan.parent:
        places = evenly_spread(len(plan.clips), _CLIPS_FOR_STATISTICS)
        with fusing(False):
            model(torch.stack([plan.clips[place]["img"] for place in places]))
    return model


def _require_workable_batch(plan: Plan, model: ReidModel, ranks: PartialState) -> None:
    settings = plan.run.settings
    clips, spare = divmod(
        settings.people_per_batch * settings.clips_per_person, ranks.num_processes
    )
    if spare:
        raise InputError(f"a batch cannot be shared evenly by {ranks.num_processes} devices")
    if ranks.device.type == "cpu":
        shape = (clips, settings.clip_len, plan.run.data.channels, settings.height, settings.width)
        require_room(model, shape, settings.precision)


def _has_neurons(model: ReidModel) -> bool:
    return any(isinstance(layer, NormLIF) for layer in model.modules())


def _is_long(plan: Plan, trainer: Trainer) -> bool:
    """It goes by the whole run, so that a resumed one computes just as it began."""
    settings = plan.run.settings
    frames = settings.people_per_batch * settings.clips_per_person * settings.clip_len
    steps = settings.epochs * trainer.schedule.steps_per_epoch
    return steps * frames * settings.height * settings.width > _PIXELS_WORTH_COMPILING


@contextmanager
def _evaluating(model: ReidModel) -> Iterator[None]:
    model.eval()
    try:
        yield
    finally:
        model.train()
