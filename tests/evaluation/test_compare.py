"""From a model file to a table, and the statistics in that table."""

import csv
import io
import json
import shutil

import numpy as np
import pytest
from helpers import TINY_TRAINING

from eventreid_data.evaluation.bootstrap import interval, resampled_maps, seed_noise
from eventreid_data.evaluation.comparison import compare
from eventreid_data.evaluation.embeddings import Embedder
from eventreid_data.evaluation.saved import SavedScore

MODEL = """
from torch import nn

def pooled(channels):
    return nn.Sequential(nn.AdaptiveAvgPool3d((1, 8, 4)), nn.Flatten(), nn.LazyLinear(16))
"""


@pytest.fixture(scope="module")
def runs(cli, store, tmp_path_factory):
    """Three seeds each of one small network at two learning rates."""
    folder = tmp_path_factory.mktemp("compared")
    (folder / "net.py").write_text(MODEL)
    for name, rate in (("slow", 0.001), ("fast_1%", 0.01)):
        flags = ("--model", f"{folder}/net.py:pooled", "--lr", rate, "--epochs", 1)
        cli("train", store, "-o", folder / name, *TINY_TRAINING, *flags, "--seed", "0,1,2")
    return folder


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_saved_scores_make_the_table_without_any_network(cli, runs, monkeypatch):
    model = ("--model", f"{runs}/net.py:pooled")
    scored = json.loads(cli("evaluate", runs / "fast_1%", *model, "--json"))
    maps = [each["map"] for each in scored["splits"]]
    assert [each["seed"] for each in scored["splits"]] == [0, 1, 2]
    monkeypatch.delattr(Embedder, "tracklets")

    slow, fast = rows_of(cli("compare", runs / "slow", runs / "fast_1%", "--format", "csv"))
    assert (slow["lr"], fast["lr"], fast["seeds"]) == ("0.001", "0.01", "3")
    assert "clip_len" not in fast
    assert float(fast["map"]) == pytest.approx(np.mean(maps), abs=0.01)
    assert float(fast["map_std"]) == pytest.approx(np.std(maps, ddof=1), abs=0.01)
    assert float(fast["map_low"]) <= float(fast["map"]) <= float(fast["map_high"])
    gain = float(fast["map"]) - float(slow["map"])
    assert float(fast["difference"]) == pytest.approx(gain, abs=0.02)

    latex = cli("compare", runs / "slow", runs / "fast_1%", "--format", "tex")
    assert r"fast\_1\%" in latex
    assert rf"{np.mean(maps):.1f} $\pm$ {np.std(maps, ddof=1):.1f}" in latex


def test_a_run_is_within_noise_of_its_copy(runs, tmp_path):
    table = compare([runs / "slow", shutil.copytree(runs / "slow", tmp_path / "slow")])
    assert [each.name for each in table.results] == [f"{runs.name}/slow", f"{tmp_path.name}/slow"]
    assert table.results[1].difference.map == 0
    assert "is within noise" in table.table()


def test_scores_of_other_people_get_columns_of_their_own(cli, runs, store, tmp_path):
    model = ("--model", f"{runs}/net.py:pooled")
    cli("train", store, "-o", tmp_path / "other", *model, "--epochs", 0, "--split", 1)
    first, other = rows_of(cli("compare", runs / "slow", tmp_path / "other", "--format", "csv"))
    assert (first["map (2)"], other["map (1)"]) == ("", "")
    assert "" not in (first["map (1)"], other["map (2)"])
    assert not [name for name in other if name.startswith("difference")]


def test_a_missing_score_is_made_and_not_taken_from_another_protocol(cli, runs):
    model, run = ("--model", f"{runs}/net.py:pooled"), runs / "slow/seed-0"
    assert "--model" in cli("compare", run, "--rerank", fails=True)
    (row,) = rows_of(cli("compare", run, "--rerank", *model, "--format", "csv"))
    assert "re-ranked" in row["protocol"]
    assert "re-ranked" not in cli("compare", run)


def test_the_scores_of_replaced_weights_are_not_used(cli, runs, tmp_path):
    run = shutil.copytree(runs / "slow/seed-0", tmp_path / "run")
    shutil.copy(runs / "fast_1%/seed-0/checkpoint.safetensors", run)
    assert "--model" in cli("compare", run, fails=True)


def saved(precisions, seed=0):
    by_person = {str(person): [3 * each, 3] for person, each in enumerate(precisions)}
    figures = {"map": 100 * np.mean(precisions), "seed": seed}
    return SavedScore(figures, {}, [], "", "", True, {}, "", by_person)


def test_the_interval_over_people_is_that_of_a_mean():
    precisions = np.random.default_rng(0).random(200)
    half_width = 1.96 * 100 * precisions.std() / np.sqrt(200)
    expected = 100 * precisions.mean() + np.array([-half_width, half_width])
    assert interval(resampled_maps([saved(precisions)])) == pytest.approx(expected, abs=0.3)


def test_a_small_gain_for_everyone_shows_though_people_differ_widely():
    precisions = np.random.default_rng(0).uniform(0.1, 0.9, 25)
    gains = resampled_maps([saved(precisions + 0.01)]) - resampled_maps([saved(precisions)])
    assert interval(gains) == pytest.approx((1, 1))


def test_three_seeds_widen_it_by_students_t():
    scores = [saved([each], seed) for seed, each in enumerate((0.50, 0.52, 0.54))]
    half_width = 4.303 * 2 / np.sqrt(3)
    assert interval(seed_noise(scores, 0)) == pytest.approx((-half_width, half_width), rel=0.1)
