"""onnxruntime is the oracle: it embeds clips that the export's own check never saw."""

import json
import shutil

import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

from eventreid_data import InputError
from eventreid_data.evaluation.embeddings import Embedder
from eventreid_data.export.onnx import export_onnx
from eventreid_data.export.onnx_graph import traced
from eventreid_data.models import create_model
from eventreid_data.training.loop import train

BRIEFLY = {"epochs": 1, "people_per_batch": 2, "clips_per_person": 2}


def assert_mostly_equal(content, embed, clip_shape):
    """A spike on the edge of its threshold may flip, so most clips must agree, and not all."""
    session = onnxruntime.InferenceSession(content)
    clips = np.random.default_rng(1).poisson(0.5, (7, *clip_shape)).astype(np.float32)
    batches = (session.run(["embedding"], {"clips": each})[0] for each in (clips[:1], clips[1:]))
    found, expected = np.concatenate(list(batches)), embed(clips)
    assert np.median(np.linalg.norm(found - expected, axis=1)) < 1e-4 * np.linalg.norm(expected[0])
    assert np.linalg.norm(expected[0] - expected[1]) > 1e-3 * np.linalg.norm(expected[0])
    return session


def test_a_run_embeds_raw_counts_in_onnxruntime(cli, store, tmp_path):
    run = train(store, tmp_path / "run", model="spike-lite", **BRIEFLY)
    said = cli("export", run.path, "--format", "onnx", "-o", tmp_path / "lite.onnx")
    assert "ms in onnxruntime" in said
    content, embedder = (tmp_path / "lite.onnx").read_bytes(), Embedder(run, "cpu")
    shape = (run.settings.clip_len, 2, run.settings.height, run.settings.width)
    session = assert_mostly_equal(content, embedder.batch, shape)
    assert json.loads(session.get_modelmeta().custom_metadata_map["frames"])["frame_us"] == 40_000
    assert b".py" + b'", line' not in content
    assert "--overwrite" in cli("export", run.path, "-o", tmp_path / "lite.onnx", fails=True)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("s3ce", {"ssam": "shallow", "stfs": "off"}), ("cmtc", {"backbone": "resnet18"})],
)
def test_the_papers_networks_export(tmp_path, name, settings):
    torch.manual_seed(0)
    model = create_model(name, 3, 32, 16, pretrained=False, mirror=False, **settings)
    with torch.no_grad():
        model.encoder.train()(
            model.scaled(example := torch.poisson(torch.ones(4, 2, 2, 32, 16) / 2))
        )
        content = traced(model.eval(), example, {}, tmp_path)
        assert_mostly_equal(
            content, lambda clips: model(torch.from_numpy(clips)).embedding.numpy(), (2, 2, 32, 16)
        )


class Own(nn.Module):
    def __init__(self, fault):
        super().__init__()
        self.fault, self.layer = fault, nn.Linear(64, 8)

    def forward(self, clips):
        vectors = self.layer(clips.mean((1, 2, 3)))
        if self.fault == "branches" and vectors.sum() > 0:
            return -vectors
        return vectors + (self.fault == "differs" and torch.compiler.is_compiling())


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(None, None), ("branches", "cannot be written as ONNX"), ("differs", "differ from PyTorch's")],
)
def test_your_own_network_exports_without_its_store_or_is_refused(store, tmp_path, fault, cause):
    moved = shutil.copytree(store, tmp_path / "store")
    run = train(moved, tmp_path / "run", module=Own(fault), height=64, width=64, **BRIEFLY)
    shutil.rmtree(moved)
    if cause:
        with pytest.raises(InputError, match=cause):
            export_onnx(run, tmp_path / "own.onnx", Own(fault))
    else:
        assert export_onnx(run, tmp_path / "own.onnx", Own(fault)).clips_equal == 8
    assert (tmp_path / "own.onnx").exists() == (not cause)
