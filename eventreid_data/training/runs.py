"""A training run on disk: resolved settings, a checkpoint, and logs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from .._support.listing import list_folder
from ..errors import InputError
from ..models import OWN_MODEL, ReidModel, create_model
from ..models.checkpoints import load_checkpoint, save_checkpoint
from ..models.reid import ClipShape, embedding_width
from ..tracklets import Id
from .settings import TrainSettings

CHECKPOINT = "checkpoint.safetensors"
SETTINGS = "settings.json"
METRICS = "metrics.jsonl"
TENSORBOARD = "tensorboard"
SPLIT_PREFIX = "split-"


@dataclass(frozen=True)
class TrainingData:
    """Who a run has seen, so that it is never scored on them."""

    store: str
    source: str
    channels: int
    windows: dict[str, Any]
    """The arguments of `accumulate` that cut raw events as the store's were cut."""
    people: list[Id]
    validation_people: list[Id]
    fingerprints: list[str]
    digest: str
    """Of the store's settings and training tracklets; a run resumes only on the same."""


@dataclass
class Run:
    path: Path
    settings: TrainSettings
    data: TrainingData
    history: list[dict[str, float]]
    """One entry per finished epoch."""
    tensors: dict[str, Tensor]

    @property
    def finished(self) -> bool:
        return len(self.history) == self.settings.epochs

    @property
    def shape(self) -> ClipShape:
        assert self.settings.height
        assert self.settings.width
        return ClipShape(self.data.channels, self.settings.height, self.settings.width)

    def new_model(
        self, module: nn.Module | None = None, pretrained: bool | str = False
    ) -> ReidModel:
        settings, shape, classes = self.settings, self.shape, len(self.data.people)
        if module is not None:
            dimension = embedding_width(module, shape, settings.clip_len)
            return ReidModel(module, dimension, classes, **settings.of_model())
        if settings.model == OWN_MODEL:
            raise InputError(f"{self.path}: was trained with your own module; pass it as `module`")
        return create_model(
            settings.model,
            classes,
            shape.height,
            shape.width,
            pretrained,
            channels=shape.channels,
            **settings.of_model(),
        )

    def model(self, module: nn.Module | None = None) -> ReidModel:
        """The trained network, in eval mode."""
        model = self.new_model(module)
        try:
            model.load_state_dict(self.part("model"))
        except RuntimeError as error:
            raise InputError(f"{self.path}: its weights do not fit this network") from error
        return model.eval()

    def part(self, prefix: str) -> dict[str, Tensor]:
        named = ((name.partition("/"), tensor) for name, tensor in self.tensors.items())
        return {name: tensor for (part, _, name), tensor in named if part == prefix}

    def save(self) -> None:
        record = {"settings": vars(self.settings), "data": vars(self.data), "history": self.history}
        save_checkpoint(self.path / CHECKPOINT, self.tensors, record)

    @classmethod
    def read(cls, path: Path) -> "Run":
        if not (path / CHECKPOINT).is_file():
            cause = f"holds no {CHECKPOINT}" if path.exists() else "no such run"
            raise InputError(f"{path}: {cause}")
        tensors, record = load_checkpoint(path / CHECKPOINT)
        settings, data = TrainSettings(**record["settings"]), TrainingData(**record["data"])
        return cls(path, settings, data, record["history"], tensors)


def load_run(path: str | Path | Run) -> Run:
    """A finished run."""
    run = path if isinstance(path, Run) else Run.read(Path(path))
    if not run.finished:
        raise InputError(
            f"{run.path}: stopped after {len(run.history)} of {run.settings.epochs} epochs; "
            "run the same train command to finish it"
        )
    return run


def split_runs(path: Path) -> list[Path]:
    """The runs that `train --split all` made in `path`, if it did."""
    names = list_folder(path)[0] if path.is_dir() else []
    return [path / name for name in names if name.startswith(SPLIT_PREFIX)]
