"""What a network costs to run on one clip."""

import statistics
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from ..datasets.clip_frames import evenly_spread
from ..errors import InputError
from ..models.factory import create_model
from ..models.own import OwnModel
from ..models.reid import ReidModel
from ..models.streaming import Streamer
from ..store.reader import open_store
from ..training.devices import join_ranks
from ..training.settings import TrainSettings
from .embeddings import Embedder


@dataclass(frozen=True)
class Cost:
    """What one clip costs. A network that also looks at the mirror image pays for both."""

    parameters: int
    """Without the classifier, which only training uses."""
    macs: int
    """Multiply-accumulates of a dense pass."""
    firing_rates: dict[str, float]
    """Spikes per neuron and binary step, by layer."""
    firing_rate: float | None
    synaptic_operations: float | None
    """The additions that spikes cause in the convolutions. A count of three spikes causes three."""
    remaining_macs: float | None
    """What is not driven by spikes: the first convolution, and attention."""
    clip_ms: float
    frame_ms: float | None
    """One streamed frame, if the network can stream."""


def cost_of_run(
    run: str | Path,
    store: str | Path | None = None,
    device: str = "auto",
    module: OwnModel | None = None,
) -> Cost:
    """The cost of a trained run, with firing measured on sixteen clips from all over a store.

    Args:
        run: A run's folder or checkpoint.
        store: Where the clips come from. By default it is the run's own.
        device: Where to time it.
        module: For a run of your own network, that network again.
    """
    embedder = Embedder(run, device, module)
    opened = open_store(store) if store else embedder.run.own_store()
    clips = embedder.clips(opened, opened.tracklets)
    places = evenly_spread(len(clips), min(16, len(clips)))
    batch = torch.stack([clips[place]["img"] for place in places])
    return measure_cost(embedder.model, batch.to(embedder.device))


def cost_of_model(
    name: str, device: str = "auto", height: int = 128, width: int = 64, clip_len: int = 8
) -> Cost:
    """The cost of an untrained model, without the figures that depend on firing.

    Args:
        name: A name that `create_model` takes.
        device: Where to time it.
        height: The height of the frames.
        width: The width of the frames.
        clip_len: The frames in a clip.
    """
    where = join_ranks(device).device
    modality = TrainSettings(name).modality
    channels = {"event": 2, "rgb": 3, "both": 5}[modality]
    model = create_model(
        name, 2, height, width, channels=channels, modality=modality, clip_len=clip_len
    )
    cost = measure_cost(model.to(where), torch.ones(1, clip_len, channels, height, width).to(where))
    return replace(
        cost, firing_rates={}, firing_rate=None, synaptic_operations=None, remaining_macs=None
    )


class _SpikeCounter:
    """Hooks that add up the spikes of each layer, and the work that they cause."""

    def __init__(self) -> None:
        self.spikes: Counter[str] = Counter()
        self.chances: Counter[str] = Counter()
        self.driven_macs, self.synaptic_operations = 0, 0.0
        self._follows_neurons = False

    def start_pass(self, encoder: nn.Module, inputs: object) -> None:
        self._follows_neurons = False

    def count_spikes(self, name: str, neurons: Any, inputs: object, fired: Tensor) -> None:
        self._follows_neurons = True
        self.spikes[name] += int(fired.sum())
        self.chances[name] += fired.numel() * neurons.binary_steps

    def count_synapses(self, conv: nn.Conv2d, inputs: tuple[Tensor], output: Tensor) -> None:
        """A convolution with weights of one counts the additions, borders and strides too."""
        spikes = inputs[0]
        if self._follows_neurons and torch.equal(spikes, spikes.round()):
            self.driven_macs += output.numel() * conv.weight[0].numel()
            ones = spikes.new_ones(1, 1, *conv.kernel_size)
            arrivals = F.conv2d(spikes.sum(1, keepdim=True), ones, None, conv.stride, conv.padding)
            self.synaptic_operations += float(arrivals.sum()) * conv.out_channels / conv.groups


@torch.no_grad()
def measure_cost(model: ReidModel, clips: Tensor) -> Cost:
    """Firing is averaged over these `(B, T, C, H, W)` clips; all else is for one of them."""
    model.eval()
    count = _SpikeCounter()
    with ExitStack() as hooks:
        hooks.enter_context(model.encoder.register_forward_pre_hook(count.start_pass))
        for name, layer in model.encoder.named_modules():
            if hasattr(layer, "binary_steps"):
                hooks.enter_context(layer.register_forward_hook(partial(count.count_spikes, name)))
            elif isinstance(layer, nn.Conv2d):
                hooks.enter_context(layer.register_forward_hook(count.count_synapses))
        model(clips)
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as flops:
        model(clips[:1])
    macs, is_spiking = flops.get_total_flops() // 2, bool(count.chances)
    return Cost(
        parameters=model.parameter_count(),
        macs=macs,
        firing_rates={name: count.spikes[name] / each for name, each in count.chances.items()},
        firing_rate=count.spikes.total() / count.chances.total() if is_spiking else None,
        synaptic_operations=count.synaptic_operations / len(clips) if is_spiking else None,
        remaining_macs=macs - count.driven_macs / len(clips) if is_spiking else None,
        clip_ms=_median_ms(lambda: model(clips[:1]).embedding),
        frame_ms=_streamed_ms(model, clips[0]),
    )


def _streamed_ms(model: ReidModel, clip: Tensor) -> float | None:
    """The last frame of a clip, which has the most to attend to."""
    with suppress(InputError):
        streamer, state = Streamer(model, len(clip)), None
        for frame in clip[:-1]:
            state = streamer.step(frame[None], state)[1]
        return _median_ms(lambda: streamer.step(clip[-1:], state)[0])
    return None


def _median_ms(run: Callable[[], Tensor], rounds: int = 9) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        run().cpu()  # which waits for a GPU
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)
