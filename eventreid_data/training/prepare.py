"""Setting a run up: its data, its folder, and whether it may resume."""

import hashlib
import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from .._support.files import PARTIAL_PREFIX, write_text
from .._support.seeds import derive_seed
from ..datasets import ClipDataset
from ..datasets.transforms import AUGMENTATIONS, Compose, Layout
from ..errors import InputError, require_choice
from ..events.windows import RECORDING_WINDOW_US, Windows
from ..models import model_settings
from ..store.reader import Store
from ..tracklets import Id, id_order
from . import runs
from .runs import Run, TrainingData
from .settings import TrainSettings

_OWN_NAMES = (runs.CHECKPOINT, runs.SETTINGS, runs.METRICS, runs.TENSORBOARD)


def training_clips(store: Store, settings: TrainSettings) -> ClipDataset:
    names = [name.strip() for name in settings.augment.split(",") if name not in ("", "none")]
    for name in names:
        require_choice("augment", name, AUGMENTATIONS)
    events = store.channels * (settings.modality != "rgb")
    layout = Layout(events, voxels=bool(store.settings["windows"]["voxel_bins"]))
    return ClipDataset(
        store,
        "train",
        settings.split,
        settings.clip_len,
        modality="both" if settings.eventnet == "grey" else settings.modality,
        transform=Compose([AUGMENTATIONS[name](layout) for name in names]),
        height=settings.height,
        width=settings.width,
        seed=settings.seed,
        without_people=validation_people(store, settings),
    )


def validation_people(store: Store, settings: TrainSettings) -> list[Id]:
    """Held out of the training half. The choice depends only on their names."""
    people = {tracklet.person for tracklet in store.split(settings.split).train}
    drawn = sorted(people, key=lambda person: derive_seed(0, "validation", person))
    return drawn[: settings.validation_people]


def _windows(store: Store) -> dict[str, Any]:
    windows, fps = Windows(**store.settings["windows"]), store.settings.get("fps")
    interval_us = round(1e6 / fps) if fps else RECORDING_WINDOW_US
    return asdict(replace(windows, window_us=interval_us) if windows.per_image else windows)


def planned_run(path: Path, clips: ClipDataset, settings: TrainSettings) -> Run:
    """The run that these settings ask for, with every default filled in."""
    of_model = model_settings(settings.model, settings.of_model())
    people = max(2, min(settings.people_per_batch, clips.num_people))
    settings = replace(
        settings, people_per_batch=people, height=clips.height, width=clips.width, **of_model
    )
    store, tracklets = clips.store, clips.tracklets
    contents = [store.settings, [(each.key, each.person, each.fingerprint) for each in tracklets]]
    data = TrainingData(
        store=str(store.path.resolve()),
        source=store.source,
        channels=store.channels if settings.eventnet == "grey" else clips.channels,
        windows=_windows(store),
        validation_people=validation_people(store, settings),
        people=sorted({tracklet.person for tracklet in tracklets}, key=id_order),
        fingerprints=sorted({tracklet.fingerprint for tracklet in tracklets}),
        digest=hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest(),
    )
    return Run(path, settings, data, [], {})


def require_run_or_nothing(path: Path) -> None:
    """Not even --overwrite may touch files that we did not write."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: is a file, and a run is a folder")
    if runs.split_runs(path):
        raise InputError(f"{path}: holds the runs of --split all; choose another folder")
    taken = any((path / name).exists() for name in _OWN_NAMES)
    if taken and not (path / runs.CHECKPOINT).exists():
        raise InputError(f"{path}: holds files that a run would replace; choose another folder")


def resumed(planned: Run, overwrite: bool) -> Run:
    """What the folder already holds of this run; anything else there is refused by name."""
    if overwrite or not (planned.path / runs.CHECKPOINT).exists():
        return planned
    found = Run.read(planned.path)
    there, now = vars(found.settings), vars(planned.settings)
    changes = [
        f"{name} was {there[name]}, not {now[name]}" for name in now if there[name] != now[name]
    ]
    if found.data.digest != planned.data.digest and not changes:
        changes.append(f"the data was other, from {found.data.store}")
    if changes:
        raise InputError(
            f"{planned.path}: was trained with other settings ({'; '.join(changes)}); "
            "choose another output, or pass --overwrite to start again"
        )
    return replace(found, data=planned.data)


def write_logs(run: Run) -> None:
    """The checkpoint is the record; these are copies of it for people and other tools."""
    write_text(run.path / runs.SETTINGS, json.dumps(vars(run.settings), indent=2) + "\n")
    write_text(run.path / runs.METRICS, "".join(json.dumps(row) + "\n" for row in run.history))


def clear_leftovers(run: Run) -> None:
    for partial in run.path.glob(f"{PARTIAL_PREFIX}*"):
        partial.unlink()
    if not run.history:
        shutil.rmtree(run.path / runs.TENSORBOARD, ignore_errors=True)
