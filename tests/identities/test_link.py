"""Linking tracks into people, and where its threshold may come from."""

import csv
from itertools import combinations

import numpy as np
import pytest

from eventreid_data import open_store
from eventreid_data.identities.linking import link
from eventreid_data.identities.linking_space import linking_vectors
from eventreid_data.metrics import unit_vectors


def pairs_of(people):
    return {pair for pair in combinations(sorted(people), 2) if len({*map(people.get, pair)}) == 1}


def test_unlabelled_tracks_are_grouped_into_their_people(cli, scenes, tmp_path):
    cli("link", scenes.run, scenes.store, "-o", tmp_path / "p.csv", "--gallery", scenes.named)
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text().splitlines()))
    truth = {each.key: each.person for each in open_store(scenes.named).tracklets}
    assert [row["key"] for row in rows] == list(truth)
    found, true = pairs_of({row["key"]: row["person"] for row in rows}), pairs_of(truth)
    assert 2 * len(found & true) / (len(found) + len(true)) > 0.7

    cli("relabel", scenes.store, tmp_path / "p.csv", "-o", tmp_path / "guessed")
    guessed = ("link", scenes.run, scenes.store, "-o", tmp_path / "q.csv", "--gallery")
    assert "0 people of the gallery" in cli(*guessed, tmp_path / "guessed", fails=True)


def test_a_score_on_suggested_labels_says_so(cli, scenes, tmp_path):
    link(scenes.run, scenes.store, tmp_path / "p.csv", gallery=scenes.named)
    cli("relabel", scenes.store, tmp_path / "p.csv", "-o", tmp_path / "guessed")
    brief = ("--model", "spike-lite", "--epochs", 1, "--epoch-steps", 1)
    cli("train", tmp_path / "guessed", "-o", tmp_path / "run", *brief)
    assert "some labels are only suggested" in cli("evaluate", tmp_path / "run")


def test_tracks_seen_at_once_stay_apart_at_any_threshold(scenes):
    people, together = (
        link(scenes.run, scenes.store, threshold=-1),
        open_store(scenes.store).seen_together(),
    )
    assert len(together) == 33
    assert all(people[first] != people[second] for first, second in together)
    assert len(set(people.values())) < 8


def test_the_threshold_comes_from_validation_people_or_is_asked_for(cli, scenes, tmp_path):
    asked = cli("link", scenes.run, scenes.store, "-o", tmp_path / "p.csv", fails=True)
    assert "no validation people; pass --gallery with labelled people, or --threshold" in asked
    assert not (tmp_path / "p.csv").exists()

    brief = ("--model", "spike-lite", "--epochs", 1, "--epoch-steps", 20)
    cli("train", scenes.named, "-o", tmp_path / "run", *brief, "--validation-people", 3)
    assert 3 < len(set(link(tmp_path / "run", scenes.store).values())) < 30


def test_the_tracks_of_a_single_person_stay_alike():
    random = np.random.default_rng(0)
    embeddings = random.normal(size=64) + 0.3 * random.normal(size=(12, 64))
    vectors, units = linking_vectors(embeddings, np.arange(12) % 3), unit_vectors(embeddings)
    assert vectors @ vectors.T == pytest.approx(units @ units.T, abs=0.06)
