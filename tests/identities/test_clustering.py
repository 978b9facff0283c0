"""Grouping, against SciPy and against a plain loop."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from eventreid_data.identities.clustering import group_alike, made_up_names
from eventreid_data.metrics import unit_vectors


def together(groups):
    return np.equal.outer(groups, groups).tolist()


def by_plain_loop(points, threshold, apart):
    similarity = unit_vectors(points) @ unit_vectors(points).T
    for first, second in apart:
        similarity[first, second] = similarity[second, first] = -np.inf
    groups = [[row] for row in range(len(points))]
    while len(groups) > 1:
        best, first, second = max(
            (similarity[np.ix_(a, b)].mean(), a, b) for a, b in combinations(groups, 2)
        )
        if best <= threshold:
            break
        groups.remove(second)
        first += second
    return [next(n for n, rows in enumerate(groups) if row in rows) for row in range(len(points))]


@given(st.integers(0, 2**32), st.integers(2, 150), st.floats(-0.5, 0.9))
def test_groups_are_those_of_scipys_average_linkage(seed, count, threshold):
    points = np.random.default_rng(seed).normal(size=(count, 6))
    expected = fcluster(linkage(points, "average", "cosine"), 1 - threshold, "distance")
    assert together(group_alike(unit_vectors(points), threshold)) == together(expected)


@given(st.integers(0, 2**32), st.integers(2, 14), st.floats(-0.9, 0.6))
def test_pairs_that_must_stay_apart_do_so_whatever_joins_them(seed, count, threshold):
    random = np.random.default_rng(seed)
    points = random.normal(size=(count, 4))
    apart = [pair for pair in combinations(range(count), 2) if random.random() < 0.15]
    groups = group_alike(unit_vectors(points), threshold, apart)
    assert all(groups[first] != groups[second] for first, second in apart)
    assert together(groups) == together(by_plain_loop(points, threshold, apart))


def test_equal_embeddings_and_a_single_one():
    points = np.repeat(np.eye(3), 5, axis=0)
    assert group_alike(points, 0.5).tolist() == [0] * 5 + [1] * 5 + [2] * 5
    assert group_alike(points[:1], 0.5).tolist() == [0]


def test_made_up_names_avoid_those_in_use():
    assert made_up_names(np.array([0, 1, 0]), {"person-1"}) == ["person-2", "person-3", "person-2"]
