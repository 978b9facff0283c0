"""Settings of a training run: a recipe, overridden by a file, overridden by flags."""

import difflib
import json
import math
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from .._support.text import read_text
from ..errors import InputError, require_choice, require_range

_FROM_RECIPE: Any = object()

_CMTC_RECIPE = {
    "height": 256,
    "width": 128,
    "people_per_batch": 8,
    "epochs": 400,
    "lr": 3e-4,
    "lr_step": 50,
    "lr_factor": 0.1,
    "weight_decay": 5e-4,
    "triplet": "weighted",
    "ce_weight": 1.0,
}
_TUNED_RECIPE = {
    "clip_len": 4,
    "people_per_batch": 8,
    "clips_per_person": 2,
    "augment": "flip,zoom,erase,reverse,gain",
    "epochs": 200,
    "lr": 1e-3,
    "schedule": "cosine",
    "ce_weight": 1.0,
    "neck": True,
    "scaling": "rms",
}
# The paper leaves these open. On raw firing rates, hard mining compares how active two clips are,
# and the network does not learn.
_SPIKING_RECIPES: dict[str, dict[str, Any]] = {
    "paper": {"threshold": 0.5, "neck": True, "triplet": "all", "unit_triplet": True},
    "tuned": {"threshold": 0.5, "stfs": "off"},
}


def _recipe(name: str, model: str) -> dict[str, Any]:
    """What differs from the settings' own defaults, which are those of S³CE-Net's paper."""
    papers = _CMTC_RECIPE if model in ("cmtc", "agw") else {}
    spiking = _SPIKING_RECIPES.get(name, {}) if model in ("s3ce", "sew-resnet18") else {}
    return (_TUNED_RECIPE if name == "tuned" else papers) | spiking


def _setting(default: Any, meaning: str, kind: type | None = None, **facts: Any) -> Any:
    facts |= {"default": default, "help": meaning, "type": kind or type(default)}
    return field(default=_FROM_RECIPE, metadata=facts)


def _model_setting(kind: type, meaning: str, **facts: Any) -> Any:
    """Left as None, it takes the default of the model that has it."""
    return _setting(None, meaning, kind, of_model=True, **facts)


@dataclass(frozen=True)
class TrainSettings:
    """Whatever is not given comes from the recipe."""

    model: str = _setting("s3ce", "s3ce, sew-resnet18, cmtc, agw, or a timm name like resnet18.")
    recipe: str = _setting(
        "paper", "All other defaults: tuned for s3ce, else its paper's.", choices=("paper", "tuned")
    )
    split: int = _setting(0, "The store's split to train on.", low=0)
    validation_people: int = _setting(0, "Hold these training people out, and score them.", low=0)
    seed: int = _setting(0, "Seeds the weights, batches and augmentation.")
    pretrained: bool = _setting(False, "Start from the backbone's ImageNet weights.")
    weights: str | None = _setting(None, "Start from this backbone file or hub repository.", str)
    modality: str = _setting("event", "The input.", choices=("event", "rgb", "both"))
    height: int | None = _setting(None, "Input height; the store's by default.", int, low=1)
    width: int | None = _setting(None, "Input width; the store's by default.", int, low=1)
    clip_len: int = _setting(8, "Frames per clip.", low=1)
    people_per_batch: int = _setting(4, "P of the P×K batch, over all devices.", low=2)
    clips_per_person: int = _setting(4, "K of the P×K batch.", low=2)
    augment: str = _setting("flip,shift", "Of flip,shift,zoom,erase,reverse,gain; or none.")
    epochs: int = _setting(100, "With 0, the untrained network is saved.", low=0)
    lr: float = _setting(3.5e-4, "Adam's learning rate.", low=0)
    schedule: str = _setting("step", "Drops, or warm-up and decay.", choices=("step", "cosine"))
    lr_step: int = _setting(30, "Epochs between drops of the rate.", low=1)
    lr_factor: float = _setting(1 / 3, "What each drop multiplies the rate by.", low=0)
    weight_decay: float = _setting(0.0, "Adam's L2 penalty.", low=0)
    triplet: str = _setting("hard", "How pairs are mined.", choices=("hard", "all", "weighted"))
    unit_triplet: bool = _setting(False, "Take the triplet loss on vectors of length 1.")
    margin: float = _setting(0.3, "Margin of the triplet loss.", low=0)
    triplet_weight: float = _setting(1.0, "Weight of the triplet loss.", low=0)
    ce_weight: float = _setting(0.1, "Weight of the cross-entropy loss.", low=0)
    label_smoothing: float = _setting(0.1, "Of the cross-entropy loss.", low=0, high=1)
    perceptual_weight: float = _setting(1.0, "cmtc: weight of the loss on VGG's features.", low=0)
    vgg_weights: str | None = _setting(None, "cmtc: a file of VGG-16 weights, not the hub's.", str)
    precision: str = _setting("no", "Mixed precision.", choices=("no", "bf16", "fp16"))

    scaling: str | None = _model_setting(
        str, "log(1 + count), or that at one strength per frame.", choices=("log", "rms")
    )
    neck: bool | None = _model_setting(bool, "Batch normalisation of the embedding.")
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
    backbone: str | None = _model_setting(
        str, "cmtc, agw: the encoder.", choices=("resnet50", "resnet18")
    )
    eventnet: str | None = _model_setting(
        str, "cmtc: what EventNet learns to draw.", choices=("events", "grey", "off")
    )
    mc: bool | None = _model_setting(bool, "cmtc: modality collaboration.")
    tc: bool | None = _model_setting(bool, "cmtc: temporal collaboration.")

    def __post_init__(self) -> None:
        model = "s3ce" if self.model is _FROM_RECIPE else self.model
        usual = "tuned" if model == "s3ce" else "paper"
        name = usual if self.recipe is _FROM_RECIPE else self.recipe
        recipe = _recipe(name, model) | {"recipe": name}
        if (self.height is _FROM_RECIPE) != (self.width is _FROM_RECIPE):
            raise InputError("give both height and width, or neither")
        for setting in fields(self):
            value, facts = getattr(self, setting.name), setting.metadata
            if value is _FROM_RECIPE:
                value = recipe.get(setting.name, facts["default"])
            object.__setattr__(self, setting.name, value)
            if value is None and facts["default"] is None:
                continue
            value = _typed(setting.name, value, facts["type"])
            if "choices" in facts:
                require_choice(setting.name, value, facts["choices"])
            if "low" in facts:
                require_range(setting.name, value, facts["low"], facts.get("high", float("inf")))
            object.__setattr__(self, setting.name, value)
        if self.eventnet == "grey" and self.modality != "event":
            raise InputError("--eventnet grey learns from RGB, and takes only events as input")

    def learning_rate(self, epoch: float) -> float:
        """The cosine schedule warms up over the first tenth of the run."""
        if self.schedule == "step":
            return self.lr * self.lr_factor ** int(epoch // self.lr_step)
        done = epoch / self.epochs
        return self.lr * min(10 * done, (1 + math.cos(math.pi * done)) / 2)

    def of_model(self) -> dict[str, Any]:
        names = (each.name for each in fields(self) if each.metadata.get("of_model"))
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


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
        settings: dict[str, Any] = {}
        for spelled, value in dict(_PARSERS[path.suffix.lower()](text)).items():
            name = spelled.strip().lower().replace("-", "_")
            if name not in known:
                hints = difflib.get_close_matches(name, known, 1)
                raise InputError(f"no setting {spelled}" + "".join(f"; try {h}" for h in hints))
            if name in settings:
                raise InputError(f"{name} is given twice")
            settings[name] = value
        TrainSettings(**dict[str, Any](height=1, width=1) | settings)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error
    return settings
