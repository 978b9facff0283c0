"""spike-lite, our small spiking network: its settings and its recipe."""

from typing import Annotated, Any

from ...options import Stripes, Within
from ...recipes import by_people, epochs_for, shrunk_to
from ...registry import register_model

_TUNED = {
    **shrunk_to(96, 128),
    "clip_len": 3,
    "people_per_batch": by_people(16, 32),
    "epoch_steps": 100,
    "epochs": epochs_for(4000, growth=0.5),
    "lr": 6e-3,
}


@register_model("spike-lite", recipes={"tuned": _TUNED}, replayable=True)
def spike_lite(
    channels: int,
    features: Annotated[
        int, "The network's width: its first layer's channels.", Within(1, 1024)
    ] = 32,
    stack: Annotated[int, "The neighbouring frames that one pass sees.", Within(1, 64)] = 3,
    spikes: Annotated[int, "The most spikes that a neuron fires in one pass.", Within(1, 64)] = 4,
    stripes: Stripes = 4,
) -> Any:
    """Build seven convolutions with integer spikes between them."""
    from .network import SpikeLite

    return SpikeLite(channels, features, stack, spikes, stripes)
