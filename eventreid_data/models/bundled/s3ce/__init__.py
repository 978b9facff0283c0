"""S³CE-Net: its settings and recipes. The network is in `network`."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal

from ....errors import InputError
from ...options import PooledStages, Stripes, Within
from ...recipes import PLAIN_POOLING
from ...registry import register_model

_LEAST_STFS_SIDE = 64


def _check(settings: Mapping[str, Any]) -> None:
    height, width = settings.get("height"), settings.get("width")
    cuts_patches = settings["stfs"] in ("both", "spatial")
    if cuts_patches and height and width and min(height, width) < _LEAST_STFS_SIDE:
        raise InputError(
            f"STFS cuts four patches, which needs frames of at least 64×64, not {height}×{width}; "
            'raise `height` and `width`, or pass `stfs="temporal"`'
        )


def s3ce(
    channels: int,
    height: int,
    width: int,
    pretrained: bool | str,
    ssam: Annotated[
        Literal["both", "shallow", "deep", "off"], "The stages that attention follows."
    ] = "both",
    attention: Annotated[
        Literal["causal", "literal", "full", "zero"], "The frames that each frame attends to."
    ] = "causal",
    stfs: Annotated[
        Literal["both", "spatial", "temporal", "off"], "The sampled branches that training adds."
    ] = "off",
    tau: Annotated[float, "The neurons' time constant, in frames.", Within(1)] = 2.0,
    threshold: Annotated[float, "The neurons' firing threshold.", Within(1e-6)] = 0.5,
    stripes: Stripes = 4,
    pooled_stages: PooledStages = 3,
) -> Any:
    """Build SEW-ResNet18 with SSAM after two stages, and STFS in training."""
    from .network import S3CE

    shape = (channels, height, width)
    network = S3CE(shape, ssam, attention, stfs, tau, threshold, stripes, pooled_stages)
    if pretrained:
        network.load_resnet(pretrained)
    return network


# The paper leaves these open. On raw firing rates, hard mining compares how active two clips are,
# and the network does not learn.
_OPEN_POINTS = {"neck": True, "triplet": "all", "unit_triplet": True}
_PAPER = _OPEN_POINTS | PLAIN_POOLING
_TUNED = {"lr": 3e-3}

register_model(
    "s3ce",
    s3ce,
    recipes={"tuned": _TUNED, "paper": _PAPER | {"stfs": "both"}},
    check=_check,
    replayable=True,
)
register_model(
    "sew-resnet18",
    partial(s3ce, ssam="off"),
    recipes={"tuned": _TUNED, "paper": _PAPER},
    check=_check,
    replayable=True,
)
