"""Networks that users write: as a file, as a module, and registered."""

import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY_TRAINING
from torch import nn

from eventreid_data import (
    Embedder,
    InputError,
    create_model,
    evaluate,
    load_run,
    open_store,
    register_model,
    train,
    train_many,
)
from eventreid_data.models import registry

EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = (*TINY_TRAINING, "--epochs", 1)
HEAD = "import torch\nfrom torch import nn\n\nclass Net(nn.Module):\n"
BODY = """    def __init__(self, width):
        super().__init__()
        self.linear = nn.Linear(width, 8)

    def forward(self, clips):
        return self.linear(clips.mean((1, 2, 3)))
"""


class Profile(nn.Module):
    def __init__(self, height=64, features=16):
        super().__init__()
        self.linear = nn.Linear(height, features)

    def forward(self, clips):
        return self.linear(clips.mean((1, 2, 4)))


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "mine.py").write_text(HEAD + BODY)
    return path


def test_from_a_model_file_to_a_table_in_three_commands(cli, store, tmp_path):
    mine = f"{EXAMPLES}/own_model.py:SparseNet"
    seeds = (*QUICK, "--seed", "0,1,2")
    cli("train", store, "-o", tmp_path / "mine", "--model", mine, "--set", "features=4", *seeds)
    cli("train", store, "-o", tmp_path / "base", "--model", "test_resnet", *seeds)
    table = cli("compare", tmp_path / "mine", tmp_path / "base", "--format", "tex")
    assert r"own\_model.py:SparseNet" in table
    runs = [load_run(tmp_path / f"mine/seed-{seed}") for seed in (0, 1)]
    assert (runs[0].settings.features, runs[0].settings.sparsity) == (4, 0.1)
    last = runs[0].history[-1]
    assert last["loss"] == pytest.approx(last["triplet"] + last["cross_entropy"] + last["sparsity"])
    assert str(EXAMPLES) not in json.dumps(runs[0].record())
    for command in (("evaluate",), ("cost",), ("embed", store, "-o", tmp_path / "vectors.npz")):
        cli(command[0], runs[0].path, *command[1:], "--model", mine)


def test_the_seed_chooses_the_first_weights(store, file, tmp_path):
    def weights(name, seed):
        run = train(store, tmp_path / name, model=f"{file}:Net", epochs=0, seed=seed)
        return run.tensors["model/encoder.linear.weight"]

    assert torch.equal(weights("a", 1), weights("b", 1))
    assert not torch.equal(weights("a", 1), weights("c", 2))


def test_a_checkpoint_never_makes_code_run(cli, store, file, tmp_path, monkeypatch):
    cli("train", store, "-o", tmp_path / "run", "--model", f"{file}:Net", *QUICK)
    file.write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    for command in (
        ("evaluate", "run"),
        ("cost", "run"),
        ("train", store, "-o", "run", "--epochs", 2),
        ("train", store, "-o", "next", "--from", "run"),
    ):
        assert "--model mine.py:Net" in cli(*command, fails=True)
    assert "mine.py:Net" in cli("info", "run")
    assert not (tmp_path / "ran").exists()


def test_changed_code_is_noticed_but_not_a_comment_or_a_move(cli, store, file, tmp_path):
    command = ("train", store, "-o", tmp_path / "run", "--model", f"{file}:Net", *QUICK)
    cli(*command)
    moved = shutil.copy(file, tmp_path / "moved.py")
    moved.write_text("# A note.\n" + file.read_text())
    cli("evaluate", tmp_path / "run", "--model", f"{moved}:Net")
    file.write_text(file.read_text().replace("mean", "amax"))
    assert "has changed" in cli("evaluate", tmp_path / "run", "--model", f"{file}:Net", fails=True)
    assert "has changed" in cli(*command, fails=True)
    cli(*command, "--overwrite")


@pytest.mark.parametrize(
    ("old", "new", "name", "cause"),
    [
        ("clips):", "clips)", "Net", "mine.py, line 9: expected ':'"),
        ("", "", "Nett", "has no class or function Nett; try Net"),
        ("mean((1, 2, 3))", "mean((2, 3))", "Net", "mine.py, line 9: the module must map"),
        ("Linear(width", "Linear(5", "Net", "mine.py, line 10: RuntimeError: "),
        ("nn.Linear", "nn.Lineer", "Net", "mine.py, line 7: AttributeError"),
        ("self, width", "self, width, depth", "Net", "needs a value for its argument depth"),
        ("self, width", "self, width, lr=1", "Net", "lr, which is also a setting of training"),
    ],
)
def test_a_bad_file_is_shown_at_its_line(cli, store, file, tmp_path, old, new, name, cause):
    file.write_text(HEAD + BODY.replace(old, new))
    command = ("train", store, "-o", tmp_path / "run", "--model", f"{file}:{name}", *QUICK)
    assert cause in cli(*command, fails=True)
    assert not (tmp_path / "run").exists()


def test_defaults_of_any_kind_survive_a_checkpoint(cli, store, file, tmp_path):
    arguments = "width, sizes=(1, 2), depth: int = None, act=nn.ReLU"
    body = BODY.replace("width):", f"{arguments}):").replace(
        "8)\n", "8)\n        self.sizes = sizes\n"
    )
    file.write_text(HEAD + body)
    command = ("train", store, "-o", tmp_path / "run", "--model", f"{file}:Net", *QUICK)
    assert "8 queries" in cli(*command, "--set", "sizes=[3,4]")
    assert load_run(tmp_path / "run").model(f"{file}:Net").encoder.sizes == (3, 4)


def test_a_model_may_ask_for_raw_counts(file):
    file.write_text(HEAD + "    raw_counts = True\n" + BODY)
    counts = torch.full((2, 1, 2, 128, 64), 7.0)
    assert torch.equal(create_model(f"{file}:Net", 2).scaled(counts), counts)


def test_a_module_is_copied_for_each_run_and_each_embedder(store, tmp_path):
    module = Profile()
    before = module.linear.weight.clone()
    quick = {"module": module, "epochs": 40, "lr": 0.02, "virtual_motion": 0}
    _, second = train_many(store, tmp_path / "both", seeds=[0, 1], **quick)
    alone = train(store, tmp_path / "alone", seed=1, **quick)
    assert torch.equal(module.linear.weight, before)
    torch.testing.assert_close(load_run(second).tensors, alone.tensors, rtol=0, atol=0)
    assert alone.history[-1]["loss"] < alone.history[0]["loss"]

    embedder = Embedder(second, module=module)
    vectors = embedder.tracklets(store)
    Embedder(tmp_path / "both/seed-0", module=module)
    assert np.array_equal(embedder.tracklets(store), vectors)
    with pytest.raises(InputError, match="your own module"):
        evaluate(second)


def test_a_module_of_other_layers_is_refused(store, tmp_path):
    def network(activation):
        return nn.Sequential(nn.AdaptiveAvgPool3d(2), nn.Flatten(), activation, nn.LazyLinear(4))

    train(store, tmp_path, module=network(nn.ReLU()), epochs=1)
    assert evaluate(tmp_path, module=network(nn.ReLU())).score.queries == 8
    with pytest.raises(InputError, match="has changed"):
        train(store, tmp_path, module=network(nn.Tanh()), epochs=1)


def test_a_registered_model_has_settings_and_a_recipe(store, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_registered", dict(registry.MODELS))
    register_model("profile", Profile, recipes={"tuned": {"lr": 0.02}})
    run = train(store, tmp_path, model="profile", features=5, epochs=1)
    assert (run.settings.lr, Embedder(tmp_path).tracklets(store).shape) == (0.02, (16, 5))
    with pytest.raises(InputError, match="`features` must be a whole number"):
        train(store, tmp_path, model="profile", features="many")
    with pytest.raises(InputError, match="bundled"):
        register_model("s3ce", Profile)


def test_the_wrapped_network_example(cli, store, tmp_path):
    model = f"{EXAMPLES}/wrapped_network.py:shufflenet"
    assert "8 queries" in cli("train", store, "-o", tmp_path, "--model", model, *QUICK)


def test_the_plain_loop_example(store):
    assert runpy.run_path(str(EXAMPLES / "plain_loop.py"))["main"](store, epochs=20) > 0.45


def test_the_own_dataset_example(pictures, tmp_path):
    (flat := tmp_path / "flat").mkdir()
    for path in pictures.glob("[12]/*/*.png"):
        shutil.copy(path, flat / "_".join(path.parts[-3:]))
    subprocess.run([sys.executable, EXAMPLES / "own_dataset.py", flat, tmp_path / "s"], check=True)
    assert [each.frame_count for each in open_store(tmp_path / "s").tracklets] == [6] * 4
