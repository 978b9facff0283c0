"""What a network costs to run on one clip."""

import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from ..datasets.clip_frames import evenly_spread
from ..errors import InputError
from ..models import ReidModel, create_model
from ..models.layers.lif import NormLIF
from ..models.streaming import Streamer
from ..store.reader import open_store
from ..training.devices import make_accelerator
from .embeddings import Embedder


@dataclass(frozen=True)
class Cost:
    parameters: int
    """Without the classifier, which only training uses."""
    macs: int
    """Multiply-accumulates of a dense pass."""
    firing_rates: dict[str, float]
    """Spikes per neuron and step, by layer."""
    firing_rate: float | None
    synaptic_operations: float | None
    """The additions that spikes cause in the convolutions that they feed."""
    remaining_macs: float | None
    """What is not driven by spikes: the first convolution, and attention."""
    clip_ms: float
    frame_ms: float | None
    """One streamed frame, if the network can stream."""


def cost_of_run(run: str | Path, store: str | Path | None = None, device: str = "auto") -> Cost:
    """With firing measured on sixteen clips from all over the store."""
    embedder = Embedder(run, device)
    opened = open_store(store or embedder.run.data.store)
    clips = embedder.clips(opened, opened.tracklets)
    places = evenly_spread(len(clips), min(16, len(clips)))
    return measure_cost(
        embedder.model, torch.stack([clips[place]["img"] for place in places]).to(embedder.device)
    )


def cost_of_model(
    name: str, device: str = "auto", height: int = 128, width: int = 64, clip_len: int = 8
) -> Cost:
    """Without the figures that depend on firing, which mean nothing before training."""
    where = make_accelerator(device).device
    model, clips = create_model(name, 2, height, width), torch.ones(1, clip_len, 2, height, width)
    cost = measure_cost(model.to(where), clips.to(where))
    return replace(
        cost, firing_rates={}, firing_rate=None, synaptic_operations=None, remaining_macs=None
    )


@torch.no_grad()
def measure_cost(model: ReidModel, clips: Tensor) -> Cost:
    """Firing is averaged over these `(B, T, C, H, W)` clips; all else is for one of them."""
    model.eval()
    spikes: dict[str, tuple[float, int]] = {}
    driven: list[tuple[float, float]] = []

    def count_spikes(name: str) -> Callable[..., None]:
        return lambda _, __, fired: spikes.update({name: (float(fired.sum()), fired.numel())})

    def count_synapses(conv: nn.Conv2d, inputs: tuple[Tensor], output: Tensor) -> None:
        if spikes:  # no neuron comes before the first convolution
            macs = output.numel() * conv.weight[0].numel() / len(clips)
            driven.append((macs, macs * float(inputs[0].mean())))

    with ExitStack() as hooks:
        for name, module in model.encoder.named_modules():
            if isinstance(module, NormLIF):
                hooks.enter_context(module.register_forward_hook(count_spikes(name)))
            elif isinstance(module, nn.Conv2d):
                hooks.enter_context(module.register_forward_hook(count_synapses))
        model(clips)
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model(clips[:1])
    macs = counter.get_total_flops() // 2
    fired, neurons = (sum(each[part] for each in spikes.values()) for part in (0, 1))
    return Cost(
        parameters=sum(
            p.numel() for part in (model.encoder, model.neck) for p in part.parameters()
        ),
        macs=macs,
        firing_rates={name: count / size for name, (count, size) in spikes.items()},
        firing_rate=fired / neurons if spikes else None,
        synaptic_operations=sum(sparse for _, sparse in driven) if spikes else None,
        remaining_macs=macs - sum(dense for dense, _ in driven) if spikes else None,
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
