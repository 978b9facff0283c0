"""Building a network by name, with the wrapper that every model shares."""

from typing import Any

import torch
from torch import Tensor, nn

from ..errors import InputError
from .options import options_of
from .own import faults_shown_in, file_of, own_spec, place_of
from .registry import SHARED_OPTIONS, ModelSpec, is_own_model, model_spec
from .reid import Output, ReidModel
from .scaling import InputScaling
from .weights import Pretrained


def create_model(
    name: str,
    num_classes: int,
    height: int = 128,
    width: int = 64,
    pretrained: Pretrained = False,
    *,
    channels: int = 2,
    modality: str = "event",
    clip_len: int = 4,
    recipe: str = "tuned",
    **settings: Any,
) -> ReidModel:
    """Build the network that `train` builds, for a training loop of your own.

    Args:
        name: A bundled or registered model, a name from timm, or "FILE.py:NAME".
        num_classes: The number of training people.
        height: The height of the frames.
        width: The width of the frames.
        pretrained: True for the backbone's ImageNet weights, or a file or hub repository of them.
        channels: The channels of a frame, colours included.
        modality: "event", "rgb", or "both", where the last three channels are colours.
        clip_len: The frames in a clip. Only a model that names it is tied to it.
        recipe: Whose defaults the settings take: "tuned" or "paper".
        **settings: The model's own settings, such as `ssam="deep"`.

    Returns:
        A module from raw counts `(B, T, channels, height, width)` to an `Output`.

    Example:
        >>> create_model("spike-lite", num_classes=25)(clips).embedding
    """
    spec = own_spec(name) if is_own_model(name) else model_spec(name)
    facts = {"channels": channels, "height": height, "width": width, "clip_len": clip_len}
    return build_model(
        spec,
        spec.settings(settings, recipe),
        {**facts, "num_classes": num_classes, "modality": modality, "pretrained": pretrained},
    )


def build_model(spec: ModelSpec, settings: dict[str, Any], facts: dict[str, Any]) -> ReidModel:
    """Call the builder with all its `settings` and the `facts` that it names, and wrap it."""
    if spec.check:
        spec.check(settings | facts)
    named = options_of(spec.build)
    if facts["pretrained"] and "pretrained" not in named:
        raise InputError(
            f"the model {spec.name} has no backbone for `pretrained` or `weights` to fill; to "
            "start from another run, use `from_run`"
        )
    arguments = {name: value for name, value in (settings | facts).items() if name in named}
    shared = {name: settings[name] for name in SHARED_OPTIONS}
    with faults_shown_in(file_of(spec)):
        encoder = spec.build(**arguments)
        if not isinstance(encoder, nn.Module):
            raise InputError(
                f"{place_of(spec.build)}{spec.name} must give a torch module, not "
                f"{type(encoder).__name__}"
            )
        dimension = _embedding_width(encoder, facts)
    has_colours = shared.pop("normalise_rgb") and facts["modality"] != "event"
    scaling = InputScaling(shared.pop("scaling"), encoder if has_colours else None)
    size = (facts["height"], facts["width"])
    return ReidModel(encoder, dimension, facts["num_classes"], scaling, size, **shared)


def _embedding_width(encoder: nn.Module, facts: dict[str, Any]) -> int:
    """As the encoder states it, or else as a trial shows. The trial also sizes lazy layers."""
    if stated := getattr(encoder, "embedding_width", None):
        return int(stated)
    shape = (3, facts["clip_len"], facts["channels"], facts["height"], facts["width"])
    like = next(encoder.parameters(), torch.empty(0))
    modes = {layer: layer.training for layer in encoder.modules()}
    with torch.no_grad():
        encoded = encoder.eval()(torch.ones(shape, device=like.device, dtype=like.dtype))
    for layer, training in modes.items():
        layer.training = training
    embedding = encoded.embedding if isinstance(encoded, Output) else encoded
    if not isinstance(embedding, Tensor) or embedding.shape[:-1] != shape[:1]:
        found = (
            tuple(embedding.shape) if isinstance(embedding, Tensor) else type(embedding).__name__
        )
        raise InputError(
            f"{place_of(encoder.forward)}the module must map clips (B, T, C, H, W) to embeddings "
            f"(B, D), but for clips of shape {shape} it gave {found}"
        )
    return embedding.shape[1]
