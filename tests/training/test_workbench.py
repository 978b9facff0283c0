"""Validation, fine-tuning, joining, extending, replacing and sharing runs."""

import json
import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import save_people
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from eventreid_data import (
    Embedder,
    InputError,
    convert,
    evaluate,
    load_run,
    open_store,
    share,
    train,
    train_many,
)
from eventreid_data.datasets.clips import ClipDataset
from eventreid_data.training import feed
from eventreid_data.training.runs import member_runs
from eventreid_data.training.trainer import Schedule, Trainer

LITE = {"model": "spike-lite", "features": 4, "epoch_steps": 2, "epochs": 2}
LITE_FLAGS = ("--model", "spike-lite", "--features", 4, "--epoch-steps", 2, "--epochs", 2)


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """Other footage, of people with names, at ten frames a second."""
    folder = tmp_path_factory.mktemp("named")
    people = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"]
    pictures = save_people(folder / "pictures", people, length=6)
    return convert("folder", pictures, folder / "store", height=32, width=32, fps=10, workers=1)


@pytest.fixture
def stop_at(monkeypatch):
    """Makes the next training stop, once, after so many epochs in all."""

    def arm(count):
        epoch, calls = Trainer.epoch, []

        def stopping(self, number, advance):
            calls.append(number)
            if len(calls) == count + 1:
                raise InputError("interrupted")
            return epoch(self, number, advance)

        monkeypatch.setattr(Trainer, "epoch", stopping)
        return calls

    return arm


def test_a_run_says_what_it_is_about_to_do(store, tmp_path, caplog, monkeypatch):
    import logging

    monkeypatch.setattr(logging.getLogger("eventreid_data"), "propagate", True)
    with caplog.at_level("INFO", "eventreid_data"):
        train(store, tmp_path, device="cpu", precision="no", progress=True, **LITE)
    for words in ("the CPU", "float32", " weights", "4 people", "4 steps", "expected time"):
        assert words in caplog.text


def test_validation_is_logged_and_chooses_the_epoch(cli, store, tmp_path):
    held = ("--validation-people", 2, "--eval-every", 2, "--keep-best")
    assert "is kept" in cli("train", store, "-o", tmp_path, *LITE_FLAGS, "--epochs", 7, *held)
    run = load_run(tmp_path)
    scored = {row["epoch"]: row["validation_map"] for row in run.history if "validation_map" in row}
    assert list(scored) == [2, 4, 6, 7]
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("validation/map")
    assert {each.step: each.value for each in logged} == pytest.approx(scored)
    assert evaluate(run).figures()["map"] == pytest.approx(max(scored.values()))
    assert evaluate(run, people="test").score.queries == 8
    with pytest.raises(InputError, match="test people never choose an epoch"):
        train(store, tmp_path / "other", eval_every=1, **LITE)


def test_watching_does_not_change_what_is_learned(store, tmp_path):
    runs = [
        train(store, tmp_path / str(every), validation_people=2, eval_every=every, **LITE)
        for every in (0, 1)
    ]
    torch.testing.assert_close(runs[0].tensors, runs[1].tensors, rtol=0, atol=0)


def test_more_epochs_extend_a_finished_run(store, tmp_path):
    before = train(store, tmp_path, lr=0.01, **LITE)
    after = train(store, tmp_path, epochs=4)
    assert (after.history[:2], after.settings.lr) == (before.history, 0.01)
    assert len(after.history) == 4
    assert after.history[2]["lr"] > 10 * before.history[1]["lr"] / 4
    assert train(store, tmp_path).history == after.history
    with pytest.raises(InputError, match="epochs was 4, not 3"):
        train(store, tmp_path, epochs=3)


def test_fine_tuning_keeps_the_encoder_and_remembers_the_people(store, named, tmp_path):
    first = train(store, tmp_path / "first", **LITE)
    second = train(named, tmp_path / "second", from_run=first.path, epochs=0)
    assert (second.settings.features, second.settings.height) == (4, 64)
    assert second.tensors["model/classifier.weight"].shape[0] == 3
    name = "model/encoder.head.0.weight"
    assert torch.equal(second.tensors[name], first.tensors[name])
    third = train(named, tmp_path / "third", from_run=second.path, epochs=1, epoch_steps=1)
    with pytest.raises(InputError, match="was trained on"):
        evaluate(third, store, split=1)
    with pytest.raises(InputError, match="do not fit"):
        train(named, tmp_path / "wider", from_run=first.path, features=8)


def test_joined_stores_keep_their_people_apart(cli, store, named, tmp_path):
    cli("train", store, named.path, "-o", tmp_path, *LITE_FLAGS)
    run = load_run(tmp_path)
    assert run.data.classes == 4 + 3
    assert all(run.has_seen(each) for each in named.split(0).train)
    assert not run.used_pictures


def test_a_run_records_the_true_frame_length(named, tmp_path):
    assert train(named, tmp_path, **LITE).data.windows["window_us"] == 100_000


def test_a_store_without_a_split_says_so_before_training(cli, tmp_path):
    convert("folder", save_people(tmp_path / "one", [1]), tmp_path / "store", workers=1)
    assert "at least two" in cli("train", tmp_path / "store", "-o", tmp_path / "run", fails=True)


def test_the_old_run_stays_until_its_successor_is_finished(store, tmp_path, stop_at):
    old = train(store, tmp_path, **LITE)
    (tmp_path / "notes.txt").write_text("mine")
    calls = stop_at(1)
    with pytest.raises(InputError, match="interrupted"):
        train(store, tmp_path, lr=0.5, overwrite=True, **LITE)
    assert load_run(tmp_path).history == old.history
    assert train(store, tmp_path, lr=0.5, overwrite=True, **LITE).settings.lr == 0.5
    assert calls == [0, 1, 1]
    names = {"checkpoint.safetensors", "settings.json", "metrics.jsonl", "tensorboard", "notes.txt"}
    assert {each.name for each in tmp_path.iterdir()} == names
    assert len(list((tmp_path / "tensorboard").iterdir())) == 2


def test_old_and_new_runs_are_never_in_one_set(store, tmp_path, stop_at):
    stop_at(2)
    with pytest.raises(InputError, match="interrupted"):
        train_many(store, tmp_path, seeds=[0, 1, 2], **LITE)
    with pytest.raises(InputError, match="stopped after 0 of 2"):
        member_runs(tmp_path)
    train_many(store, tmp_path, seeds=[0, 1, 2])
    with pytest.raises(InputError, match="lr was"):
        train_many(store, tmp_path, seeds=[3, 4], lr=0.5)

    stop_at(3)
    with pytest.raises(InputError, match="interrupted"):
        train_many(store, tmp_path, seeds=[0, 1], lr=0.5, overwrite=True, **LITE)
    assert [load_run(each).settings.lr != 0.5 for each in member_runs(tmp_path)] == [True] * 3
    train_many(store, tmp_path, seeds=[0, 1], lr=0.5, overwrite=True, **LITE)
    assert [load_run(each).settings.lr for each in member_runs(tmp_path)] == [0.5, 0.5]

    train(store, tmp_path / "seed-1", overwrite=True, seed=1, **LITE)
    with pytest.raises(InputError, match="mixes runs that differ in lr"):
        member_runs(tmp_path)


def test_a_shared_run_has_no_names_or_paths_and_scores_alike(cli, named, tmp_path):
    first = train(named, tmp_path / "first", **LITE)
    run = train(named, tmp_path / "run", from_run=first.path, epochs=1, epoch_steps=1)
    file = share(run, tmp_path / "shared.safetensors")
    record = json.dumps(load_run(file).record())
    assert not any(f'"{each.person}"' in record for each in named.tracklets)
    assert "/" not in record
    assert "name a store" in cli("evaluate", file, fails=True)
    assert evaluate(file, named).score.map == evaluate(run).score.map
    with pytest.raises(InputError, match="was trained on"):
        evaluate(file, named, split=1)
    assert json.loads(cli("info", file, "--json"))["people"] == 3


def test_the_streamer_takes_frames_of_any_size(store, tmp_path):
    embedder = Embedder(train(store, tmp_path, **LITE), "cpu")
    frames = np.random.default_rng(0).poisson(0.5, (6, 2, 90, 50)).astype(np.uint8)
    streamer, state = embedder.streamer(), None
    for frame in torch.from_numpy(frames):
        embedding, state = streamer.step(frame[None], state)
    assert embedding[0].numpy() == pytest.approx(embedder.frames(frames), abs=1e-3)


@pytest.mark.parametrize("size", [(64, 64), (32, 16), (40, 24)])
def test_the_feed_gives_the_same_with_and_without_its_cache(store, tmp_path, size):
    clips = ClipDataset(store, clip_len=6, modality="both", height=size[0], width=size[1])
    draws = Schedule(clips.pids, train(store, tmp_path, **LITE | {"epochs": 0}).settings).batches(
        0
    )[0]
    source = feed.Feed(clips, virtual_motion=0.5, with_grey=True)
    plain, stored = source[draws], source.stored(draws)
    assert source.fill_cache(1, lambda _: None)
    torch.testing.assert_close(source[draws], plain, rtol=0, atol=0)
    expected = torch.stack([clips[each]["img"] for each in draws])
    torch.testing.assert_close(stored["counts"].float(), expected[:, :, :2])
    assert 0 < (plain["counts"] != stored["counts"]).flatten(1).any(1).sum() < len(draws)


def test_a_version_1_run_can_be_extended_and_fine_tuned(tmp_path):
    folder = Path(__file__).parents[1] / "fixtures/version-1"
    store = open_store(shutil.copytree(folder / "store", tmp_path / "store"))
    (old := tmp_path / "old").mkdir()
    packed = (folder / "s3ce.safetensors.xz").read_bytes()
    (old / "checkpoint.safetensors").write_bytes(lzma.decompress(packed))
    assert not train(store, tmp_path / "new", from_run=old, epochs=1).settings.mirror
    before = load_run(old).history
    assert train(store, old, epochs=len(before) + 1).history[:-1] == before


def test_the_cost_of_integer_spikes_is_that_of_their_binary_steps(cli, store, tmp_path):
    run = train(store, tmp_path, mirror=False, **LITE)
    costs = json.loads(cli("cost", tmp_path, "resnet18", "--json"))
    lite, resnet = costs[str(tmp_path)], costs["resnet18"]
    assert resnet["synaptic_operations"] is None
    assert resnet["macs"] == pytest.approx(2 * 8 * 1.81e9 * 128 * 64 / 224**2, rel=0.05)

    embedder, additions = Embedder(run), []

    def count(conv, inputs, output):
        patches = torch.nn.functional.unfold(inputs[0], 3, padding=1, stride=conv.stride)
        additions.append(patches.sum().item() * conv.out_channels)

    for conv in [m for m in embedder.model.modules() if isinstance(m, torch.nn.Conv2d)][1:]:
        conv.register_forward_hook(count)
    opened = open_store(store)
    clips = embedder.clips(opened, opened.tracklets)
    embedder.batch(torch.stack([clips[place]["img"] for place in range(1, 32, 2)]))
    assert lite["synaptic_operations"] == pytest.approx(sum(additions) / 16)
    assert 0 < lite["firing_rate"] < 0.5


def test_a_finished_run_is_left_as_it_is(store, tmp_path):
    checkpoint = train(store, tmp_path, **LITE).checkpoint
    written = checkpoint.stat().st_mtime_ns
    train(store, tmp_path)
    assert checkpoint.stat().st_mtime_ns == written


def test_a_run_that_failed_at_once_does_not_block_the_mended_command(store, tmp_path):
    with pytest.raises(InputError, match="lower `lr`"):
        train(store, tmp_path, lr=1e30, **LITE | {"epoch_steps": 6})
    assert train(store, tmp_path, lr=0.01, **LITE).finished
