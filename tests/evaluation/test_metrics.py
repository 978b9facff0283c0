"""Scores of a distance matrix, against plain loops and scikit-learn."""

import warnings

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_curve

from eventreid_data import InputError
from eventreid_data.evaluation import cosine_distances, score
from eventreid_data.evaluation.rerank import reranked_distances
from eventreid_data.evaluation.verification import verify_pairs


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
    assert step.query_aps[~np.isnan(step.query_aps)] == pytest.approx(expected[:, 0])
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


@given(st.integers(0, 2**32), st.sampled_from([1, 9]), st.sampled_from([40, 300]))
def test_verification_matches_scikit_learns_roc_curve(seed, decimals, count):
    random = np.random.default_rng(seed)
    people, cameras = random.integers(-1, 6, count).astype(str), random.integers(0, 3, count)
    same = people[:, None] == people
    distances = (random.random((count, count)) - 0.3 * same).round(decimals)
    scored = ~(same & (cameras[:, None] == cameras)) & (people != "-1")
    false_accepts, matched, _ = roc_curve(same[scored], -distances[scored], drop_intermediate=False)

    found = verify_pairs(distances, people, people, cameras, cameras)
    crossing = np.interp(0, false_accepts + matched - 1, false_accepts)
    assert found.equal_error_rate == pytest.approx(crossing)
    assert found.match_rate == pytest.approx(matched[false_accepts <= 0.01].max())
    assert np.mean(1 - distances[scored & ~same] > found.threshold) <= 0.01


def test_step_ap_is_scikit_learns():
    random = np.random.default_rng(0)
    distances, people = random.random((1, 50)), random.integers(0, 4, 50)
    expected = average_precision_score(people == 1, -distances[0])
    assert score(distances, [1], people, [1], [2] * 50).map == pytest.approx(expected)
