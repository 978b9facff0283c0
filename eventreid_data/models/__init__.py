"""Re-ID networks by name."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import timm
import torch

from ..errors import InputError
from .backbones import Pretrained, timm_model
from .cmtc import agw, cmtc
from .reid import ClipShape, Output, ReidModel
from .s3ce import s3ce, sew_resnet18

__all__ = ["MODELS", "Output", "ReidModel", "create_model", "model_settings"]

Builder = Callable[..., tuple[torch.nn.Module, int]]
"""Takes `(shape, pretrained)` and its own settings by keyword; gives an encoder and its width."""

MODELS: dict[str, Builder] = {
    "s3ce": s3ce,
    "sew-resnet18": sew_resnet18,
    "cmtc": cmtc,
    "agw": agw,
    "resnet18": partial(timm_model, "resnet18"),
    "resnet50": partial(timm_model, "resnet50"),
}
OWN_MODEL = "custom"
"""What a run calls a module that the user passed in."""
_SHARED_SETTINGS: dict[str, Any] = {"neck": False, "scaling": "log"}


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
    settings = model_settings(name, settings)
    shared = {each: settings.pop(each) for each in _SHARED_SETTINGS}
    encoder, dimension = _builder(name)(ClipShape(channels, height, width), pretrained, **settings)
    model = ReidModel(encoder, dimension, num_classes, **shared)
    return model.to(memory_format=torch.channels_last)


def model_settings(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """All of a model's own settings, with defaults for those not given."""
    defaults = _SHARED_SETTINGS | {"neck": name in ("cmtc", "agw")}
    if name != OWN_MODEL:
        parameters = inspect.signature(_builder(name)).parameters.values()
        defaults |= {
            each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY
        }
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
