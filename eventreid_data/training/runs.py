"""A training run on disk: a checkpoint, and copies of its settings and its log."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from torch import Tensor

from .._support.files import settle, write_text
from .._support.words import counted
from ..datasets.named import ILIDSVID, MARS, PRID2011
from ..errors import InputError
from ..models.checkpoints import load_checkpoint, save_checkpoint
from ..models.factory import build_model
from ..models.own import OwnModel, code_hash, own_spec
from ..models.registry import OWN_MODULE, ModelSpec, is_own_model, model_spec
from ..models.reid import ReidModel
from ..store.reader import Store
from ..store.schema import StoredTracklet
from ..tracklets import Id
from .folders import CHECKPOINT, METRICS, SETTINGS, member_folders
from .migration import from_version_1
from .provenance import TrainingData
from .settings import TrainSettings

# Releases of one dataset, whose footage differs and whose people do not.
_SAME_PEOPLE = (MARS.sources, PRID2011.sources, ILIDSVID.sources)


@dataclass(repr=False)
class Run:
    """A network with the record of its training. `train` and `load_run` give one.

    Attributes:
        path: Its folder, or its checkpoint if that stands alone.
        settings: Every setting, as it was resolved.
        data: Who and what it was trained on.
        history: The mean losses, the time and any validation score of each finished epoch.
        tensors: Its weights, and until it is finished, the optimiser's state.
        parameters: The number of weights that embedding needs.
        code: A hash of the code of a user's own network.
        extended_at: The epochs after which it was finished and then trained further.
    """

    path: Path
    settings: TrainSettings
    data: TrainingData
    history: list[dict[str, float]] = field(default_factory=list)
    tensors: dict[str, Tensor] = field(default_factory=dict)
    parameters: int = 0
    code: str | None = None
    extended_at: list[int] = field(default_factory=list)

    def __repr__(self) -> str:
        epochs = f"{len(self.history):,} of {counted(self.settings.epochs, 'epoch')}"
        people = counted(self.data.classes, "person")
        return f"<Run {self.path}: {self.settings.model}, {epochs} on {people}>"

    @property
    def finished(self) -> bool:
        """Whether every epoch has been trained."""
        return len(self.history) == self.settings.epochs

    @property
    def checkpoint(self) -> Path:
        """The file that holds all of it."""
        return _checkpoint_of(self.path)

    @property
    def used_pictures(self) -> bool:
        """Whether a store's pictures helped to train it on events."""
        return self.data.used_pictures

    @property
    def needs_module(self) -> bool:
        """Whether its network is a user's own, which must be named again to use it."""
        return is_own_model(self.settings.model)

    @property
    def best_epoch(self) -> dict[str, float] | None:
        """The row of `history` with the highest validation mAP, the later of equals."""
        scored = [row for row in self.history[::-1] if "validation_map" in row]
        return max(scored, key=lambda row: row["validation_map"], default=None)

    def has_seen(self, tracklet: StoredTracklet) -> bool:
        """Whether this footage was trained on, under whatever name."""
        return tracklet.fingerprint in self._footage

    @cached_property
    def _footage(self) -> frozenset[str]:
        return frozenset(self.data.fingerprints)

    def knows_name(self, store: Store, person: Id) -> bool:
        """Whether somebody of this name, in a store of the same dataset, was trained on."""
        same = next((each for each in _SAME_PEOPLE if store.source in each), (store.source,))
        return any(person in self.data.names.get(source, ()) for source in same)

    def own_store(self) -> Store:
        """Open the store that it was trained on, or ask for one if that is gone."""
        if self.data.store is None or not Path(self.data.store).is_dir():
            cause = f"its store is no longer at {self.data.store}" if self.data.store else None
            raise InputError(f"{self.path}: {cause or 'it names no store'}; name a store to use")
        return Store(self.data.store)

    def spec(self, module: OwnModel | None = None) -> ModelSpec:
        """Its model. A user's own comes only from `module`, never from a name in the checkpoint."""
        name = self.settings.model
        if module is None and name == OWN_MODULE:
            raise InputError(
                f"{self.path}: was trained with your own module; pass it again, as the argument "
                "module in Python"
            )
        if module is None and self.needs_module:
            raise InputError(
                f"{self.path}: was trained with your own model, and code is never run because a "
                f"checkpoint names it; name the file again, as in `model={name}` "
                "(in Python, module=...)"
            )
        if module is not None and not self.needs_module and module != name:
            raise InputError(f"{self.path}: was trained with {name}, not with a network of yours")
        return model_spec(name) if module is None else own_spec(module)

    def new_model(self, spec: ModelSpec, pretrained: bool | str = False) -> ReidModel:
        """Its network with fresh weights."""
        settings = self.settings
        facts: dict[str, Any] = {
            "channels": self.data.channels,
            "height": settings.height,
            "width": settings.width,
            "clip_len": settings.clip_len,
            "num_classes": self.data.classes,
            "modality": settings.modality,
            "pretrained": pretrained,
        }
        given = {name: value for name, value in settings.of_model().items() if name in spec.options}
        return build_model(spec, spec.settings(given), facts)

    def model(self, module: OwnModel | ModelSpec | None = None) -> ReidModel:
        """The trained network, in eval mode.

        Args:
            module: For a run of your own network, that network again: a module, which is copied,
                or "FILE.py:NAME". It is refused if its code has changed.
        """
        spec = module if isinstance(module, ModelSpec) else self.spec(module)
        model = self.new_model(spec)
        if self.code not in (None, code_hash(spec, model.encoder)):
            raise InputError(
                f"{self.path}: the code of {spec.name} has changed since this run was trained; "
                "restore it, or train again into another folder or with `overwrite=True`"
            )
        try:
            model.load_state_dict(self.part("model"))
        except RuntimeError as error:
            raise InputError(f"{self.path}: its weights do not fit this network") from error
        return model.eval()

    def part(self, prefix: str) -> dict[str, Tensor]:
        """The tensors under a prefix such as "model", without it."""
        start = f"{prefix}/"
        named = self.tensors.items()
        return {name.removeprefix(start): each for name, each in named if name.startswith(start)}

    def record(self) -> dict[str, Any]:
        """All but the tensors, as plain values."""
        return {
            "settings": self.settings.record(),
            "data": self.data.record(),
            "history": self.history,
            "parameters": self.parameters,
            "code": self.code,
            "extended_at": self.extended_at,
        }

    def save(self) -> None:
        """Write the checkpoint, which is the record, and then its copies for people to read."""
        save_checkpoint(self.path / CHECKPOINT, self.tensors, self.record())
        self.write_logs()

    def write_logs(self) -> None:
        """Write `settings.json` and `metrics.jsonl`."""
        write_text(self.path / SETTINGS, json.dumps(self.settings.record(), indent=2) + "\n")
        write_text(self.path / METRICS, "".join(json.dumps(row) + "\n" for row in self.history))

    @classmethod
    def read(cls, path: Path) -> "Run":
        """The run in a folder or a checkpoint, finished or not."""
        if path.is_dir():
            settle(path)
        if not _checkpoint_of(path).is_file():
            raise InputError(f"{path}: {_why_no_run(path)}")
        tensors, record = load_checkpoint(_checkpoint_of(path))
        if record.pop("version") == 1:
            record = from_version_1(record, tensors)
        settings = TrainSettings.from_record(record.pop("settings"))
        data = TrainingData.from_record(record.pop("data"))
        return cls(path, settings, data, tensors=tensors, **record)


def _checkpoint_of(path: Path) -> Path:
    return path if path.is_file() else path / CHECKPOINT


def _why_no_run(path: Path) -> str:
    if members := member_folders(path):
        return f"holds several runs; name one of them, such as {members[0]}"
    return f"holds no {CHECKPOINT}" if path.exists() else "no such run"


def load_run(path: str | Path | Run) -> Run:
    """Open a finished run.

    Args:
        path: Its folder, or its checkpoint file.

    Example:
        >>> load_run("my-run").history[-1]["loss"]
    """
    run = path if isinstance(path, Run) else Run.read(Path(path))
    if not run.finished:
        raise InputError(
            f"{run.path}: stopped after {len(run.history)} of {run.settings.epochs} epochs; "
            "run the same train command to finish it"
        )
    return run


def member_runs(path: Path) -> list[Path]:
    """The runs in a folder of splits or seeds, if any. A partial or mixed set is refused."""
    members = member_folders(path)
    first: dict[str, Any] = {}
    for member in members:
        if not _checkpoint_of(member).exists():
            raise InputError(f"{member}: is not trained yet; run the same train command to finish")
        run = load_run(member)
        facts = run.settings.record() | {"split": 0, "seed": 0, "the code": run.code}
        facts["the frames"] = run.data.kind
        first = first or facts
        for name in (name for name in facts if facts[name] != first.get(name)):
            raise InputError(
                f"{path}: mixes runs that differ in {name}, such as {members[0].name} and "
                f"{member.name}; train them all again with `overwrite=True`"
            )
    return members
