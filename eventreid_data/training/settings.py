"""Settings of a training run: a recipe, overridden by a file, overridden by flags."""

import difflib
import json
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ..errors import InputError, require_choice, require_range
from ..text import read_text


def _setting(default: Any, meaning: str, kind: type | None = None, **facts: Any) -> Any:
    return field(
        default=default, metadata={"help": meaning, "type": kind or type(default), **facts}
    )


def _model_setting(kind: type, meaning: str, **facts: Any) -> Any:
    """Left as None, it takes the default of the model that has it."""
    return _setting(None, meaning, kind, of_model=True, **facts)


@dataclass(frozen=True)
class TrainSettings:
    """The defaults are S³CE-Net's recipe. Use `resolve` to get the recipe of any model."""

    model: str = _setting("s3ce", "s3ce, sew-resnet18, cmtc, agw, or a timm name like resnet18.")
    recipe: str = _setting("paper", "The defaults of all other settings.", choices=("paper",))
    split: int = _setting(0, "The store's split to train on.", low=0)
    seed: int = _setting(0, "Seeds the weights, batches and augmentation.")
    pretrained: bool = _setting(False, "Start from the backbone's ImageNet weights.")
    weights: str | None = _setting(None, "Start from this backbone file or hub repository.", str)
    modality: str = _setting("event", "The input.", choices=("event", "rgb", "both"))
    height: int | None = _setting(None, "Input height; the store's by default.", int, low=1)
    width: int | None = _setting(None, "Input width; the store's by default.", int, low=1)
    clip_len: int = _setting(8, "Frames per clip.", low=1)
    people_per_batch: int = _setting(4, "P of the P×K batch, over all devices.", low=2)
    clips_per_person: int = _setting(4, "K of the P×K batch.", low=2)
    augment: str = _setting("flip,shift", "Any of flip, shift and erase with commas, or none.")
    epochs: int = _setting(100, "With 0, the untrained network is saved.", low=0)
    lr: float = _setting(3.5e-4, "Adam's learning rate.", low=0)
    lr_step: int = _setting(30, "Epochs between drops of the rate.", low=1)
    lr_factor: float = _setting(1 / 3, "What each drop multiplies the rate by.", low=0)
    weight_decay: float = _setting(0.0, "Adam's L2 penalty.", low=0)
    triplet: str = _setting("hard", "How pairs are mined.", choices=("hard", "weighted"))
    margin: float = _setting(0.3, "Margin of the hard triplet loss.", low=0)
    triplet_weight: float = _setting(1.0, "Weight of the triplet loss.", low=0)
    ce_weight: float = _setting(0.1, "Weight of the cross-entropy loss.", low=0)
    label_smoothing: float = _setting(0.1, "Of the cross-entropy loss.", low=0, high=1)
    precision: str = _setting("no", "Mixed precision.", choices=("no", "bf16", "fp16"))

    ssam: str | None = _model_setting(
        str, "s3ce: the stages with attention.", choices=("both", "shallow", "deep", "off")
    )
    attention: str | None = _model_setting(
        str, "s3ce: the frames attended to.", choices=("causal", "literal", "full", "zero")
    )
    stfs: str | None = _model_setting(
        str, "s3ce: the sampled branches.", choices=("both", "spatial", "temporal", "off")
    )
    tau: float | None = _model_setting(float, "s3ce: the neurons' time constant, in frames.")
    threshold: float | None = _model_setting(float, "s3ce: the neurons' firing threshold.")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, facts = getattr(self, setting.name), setting.metadata
            if value is None and setting.default is None:
                continue
            value = _typed(setting.name, value, facts["type"])
            if "choices" in facts:
                require_choice(setting.name, value, facts["choices"])
            if "low" in facts:
                require_range(setting.name, value, facts["low"], facts.get("high", float("inf")))
            object.__setattr__(self, setting.name, value)
        if (self.height is None) != (self.width is None):
            raise InputError("give both height and width, or neither")

    @classmethod
    def resolve(cls, file: Path | None = None, **given: Any) -> "TrainSettings":
        """The model's recipe, then the TOML or JSON `file`, then whatever is given here."""
        chosen = (read_settings(file) if file else {}) | given
        return cls(**_PAPER_RECIPES.get(chosen.get("model", cls.model), {}) | chosen)

    def of_model(self) -> dict[str, Any]:
        names = (each.name for each in fields(self) if each.metadata.get("of_model"))
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


_PAPER_RECIPES: dict[str, dict[str, Any]] = {}


def _typed(name: str, value: Any, kind: type) -> Any:
    if kind is float and type(value) is int:
        return float(value)
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        words = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
        raise InputError(f"{name} must be {words[kind]}, not {value!r}")
    return value


_PARSERS: dict[str, Callable[[str], Any]] = {".toml": tomllib.loads, ".json": json.loads}


def read_settings(path: Path) -> dict[str, Any]:
    """Names are those of the flags, with hyphens or underscores, in any letter case."""
    require_choice(f"{path}: its ending", path.suffix.lower(), _PARSERS)
    text = read_text(path)
    known = [each.name for each in fields(TrainSettings)]
    try:
        settings = {}
        for spelled, value in dict(_PARSERS[path.suffix.lower()](text)).items():
            name = spelled.strip().lower().replace("-", "_")
            if name not in known:
                hints = difflib.get_close_matches(name, known, 1)
                raise InputError(f"no setting {spelled}" + "".join(f"; try {h}" for h in hints))
            if name in settings:
                raise InputError(f"{name} is given twice")
            settings[name] = value
        TrainSettings(**{"height": 1, "width": 1} | settings)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error
    return settings
