"""Tracing a network into an ONNX graph."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import InputError
from ..models.reid import ReidModel

INPUT = "clips"
OUTPUT = "embedding"
OPSET = 18


class _Embedding(nn.Module):
    def __init__(self, model: ReidModel):
        super().__init__()
        self.model = model

    def forward(self, clips: Tensor) -> Tensor:
        embedding: Tensor = self.model(clips).embedding
        return embedding


def traced(model: ReidModel, clips: Tensor, description: dict[str, str], run: Path) -> bytes:
    """The bytes of an ONNX file that holds the model and its weights, for any size of batch.

    Args:
        model: The network, in eval mode.
        clips: An example input of two clips or more. PyTorch would take a size of 1 for fixed.
        description: Texts by name, for the file's metadata.
        run: The run, which an error names.
    """
    try:
        with torch.no_grad(), _quietly():
            program = torch.onnx.export(
                _Embedding(model).eval(),
                (clips,),
                input_names=[INPUT],
                output_names=[OUTPUT],
                opset_version=OPSET,
                dynamo=True,
                dynamic_shapes={INPUT: {0: "batch"}},
                custom_translation_table=_translations(),
                optimize=False,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(f"{run}: its network cannot be written as ONNX ({cause})") from error
    assert program is not None
    _tidy(program.model)
    program.model.metadata_props.update(description)
    return bytes(program.model_proto.SerializeToString())


def _translations() -> dict[Any, Any]:
    """The operations of our neurons that PyTorch's exporter does not know."""
    from onnxscript import opset18 as op

    def values_within(values: Any, potential: Any, low: Any, high: Any) -> Any:
        inside = op.Less(potential, op.CastLike(high, potential))
        if low > -float("inf"):
            inside = op.And(inside, op.Greater(potential, op.CastLike(low, potential)))
        return op.Mul(values, op.CastLike(inside, values))

    return {torch.ops.aten.hardtanh_backward.default: values_within}


def _tidy(model: Any) -> None:
    """Fold constants, but leave rewriting to the runtime: on unrolled neurons it takes minutes."""
    from onnxscript import optimizer

    optimizer.inline(model)
    optimizer.fold_constants(model)
    optimizer.remove_unused_nodes(model)
    # The exporter notes a stack trace at each node, with the paths of this machine in it.
    model.graph.metadata_props.clear()
    for node in model.graph.all_nodes():
        node.metadata_props.clear()


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter prints pages about its own workings, and the whole graph when it fails."""
    disabled = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(disabled)
