"""Re-ID networks by name."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import timm
import torch

from ..errors import InputError
from .backbones import Pretrained, timm_model
from .reid import ClipShape, Output, ReidModel
from .s3ce import s3ce, sew_resnet18

__all__ = ["MODELS", "Output", "ReidModel", "create_model", "model_settings"]

Builder = Callable[..., ReidModel]
"""Takes `(num_classes, shape, pretrained)`, and the model's own settings by keyword."""

MODELS: dict[str, Builder] = {
    "s3ce": s3ce,
    "sew-resnet18": sew_resnet18,
    "resnet18": partial(timm_model, "resnet18"),
    "resnet50": partial(timm_model, "resnet50"),
}


def create_model(
    name: str,
    num_classes: int,
    height: int = 128,
    width: int = 64,
    pretrained: Pretrained = False,
    *,
    channels: int = 2,
    **settings: Any,
) -> ReidModel:
    """One of `MODELS`, or any timm network. It takes raw counts, `(B, T, channels, H, W)`."""
    shape = ClipShape(channels, height, width)
    model = _builder(name)(num_classes, shape, pretrained, **model_settings(name, settings))
    return model.to(memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


def model_settings(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """All of a model's own settings, with defaults for those not given."""
    parameters = inspect.signature(_builder(name)).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
    if unknown := given.keys() - defaults.keys():
        raise InputError(f"the model {name} has no setting {min(unknown)}")
    return defaults | given


def _builder(name: str) -> Builder:
    if name in MODELS:
        return MODELS[name]
    timm_name = name.removeprefix("hf-hub:").removeprefix("timm/")
    known = timm.list_models() + timm.list_pretrained()
    if timm_name not in known:
        raise InputError(f"no model {name}; choose {', '.join(MODELS)} or a name from timm")
    return partial(timm_model, timm_name)
