"""CMTC, and AGW, which is CMTC with its three parts turned off: their settings and recipes."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal

from ....errors import InputError
from ...options import Within
from ...registry import register_model

_PAPER = {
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
    "neck": True,
}


def _check(settings: Mapping[str, Any]) -> None:
    if settings["eventnet"] == "off" and (settings["mc"] or settings["tc"]):
        raise InputError("MC and TC need EventNet's output; pass `mc=False` and `tc=False` as well")
    if settings["eventnet"] == "grey" and settings["modality"] != "event":
        raise InputError('`eventnet="grey"` learns from pictures, and takes only events as input')


def cmtc(
    channels: int,
    pretrained: bool | str,
    backbone: Annotated[Literal["resnet50", "resnet18"], "The encoder."] = "resnet50",
    eventnet: Annotated[
        Literal["events", "grey", "off"], "What EventNet learns to draw."
    ] = "events",
    mc: Annotated[bool, "Use modality collaboration."] = True,
    tc: Annotated[bool, "Use temporal collaboration."] = True,
    perceptual_weight: Annotated[float, "Weighs the loss on VGG's features.", Within(0)] = 1.0,
    vgg_weights: Annotated[str, "A file of VGG-16 weights to use, and not the hub's."] = "",
) -> Any:
    """Build a ResNet over events and their contours, with the two kinds of collaboration."""
    from .network import CMTC
    from .reconstruction import ReconstructionLoss

    loss = ReconstructionLoss(perceptual_weight, vgg_weights)
    return CMTC(channels, backbone, pretrained, eventnet, mc, tc, loss)


for _name, _build in (("cmtc", cmtc), ("agw", partial(cmtc, eventnet="off", mc=False, tc=False))):
    register_model(_name, _build, recipes={"paper": _PAPER}, check=_check, replayable=True)
