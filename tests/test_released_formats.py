"""What released versions wrote must open for ever. Never regenerate these fixtures.

They come from the demo's figures. In the version-1 checkpoints each weight tensor repeats a
short pattern, which lets whole networks compress to kilobytes.
"""

import lzma
from pathlib import Path

import numpy as np
import pytest
import torch

from eventreid_data import open_store
from eventreid_data.evaluation.embeddings import Embedder

FOLDER = Path(__file__).parent / "fixtures/version-1"


def test_a_version_1_store_opens_whole(cli):
    assert "every shard is whole" in cli("verify", FOLDER / "store")
    store = open_store(FOLDER / "store")
    assert [each.key for each in store.split(0).train] == ["1/cam1", "2/cam1"]
    with np.load(FOLDER / "expected.npz") as expected:
        for place, tracklet in enumerate(store.tracklets):
            for name in ("frames", "events", "rgb", "edges_us", "image_times_us"):
                assert np.array_equal(
                    getattr(store, name)(tracklet.key), expected[f"{name}{place}"]
                )


@pytest.mark.parametrize("model", ["s3ce", "cmtc"])
def test_a_version_1_checkpoint_gives_the_same_embeddings(tmp_path, model):
    packed = (FOLDER / f"{model}.safetensors.xz").read_bytes()
    (tmp_path / "checkpoint.safetensors").write_bytes(lzma.decompress(packed))
    embedder, store = Embedder(tmp_path, "cpu"), open_store(FOLDER / "store")
    clips = torch.stack([clip["img"] for clip in embedder.clips(store, store.tracklets)])
    with torch.no_grad(), np.load(FOLDER / "expected.npz") as expected:
        # In float32 another processor's rounding could flip a spike.
        embeddings = embedder.model.double()(clips.double()).embedding.numpy()
        assert embeddings == pytest.approx(expected[model], rel=1e-4, abs=1e-4)


def test_a_version_2_checkpoint_gives_the_same_embeddings():
    folder = FOLDER.with_name("version-2-checkpoint")
    embedder, store = (
        Embedder(folder / "spike-lite.safetensors", "cpu"),
        open_store(FOLDER / "store"),
    )
    clips = torch.stack([clip["img"] for clip in embedder.clips(store, store.tracklets)])
    with torch.no_grad():
        embeddings = embedder.model.double()(clips.double()).embedding.numpy()
    assert embeddings == pytest.approx(np.load(folder / "expected.npy"), rel=1e-4, abs=1e-4)
