"""From what the user stated to the run that it stands for: a new one, or one to carry on."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from .._support.words import counted, listed
from ..datasets.clips import ClipDataset
from ..datasets.subsets import Selection
from ..errors import InputError
from ..models.own import OwnModel, own_spec
from ..models.recipes import DataFacts, Rule
from ..models.registry import OWN_MODULE, ModelSpec, is_own_model, model_spec
from ..store.reader import Store
from .devices import resolved_precision
from .provenance import TrainingData
from .runs import Run, load_run
from .settings import TrainSettings
from .trainer import Schedule
from .validation import held_out

_INPUT_SETTINGS = ("modality", "height", "width", "clip_len")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """What the caller asked for: the stores, the stated settings and any module of their own."""

    stores: list[Store]
    settings: TrainSettings
    module: OwnModel | None
    device: torch.device

    def stating(self, settings: dict[str, Any]) -> "Request":
        """The same request with these settings stated too."""
        stated = {**self.settings.stated, **settings}
        return replace(self, settings=TrainSettings.from_record(stated))

    @property
    def own_model(self) -> OwnModel | None:
        """The caller's own network, however they gave it."""
        name = self.settings.model
        is_file = is_own_model(name) and name != OWN_MODULE
        return name if self.module is None and is_file else self.module


@dataclass(frozen=True)
class Plan:
    """A run with all that training it needs.

    Attributes:
        run: The run, as far as it has come.
        spec: Its model.
        clips: Its training tracklets.
        parent: The run that a new one starts from.
        is_saved: Whether its checkpoint holds just this already.
    """

    run: Run
    spec: ModelSpec
    clips: ClipDataset
    parent: Run | None = None
    is_saved: bool = False


def new_plan(request: Request, path: Path) -> Plan:
    """A run that has not begun, with every setting filled in."""
    asked = request.settings
    parent = load_run(asked.from_run) if asked.from_run else None
    spec = _spec(request, parent)
    stated = {**asked.stated, "model": spec.name}
    if parent:
        inherited = {name: getattr(parent.settings, name) for name in _INPUT_SETTINGS}
        stated = inherited | parent.settings.of_model() | stated
    asked = TrainSettings(stated=stated)
    asked.check_model(spec)

    facts = _data_facts(request.stores, asked)
    values = asked.completed(spec, facts)
    if not values["height"]:
        values["height"], values["width"] = facts.size
    values["people_per_batch"] = min(values["people_per_batch"], facts.people)
    values["precision"] = resolved_precision(values["precision"], request.device)
    clips, data = _training_data(request.stores, TrainSettings.from_record(values))
    if isinstance(rule := values["epochs"], Rule):
        steps = Schedule(clips.pids, TrainSettings.from_record(values)).steps_per_epoch
        values["epochs"] = rule.apply(replace(facts, steps_per_epoch=steps))
    run = Run(path, TrainSettings.from_record(values), data)
    _require_sense(run, request.stores)
    if parent:
        _require_fit_to_fine_tune(parent, run)
        run.data = data.after(parent.data)
    return Plan(run, spec, clips, parent)


def continued_plan(request: Request, found: Run) -> Plan:
    """The run that is there already. What the request leaves unstated is taken from it."""
    there = found.settings.record()
    stated = dict(request.settings.stated)
    if (own := request.own_model) is not None:
        stated["model"] = own_spec(own).name
    if stated.get("precision") == "auto":
        del stated["precision"]
    if stated.get("people_per_batch", 0) >= found.data.classes == there["people_per_batch"]:
        del stated["people_per_batch"]
    epochs = max(stated.get("epochs", 0), there["epochs"])
    wanted = there | {"epochs": epochs}
    changes = [
        f"{name} was {there.get(name, 'not set')}, not {value}"
        for name, value in stated.items()
        if _plain(value) != wanted.get(name)
    ]
    if not changes:
        clips, data = _training_data(request.stores, found.settings)
        if data.digest != found.data.digest:
            changes.append(f"the data was other, from {listed(found.data.stores) or 'elsewhere'}")
    if changes:
        raise InputError(
            f"{found.path}: was trained with other settings ({'; '.join(changes)}); "
            "choose another output, or pass `overwrite=True` to start again"
        )
    resolved_precision(found.settings.precision, request.device)
    spec = found.spec(own)
    if found.code:
        found.model(spec)  # which refuses changed code
    run = replace(found, data=replace(found.data, stores=data.stores))
    if data.kind.differences(found.data.kind):  # version 1 could record a wrong frame length
        run.data = replace(run.data, kind=data.kind)
    if epochs > found.settings.epochs:
        run.settings = TrainSettings.from_record(wanted)
        run.extended_at = [*found.extended_at, *([len(found.history)] if found.finished else [])]
    return Plan(run, spec, clips, is_saved=run.record() == found.record())


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _spec(request: Request, parent: Run | None) -> ModelSpec:
    own, asked = request.own_model, request.settings
    if parent is None:
        if own is None and asked.model == OWN_MODULE:
            raise InputError("these settings are of a run with your own module; pass it too")
        return model_spec(asked.model) if own is None else own_spec(own)
    if own is None and asked.stated.get("model") not in (None, parent.settings.model):
        raise InputError(f"{parent.path}: is a run of {parent.settings.model}, not {asked.model}")
    if asked.pretrained or asked.weights:
        raise InputError("give only one of `from_run`, `pretrained` and `weights`")
    return parent.spec(own)


def _data_facts(stores: list[Store], settings: TrainSettings) -> DataFacts:
    for store in stores:
        if not store.split_count:
            raise InputError(
                f"{store.path}: has no split, since too few of its tracklets are known to be of "
                "named people; name them in a manifest, or with `eventreid label` and "
                "`eventreid relabel`"
            )
    held = {each.person for each in held_out(stores[0], settings.split, settings.validation_people)}
    people = len(set(Selection(stores, "train", settings.split, held).pids))
    if people < 2:
        raise InputError(
            f"{stores[0].path}: split {settings.split} has {counted(people, 'person')} to train "
            "on, and at least two are needed"
        )
    can_simulate = all(map(_can_simulate, stores)) and settings.modality == "event"
    return DataFacts(people, (stores[0].height, stores[0].width), can_simulate)


def _can_simulate(store: Store) -> bool:
    return store.has_pictures and store.is_simulated and not store.kind.is_voxels


def _training_data(
    stores: list[Store], settings: TrainSettings
) -> tuple[ClipDataset, TrainingData]:
    validation = held_out(stores[0], settings.split, settings.validation_people)
    clips = ClipDataset(
        stores,
        "train",
        settings.split,
        settings.clip_len,
        modality=settings.modality,
        height=settings.height,
        width=settings.width,
        without_people={each.person for each in validation},
    )
    data = TrainingData.of(clips, validation)
    return clips, replace(data, used_pictures=settings.virtual_motion > 0)


def _require_sense(run: Run, stores: list[Store]) -> None:
    settings = run.settings
    if (settings.eval_every or settings.keep_best) and not settings.validation_people:
        raise InputError(
            "test people never choose an epoch, so `eval_every` and `keep_best` need people held "
            "out of training; pass `validation_people=5`, or as many as you can spare"
        )
    if settings.keep_best and not settings.eval_every:
        raise InputError("`keep_best` chooses among the epochs that `eval_every` scores; give both")
    for store in stores if settings.virtual_motion else ():
        store.require_pictures()
        if store.kind.is_voxels or settings.modality != "event":
            raise InputError("`virtual_motion` makes only counts of events, not voxels or colours")


def _require_fit_to_fine_tune(parent: Run, run: Run) -> None:
    if run.data.kind.windows.voxel_bins != parent.data.kind.windows.voxel_bins:
        raise InputError(
            f"{run.data.store}: holds {run.data.kind}, and {parent.path} was trained on "
            f"{parent.data.kind}"
        )
    if set(run.data.validation_fingerprints) & set(parent.data.fingerprints):
        raise InputError(f"{parent.path}: was trained on these validation people")
    if differences := run.data.kind.differences(parent.data.kind):
        _log.info(f"The store differs from that of {parent.path}: {'; '.join(differences)}.")
