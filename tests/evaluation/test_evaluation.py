"""Scoring against a plain loop, and the protocols that choose what is scored."""

import json
import warnings

import numpy as np
import pytest
from helpers import TINY_TRAINING, save_people
from hypothesis import assume, given
from hypothesis import strategies as st

from eventreid_data import InputError, open_store
from eventreid_data.evaluation import cosine_distances, score
from eventreid_data.evaluation.embeddings import Embedder
from eventreid_data.evaluation.rerank import reranked_distances


def plain_scores(distances, people, gallery_people, cameras, gallery_cameras):
    """Step AP, trapezoid AP and the first rank of each query that has a match."""
    for row, person, camera in zip(distances, people, cameras, strict=True):
        entries = zip(row, gallery_people, gallery_cameras, strict=True)
        ranked = sorted(
            (d, p == person) for d, p, c in entries if p != -1 and (p, c) != (person, camera)
        )
        ranks = [rank for rank, (_, right) in enumerate(ranked, 1) if right]
        if ranks:
            steps = [hit / rank for hit, rank in enumerate(ranks, 1)]
            before = [hit / (rank - 1) if rank > 1 else 1 for hit, rank in enumerate(ranks)]
            yield np.mean(steps), np.mean(steps + before), ranks[0]


@given(st.integers(0, 2**32), st.integers(1, 12), st.integers(1, 40), st.sampled_from([3, 10**6]))
def test_score_matches_a_plain_loop(seed, queries, gallery, levels):
    random = np.random.default_rng(seed)
    distances = random.integers(0, levels, (queries, gallery)).astype(float)
    labels = [random.integers(low, 4, n) for low, n in ((0, queries), (-1, gallery))]
    labels += [random.integers(0, 3, n) for n in (queries, gallery)]
    expected = np.array(list(plain_scores(distances, *labels)))
    assume(len(expected))
    with warnings.catch_warnings(action="ignore"):
        step, trapezoid = (score(distances, *labels, ap=rule) for rule in ("step", "trapezoid"))
    assert [step.map, trapezoid.map] == pytest.approx(expected[:, :2].mean(0))
    assert step.cmc == pytest.approx([(expected[:, 2] <= k + 1).mean() for k in range(gallery)])
    assert (step.queries, step.unmatched_queries) == (len(expected), queries - len(expected))


def test_the_only_match_at_rank_two():
    case = ([[0.1, 0.2, 0.3]], [7], [8, 7, 9], [1], [2, 2, 2])
    assert (score(*case).map, score(*case, ap="trapezoid").map) == (0.5, 0.25)


@pytest.mark.parametrize("value", [0.0, 0.37])
@pytest.mark.parametrize("seed", range(3))
def test_equal_embeddings_score_no_better_than_chance(value, seed):
    people = np.random.default_rng(seed).permutation(10) if seed else np.arange(10)
    distances = cosine_distances(np.full((10, 512), value), np.full((10, 512), value))
    with pytest.warns(UserWarning, match="embeddings are all alike"):
        result = score(distances, np.arange(10), people, [1] * 10, [2] * 10)
    assert result.cmc[0] == 0
    assert result.map == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (([[np.nan, 1]], [1], [1, 2], [1], [2, 2]), "NaN"),
        (([[0, 1]], [1], [1, 2, 3], [1], [2, 2]), "3 gallery ids"),
        (([[0, 1]], [1], [1, 2], [1], [1, 1]), "no query has a match"),
    ],
)
def test_bad_scoring_input_names_the_cause(case, cause):
    with pytest.raises(InputError, match=cause):
        score(*case)


def test_reranking_matches_a_dense_version():
    k1, k2, count = 6, 3, 40
    points = np.random.default_rng(0).normal(size=(count, 5))
    distances = cosine_distances(points, points)
    distances /= distances.max(1, keepdims=True)
    order = distances.argsort(1)

    def reciprocal(point, k):
        return {other for other in order[point, : k + 1] if point in order[other, : k + 1]}

    weights = np.zeros((count, count))
    for point in range(count):
        wide = reciprocal(point, k1)
        close = (reciprocal(other, k1 // 2) for other in wide)
        members = list(wide.union(*(c for c in close if len(c & wide) > 2 / 3 * len(c))))
        weights[point, members] = np.exp(-distances[point, members])
    weights = (weights / weights.sum(1, keepdims=True))[order[:, :k2]].mean(1)
    shared, either = (pick(weights[:9, None], weights).sum(2) for pick in (np.minimum, np.maximum))
    expected = 0.3 * distances[:9] + 0.7 * (1 - shared / either)
    assert reranked_distances(points, np.arange(9), k1, k2) == pytest.approx(expected, abs=1e-5)


def test_evaluate_scores_the_mean_of_each_tracklets_clips(cli, run, store):
    figures = json.loads(cli("evaluate", run, "--json"))
    store, embedder = open_store(store), Embedder(run)
    tracklets = store.split(0).query
    vectors = np.stack([embedder.frames(store.frames(each.key)) for each in tracklets])
    people, cameras = ([getattr(each, n) for each in tracklets] for n in ("person", "camera"))
    distances = cosine_distances(vectors, vectors)
    expected = np.array(list(plain_scores(distances, people, people, cameras, cameras)))
    assert [figures["map"], figures["map_trapezoid"]] == pytest.approx(100 * expected.mean(0)[:2])
    assert figures["rank1"] == pytest.approx(100 * (expected[:, 2] == 1).mean())
    assert (figures["queries"], figures["tied_queries"]) == (8, 0)
    assert "unofficial split 0: 8 queries" in cli("evaluate", run)
    assert "re-ranked" in cli("evaluate", run, "--rerank")


def test_a_silent_network_is_told_apart_from_a_good_one(cli, store, tmp_path):
    cli("train", store, "-o", tmp_path, "--epochs", 0, "--threshold", 1000)
    with pytest.warns(UserWarning, match="silent"):
        assert json.loads(cli("evaluate", tmp_path, "--json"))["rank1"] == 0


def test_one_epoch_is_enough_for_neurons_to_fire(cli, store, tmp_path):
    cli("train", store, "-o", tmp_path, *TINY_TRAINING, "--epochs", 1)
    assert json.loads(cli("evaluate", tmp_path, "--json"))["tied_queries"] == 0


def test_people_that_were_trained_on_are_never_scored(cli, run, tmp_path):
    assert "was trained on" in cli("evaluate", run, "--split", 1, fails=True)
    renamed = save_people(tmp_path / "renamed", range(101, 109), length=7)
    everyone = ",".join(map(str, range(102, 109)))
    cli("convert", "folder", renamed, "-o", tmp_path / "same", "--test-people", everyone)
    assert "is one that" in cli("evaluate", run, tmp_path / "same", "--other-people", fails=True)

    cli("convert", "folder", save_people(tmp_path / "other", range(1, 9)), "-o", tmp_path / "alike")
    assert "--other-people" in cli("evaluate", run, tmp_path / "alike", "--split", 1, fails=True)
    assert "8 queries" in cli("evaluate", run, tmp_path / "alike", "--split", 1, "--other-people")


def test_validation_people_are_held_out_and_scored(cli, store, tmp_path):
    cli("train", store, "-o", tmp_path, *TINY_TRAINING, "--epochs", 5, "--validation-people", 2)
    data, split = Embedder(tmp_path).run.data, open_store(store).split(0)
    assert sorted(data.people + data.validation_people) == sorted({t.person for t in split.train})
    assert "validation people from the training half of split 0: 4 q" in cli("evaluate", tmp_path)


def test_search_lists_the_nearest_tracklets(cli, run, store, tmp_path):
    cli("embed", run, store, "-o", saved := tmp_path / "vectors.npz")
    keys, vectors = (np.load(saved)[name] for name in ("keys", "embeddings"))
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    search = ("search", run, store, "--json", "--top", 3, "--query")
    found = cli(*search, keys[2])
    assert [row["key"] for row in json.loads(found)] == [*keys[np.argsort(-units @ units[2])[1:4]]]
    assert cli(*search, keys[2], "--embeddings", saved) == found
    assert len(json.loads(cli(*search, keys[2], "--rerank"))) == 3
    assert "keys look like" in cli(*search, "nobody", fails=True)


def test_raw_events_embed_as_their_tracklet_does(run, store):
    store, embedder = open_store(store), Embedder(run)
    tracklet = store.tracklets[3]
    from_events = embedder.events(store.events(tracklet.key), store.height, store.width)
    assert from_events == pytest.approx(embedder.tracklets(store, [tracklet])[0], abs=1e-4)


def test_the_cost_table(cli, run):
    costs = json.loads(
        cli("cost", run, "resnet18", "--json", "--height", 224, "--width", 224, "--clip-len", 1)
    )
    # ResNet-18's well-known figures, less its classifier and one of three input channels.
    assert costs["resnet18"]["parameters"] == 11_689_512 - 513_000 - 64 * 49
    assert costs["resnet18"]["macs"] == 1_814_073_344 - 512_000 - 64 * 49 * 112**2
    spiking = costs[str(run)]
    assert 0 < spiking["firing_rate"] < 0.5
    assert 0 < spiking["synaptic_operations"] < spiking["macs"] - spiking["remaining_macs"]
    assert "Firing (%)" in cli("cost", run)
