"""A trained run as an ONNX file, checked against PyTorch before it gets its name."""

import json
import logging
import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._support.arrays import Array
from .._support.extras import import_extra
from .._support.files import new_file, require_new
from ..errors import InputError
from ..evaluation.embeddings import Embedder
from ..models.own import OwnModel
from ..training.runs import Run
from .onnx_graph import INPUT, OUTPUT, traced

_CHECKED_BATCHES = (1, 1, 2, 4)
_TIMED_RUNS = 5
_ONLY_FATAL = 4  # onnxruntime would log each error as well as raise it
_NUDGE = 1e-4  # a relative change of the input, some hundred times float32's rounding

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OnnxExport:
    """What `export_onnx` wrote and measured.

    Attributes:
        path: The file.
        clip_shape: `(T, C, H, W)`. The input "clips" is a batch of any number of these.
        dimension: The length of each vector of the output "embedding".
        clips_checked: How many clips were embedded by both onnxruntime and PyTorch.
        clips_equal: How many of them came out equal, to within rounding.
        least_similarity: The lowest cosine similarity between the two, over those clips.
        onnxruntime_ms: The median time to embed one clip on this machine's CPU.
        pytorch_ms: The same in PyTorch, with as many threads.
        threads: The number of those threads.
    """

    path: Path
    clip_shape: tuple[int, ...]
    dimension: int
    clips_checked: int
    clips_equal: int
    least_similarity: float
    onnxruntime_ms: float
    pytorch_ms: float
    threads: int


def export_onnx(
    run: str | Path | Run,
    output: str | Path,
    module: OwnModel | None = None,
    overwrite: bool = False,
) -> OnnxExport:
    """Write a run's network as one ONNX file, which gives the vectors that `Embedder` gives.

    Its input "clips" is float32 counts, `(B, T, C, H, W)`, at the run's size and clip length. The
    counts are scaled inside, and B is free. Its output "embedding" is `(B, D)`.

    Args:
        run: A run's folder or checkpoint, or a `Run`.
        output: The file, whose name ends in `.onnx`.
        module: For a run of your own network, that network again: a module or "FILE.py:NAME".
        overwrite: Replace a file that is already there.

    Example:
        >>> export_onnx("eventreid-demo/run", "network.onnx").onnxruntime_ms
    """
    output = Path(output)
    if output.suffix.lower() != ".onnx":
        raise InputError(f"{output}: the name of an ONNX file must end in .onnx")
    require_new(output, overwrite)
    for package in ("onnxscript", "onnxruntime"):
        import_extra(package, "onnx")
    embedder = Embedder(run, "cpu", module)
    clips = _sample_clips(embedder, sum(_CHECKED_BATCHES))
    ours = _in_pytorch(embedder, clips)
    if not np.isfinite(ours).all():
        raise InputError(f"{embedder.run.path}: its embeddings are not finite, even in PyTorch")
    _log.info("Tracing the network, which for a large one takes up to a minute.")
    content = traced(embedder.model, clips[:2], _description(embedder.run), embedder.run.path)
    try:
        by_onnxruntime = _loaded(content)
        theirs = np.concatenate([by_onnxruntime(each) for each in clips.split(_CHECKED_BATCHES)])
    except MemoryError:
        raise
    except Exception as error:  # onnxruntime's own kinds share no base class
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{embedder.run.path}: onnxruntime cannot run it ({cause})") from error
    _require_agreement(embedder, clips, ours, theirs)
    with new_file(output, overwrite) as partial:
        partial.write_bytes(content)

    similarities = torch.cosine_similarity(torch.from_numpy(ours), torch.from_numpy(theirs))
    return OnnxExport(
        output,
        clip_shape=tuple(clips.shape[1:]),
        dimension=ours.shape[1],
        clips_checked=len(clips),
        clips_equal=int(np.sum(_lengths(theirs - ours) <= _NUDGE * _lengths(ours))),
        least_similarity=float(similarities.min()),
        # PyTorch goes first, since onnxruntime's threads stay busy for a while after a run.
        pytorch_ms=_latency_ms(embedder.batch, clips[:1]),
        onnxruntime_ms=_latency_ms(by_onnxruntime, clips[:1]),
        threads=torch.get_num_threads(),
    )


def _loaded(content: bytes) -> Callable[[Tensor], Array]:
    """The file as a function, run by onnxruntime on as many threads as PyTorch has."""
    onnxruntime = import_extra("onnxruntime", "onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = _ONLY_FATAL
    session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    return lambda clips: np.asarray(session.run([OUTPUT], {INPUT: clips.numpy()})[0])


def _sample_clips(embedder: Embedder, count: int) -> Tensor:
    """Clips of the run's own store, or seeded noise if that is gone. None of it is exported."""
    run = embedder.run
    with suppress(InputError):
        store = run.own_store()
        filled = [each for each in store.tracklets if each.event_count]
        clips = embedder.clips(store, filled[:: len(filled) // count or 1][:count])
        if len(clips) >= count and clips.channels == run.data.channels:
            places = np.linspace(0, len(clips) - 1, count).astype(int).tolist()
            return torch.stack([clips[place]["img"] for place in places]).float()
    random = np.random.default_rng(0)
    shape = (count, run.settings.clip_len, run.data.channels, *embedder.model.size)
    rates = np.linspace(0.05, 1, count).reshape(-1, 1, 1, 1, 1)
    noise = random.poisson(rates, shape).astype(np.float32)
    if run.data.kind.is_voxels:
        noise *= random.choice([-1, 1], shape)
    if run.settings.modality != "event":
        noise[:, :, -3:] = random.random(noise[:, :, -3:].shape)
    return torch.from_numpy(noise)


def _description(run: Run) -> dict[str, str]:
    """What a deployer must know to make the input. It names no person, store or path."""
    return {
        "frames": json.dumps(run.data.kind.record()),
        "modality": run.settings.modality,
    }


def _require_agreement(embedder: Embedder, clips: Tensor, ours: Array, theirs: Array) -> None:
    """The file may differ from PyTorch by about as much as a tiny nudge of the input does.

    For most networks that is next to nothing. In a spiking one, a potential within rounding of its
    threshold may fire on one side only, and the spike spreads.
    """
    run = embedder.run.path
    if theirs.shape != ours.shape:
        raise InputError(f"{run}: its network does not take batches of any size in ONNX")
    nudges = torch.randn(clips.shape, generator=torch.Generator().manual_seed(0))
    nudged = _in_pytorch(embedder, clips * (1 + _NUDGE * nudges))
    allowed = 3 * _lengths(nudged - ours).max() + _NUDGE * _lengths(ours).max()
    errors = _lengths(theirs - ours)
    # One clip may stray further, since the nudge may have happened to flip no spike.
    if not (np.isfinite(errors).all() and np.sum(errors > allowed) <= 1):
        raise InputError(
            f"{run}: in ONNX its embeddings differ from PyTorch's by up to {errors.max():.3g}, "
            f"and rounding explains only {allowed:.3g}; nothing was written"
        )


def _lengths(vectors: Array) -> Array:
    return np.asarray(np.linalg.norm(vectors, axis=1))


def _in_pytorch(embedder: Embedder, clips: Tensor) -> Array:
    return np.concatenate([embedder.batch(each) for each in clips.split(1)])


def _latency_ms(embed: Callable[[Tensor], Any], clip: Tensor) -> float:
    seconds = []
    for _ in range(_TIMED_RUNS):
        start = time.perf_counter()
        embed(clip)
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)
