"""A network for events and RGB together, with an encoder for each."""

from collections.abc import Mapping
from typing import Annotated, Any

from ....errors import InputError
from ...registry import model_spec, register_model


def _check(settings: Mapping[str, Any]) -> None:
    if settings["modality"] != "both":
        raise InputError('the model two-stream takes events and RGB; pass `modality="both"`')
    for name in ("event_encoder", "rgb_encoder"):
        model_spec(settings[name])


@register_model(
    "two-stream",
    recipes={"tuned": {"modality": "both"}, "paper": {"modality": "both", "neck": True}},
    check=_check,
)
def two_stream(
    channels: int,
    height: int,
    width: int,
    clip_len: int,
    pretrained: bool | str,
    event_encoder: Annotated[str, "The model that encodes the events."] = "s3ce",
    rgb_encoder: Annotated[str, "The model that encodes the colours."] = "resnet18",
) -> Any:
    """Build the two encoders, each with its own default settings."""
    from ...factory import create_model
    from .network import TwoStream

    def encoder(name: str, channels: int) -> Any:
        model = create_model(
            name, 1, height, width, pretrained, channels=channels, clip_len=clip_len
        )
        return model.encoder, model.classifier.in_features

    return TwoStream(*encoder(event_encoder, channels - 3), *encoder(rgb_encoder, 3))
