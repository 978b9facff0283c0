"""The training loop: its losses, its settings, resuming, and checkpoints."""

import itertools
import json
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F
from helpers import EVENTREID, TINY_TRAINING, flip_byte, save_people
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from eventreid_data import InputError
from eventreid_data.evaluation.protocols import evaluate
from eventreid_data.models import MODELS
from eventreid_data.models.recipes import DataFacts
from eventreid_data.training import losses
from eventreid_data.training.folders import CHECKPOINT
from eventreid_data.training.loop import train
from eventreid_data.training.optimiser import learning_rate
from eventreid_data.training.runs import Run, load_run
from eventreid_data.training.settings import TrainSettings
from eventreid_data.training.settings_file import read_settings
from eventreid_data.training.trainer import Trainer

SMALL_NET = ("--model", "test_resnet", *TINY_TRAINING)
PLAIN_MODEL = """
from torch import nn
def plain():
    pool = nn.AdaptiveAvgPool3d((2, 8, 4))
    return nn.Sequential(pool, nn.Flatten(), nn.LazyLinear(8, bias=False))
"""


def assert_same_weights(*runs):
    torch.testing.assert_close(*(load_run(run).tensors for run in runs), rtol=0, atol=0)


def test_triplet_losses_match_plain_loops():
    vectors, labels = (
        torch.randn(6, 4, generator=torch.Generator().manual_seed(0)),
        [0, 0, 0, 1, 1, 2],
    )
    hard, every, weighted = [], [], []
    for anchor, person in enumerate(labels):
        distances = (vectors - vectors[anchor]).norm(dim=1)
        same = torch.tensor(labels) == person
        near, far = distances[same], distances[~same]
        hard.append(F.relu(near.max() - far.min() + 0.3))
        every += [F.relu(p - n + 0.3) for p, n in itertools.product(near[near > 0], far)]
        weighted.append(F.softplus(near @ near.softmax(0) - far @ (-far).softmax(0)))
    for name, parts in (("hard", hard), ("all", every), ("weighted", weighted)):
        got = losses.TRIPLETS[name](vectors[None], torch.tensor(labels), 0.3)
        torch.testing.assert_close(got, torch.stack(parts).mean())


@pytest.mark.parametrize("name", losses.TRIPLETS)
def test_equal_vectors_give_finite_gradients(name):
    vectors = torch.zeros(1, 4, 3, requires_grad=True)
    losses.TRIPLETS[name](vectors, torch.tensor([0, 0, 1, 1]), 0.3).backward()
    assert vectors.grad.isfinite().all()


def test_the_recipes_of_the_papers():
    s3ce, cmtc = TrainSettings(recipe="paper"), TrainSettings("cmtc", recipe="paper")
    assert (s3ce.epochs, s3ce.ce_weight, s3ce.clip_len) == (100, 0.1, 8)
    rates = [learning_rate(SimpleNamespace(settings=s3ce), epoch) for epoch in (0, 29.9, 30, 99)]
    assert rates == pytest.approx([3.5e-4, 3.5e-4, 3.5e-4 / 3, 3.5e-4 / 27])
    assert (cmtc.epochs, cmtc.people_per_batch * cmtc.clips_per_person) == (400, 32)
    rates = [learning_rate(SimpleNamespace(settings=cmtc), epoch) for epoch in (49, 50)]
    assert rates == pytest.approx([3e-4, 3e-5])


def test_replacing_the_recipe_keeps_only_what_was_stated():
    assert replace(TrainSettings(), recipe="paper") == TrainSettings(recipe="paper")
    changed = replace(TrainSettings(lr=0.5), recipe="paper", clip_len=4)
    assert (changed.lr, changed.clip_len, changed.epochs, changed.stfs) == (0.5, 4, 100, "both")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--lr -1", "--lr must be at least 0"),
        ("--tau 0.5", "--tau must be at least 1"),
        ("--model s3cee", "try s3ce"),
        ("--model resnet18 --ssam off", "has no setting ssam"),
        ("--backbone resnet18", "s3ce has no setting backbone"),
        ("--augment flop", "--augment must be one of"),
        ("--model cmtc --eventnet off", "pass --no-mc and --no-tc"),
    ],
)
def test_a_wrong_setting_is_refused_before_torch_loads(tmp_path, flags, cause):
    without_torch = "import sys; sys.modules['torch'] = None; " + EVENTREID[-1]
    command = [sys.executable, "-c", without_torch, "train", "store", "-o", tmp_path / "run"]
    assert (
        cause in subprocess.run([*command, *flags.split()], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize(
    ("people", "size", "expected"),
    [(25, (128, 64), (96, 48, 16)), (625, (256, 128), (128, 64, 32))],
)
def test_a_recipe_grows_with_the_data(people, size, expected):
    facts = DataFacts(people, size, has_pictures=False, steps_per_epoch=100)
    values = TrainSettings("spike-lite").completed(MODELS["spike-lite"], facts)
    assert tuple(values[n] for n in ("height", "width", "people_per_batch")) == expected
    for_fifty = values["epochs"].apply(replace(facts, people=50))
    assert values["epochs"].apply(facts) == pytest.approx(
        for_fifty * max(1, people / 50) ** 0.5, abs=1
    )


def test_a_run_learns_and_logs(store, tmp_path):
    settings = {"model": "spike-lite", "features": 8, "epochs": 10, "epoch_steps": 12}
    run = train(store, tmp_path, **settings).path
    history = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    assert [row["epoch"] for row in history] == list(range(1, 11))
    assert history[0]["accuracy"] < 0.7 < 0.85 < history[-1]["accuracy"]
    assert history[-1]["cross_entropy"] < 0.7 * history[0]["cross_entropy"]
    assert evaluate(run).score.map > 0.6  # chance is 0.37
    logged = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("train/loss")
    assert [each.value for each in logged] == pytest.approx([row["loss"] for row in history])
    assert TrainSettings(**read_settings(run / "settings.json")) == load_run(run).settings


@pytest.mark.parametrize("recipe", ["paper", "tuned"])
def test_an_interrupted_run_resumes_to_the_same_weights(cli, store, tmp_path, monkeypatch, recipe):
    command = ("train", store, *TINY_TRAINING, "--recipe", recipe, "--epochs", 2, "-o")
    cli(*command, tmp_path / "whole")
    epoch, started = Trainer.epoch, []

    def interrupted_once(self, number, advance):
        started.append(number)
        if started == [0, 1]:
            raise InputError("interrupted")
        return epoch(self, number, advance)

    monkeypatch.setattr(Trainer, "epoch", interrupted_once)
    cli(*command, tmp_path / "parts", fails=True)
    assert "stopped after 1 of 2 epochs" in cli("evaluate", tmp_path / "parts", fails=True)
    cli("train", store, "-o", tmp_path / "parts", "--workers", 1)  # the rest comes from the run
    assert started == [0, 1, 1]
    assert_same_weights(tmp_path / "whole", tmp_path / "parts")
    assert "lr was" in cli(*command, tmp_path / "parts", "--lr", 0.5, fails=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.toml", "epochs = 1\nlr = 1e-2\nclip_len = 3\n"),
        ("a.TOML", "\ufeff# mine\r\n\r\nEpochs = 1\r\nLR = 0.01\r\nclip-len = 3"),
        ("a.json", '{"epochs": 1, "lr": 0.01, "clip_len": 3}'),
    ],
)
def test_flags_override_a_settings_file(cli, store, tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    cli("train", store, "-o", tmp_path / "run", "--settings", tmp_path / name, *SMALL_NET)
    settings = load_run(tmp_path / "run").settings
    assert (settings.epochs, settings.lr, settings.clip_len) == (1, 0.01, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epoch = 3", "no setting epoch; try epochs"),
        ("epochs = 'many'", "epochs must be a whole number"),
        ("lr = -1", "lr must be at least 0"),
        ("lr = 0,01", "line 1"),
        ("clip-len = 1\nclip_len = 2", "given twice"),
    ],
)
def test_a_bad_settings_file_names_the_cause(cli, store, tmp_path, text, cause):
    (path := tmp_path / "mine.toml").write_text(text)
    message = cli("train", store, "-o", tmp_path / "run", "--settings", path, fails=True)
    assert "mine.toml" in message
    assert cause in message


def test_a_batch_too_large_says_what_to_lower(cli, store, tmp_path):
    message = cli("train", store, "-o", tmp_path, "--clips-per-person", 100_000, fails=True)
    assert "lower --people-per-batch" in message


@pytest.mark.parametrize(
    ("flags", "channels"),
    [
        (("--model", "test_resnet", "--modality", "rgb"), 3),
        (("--modality", "both", "--precision", "bf16"), 5),
        (("--model=cmtc", "--backbone=resnet18", "--eventnet=grey", "--perceptual-weight=0"), 2),
    ],
)
@pytest.mark.filterwarnings("ignore:.*equally far")
def test_other_inputs_train_and_score(cli, store, tmp_path, flags, channels):
    size = ("--height", 64, "--width", 32)
    cli("train", store, "-o", tmp_path, *TINY_TRAINING, *size, *flags, "--epochs", 1)
    assert load_run(tmp_path).data.channels == channels
    assert "8 queries" in cli("evaluate", tmp_path)


def test_every_split_gives_a_mean_and_a_spread(cli, store, tmp_path):
    said = cli("train", store, "-o", tmp_path, *SMALL_NET, "--epochs", 1, "--split", "all")
    figures = json.loads(cli("evaluate", tmp_path, "--json"))
    maps = torch.tensor([split["map"] for split in figures["splits"]])
    assert [split["split"] for split in figures["splits"]] == list(range(10))
    assert [figures["map"], figures["map_std"]] == pytest.approx(
        [maps.mean().item(), maps.std().item()]
    )
    assert f"mAP {maps.mean():.1f} ± {maps.std():.1f}" in said


def test_nothing_of_the_user_is_written_over(cli, store, tmp_path):
    (tmp_path / "settings.json").write_text("mine")
    assert "would replace" in cli("train", store, "-o", tmp_path, "--overwrite", fails=True)
    assert (tmp_path / "settings.json").read_text() == "mine"


def test_a_run_does_not_resume_on_other_data(cli, store, tmp_path):
    pictures = save_people(tmp_path / "pictures", range(1, 9))
    cli("convert", "folder", pictures, "-o", tmp_path / "other", "--height", 64, "--width", 64)
    command = ("-o", tmp_path / "run", *SMALL_NET, "--epochs", 0)
    cli("train", store, *command)
    assert "the data was other" in cli("train", tmp_path / "other", *command, fails=True)


def test_a_checkpoint_that_is_damaged_or_holds_code_is_refused(cli, run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run") / CHECKPOINT
    flip_byte(copy)
    assert "checksum does not match" in cli("evaluate", copy.parent, fails=True)

    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save(Trap(), copy)
    assert "not a checkpoint" in cli("evaluate", copy.parent, fails=True)
    assert not (tmp_path / "ran").exists()


def test_two_ranks_train_resume_and_score_as_one_process_does(cli, store, tmp_path):
    def on_two_ranks(*arguments, preamble=""):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (script := tmp_path / "command.py").write_text(preamble + EVENTREID[-1])
        launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
        launch += ["--master-addr=127.0.0.1", f"--master-port={port}", script, *arguments]
        return subprocess.run([*map(str, launch)], capture_output=True, text=True, timeout=300)

    stop_in_epoch_two = (
        "from eventreid_data.training.trainer import Trainer\n"
        "epoch = Trainer.epoch\n"
        "Trainer.epoch = lambda self, n, advance: exit(3) if n else epoch(self, n, advance)\n"
    )
    command = ("train", store, *SMALL_NET, "--epochs", 3, "--device", "cpu", "-o")
    assert on_two_ranks(*command, tmp_path / "whole").stdout.count("3 epochs") == 1
    assert on_two_ranks(*command, tmp_path / "parts", preamble=stop_in_epoch_two).returncode
    assert len(Run.read(tmp_path / "parts").history) == 1
    on_two_ranks(*command, tmp_path / "parts").check_returncode()
    assert_same_weights(tmp_path / "whole", tmp_path / "parts")
    scored = on_two_ranks("evaluate", tmp_path / "parts", "--json", "--device", "cpu").stdout
    alone = json.loads(cli("evaluate", tmp_path / "parts", "--json"))
    assert json.loads(scored)["map"] == pytest.approx(alone["map"])

    # With no batch statistics and no augmentation, two ranks must take the very steps of one.
    (tmp_path / "plain.py").write_text(PLAIN_MODEL)
    command = ("train", store, "--model", f"{tmp_path}/plain.py:plain", *TINY_TRAINING, "--no-neck")
    command += ("--augment", "none", "--precision", "no", "--whitening", 0, "--lr", 0.01)
    command += ("--epochs", 3, "--seed", "0,1", "--device", "cpu", "-o")
    on_two_ranks(*command, tmp_path / "two").check_returncode()
    cli(*command, tmp_path / "one")
    one, two = (load_run(tmp_path / name / "seed-1") for name in ("one", "two"))
    torch.testing.assert_close(two.tensors, one.tensors, rtol=1e-3, atol=1e-4)
    assert two.history[-1]["loss"] == pytest.approx(one.history[-1]["loss"], rel=1e-4)
