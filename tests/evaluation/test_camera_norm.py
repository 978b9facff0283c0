"""Camera means, on embeddings that are a person plus a camera plus noise."""

import numpy as np
import pytest

from eventreid_data.evaluation import cosine_distances, score
from eventreid_data.evaluation.camera_norm import without_camera_means


def scene(seed, visitors, passes):
    """Thirty people pass cameras 0 and 1. The first few of them also pass camera 2, many times."""
    random = np.random.default_rng(seed)
    people = np.r_[np.tile(np.arange(30), 2), np.arange(visitors).repeat(passes)]
    cameras = np.r_[np.arange(2).repeat(30), np.full(visitors * passes, 2)]
    looks = random.normal(size=(30, 48))[people] + 1.5 * random.normal(size=(3, 48))[cameras]
    return looks + 0.6 * random.normal(size=looks.shape), people, cameras


def precisions(embeddings, people, cameras):
    distances = cosine_distances(embeddings, embeddings)
    return score(distances, people, people, cameras, cameras).query_aps


def test_cameras_that_saw_many_people_lose_their_look():
    embeddings, people, cameras = scene(0, visitors=30, passes=1)
    assert precisions(embeddings, people, cameras).mean() < 0.3
    assert precisions(without_camera_means(embeddings, cameras), people, cameras).mean() > 0.95


@pytest.mark.parametrize("passes", [1, 12])
@pytest.mark.parametrize("visitors", [1, 2])
def test_a_camera_that_saw_one_or_two_people_is_not_harmed(visitors, passes):
    gains = []
    for seed in range(20):
        embeddings, people, cameras = scene(seed, visitors, passes)
        normed = without_camera_means(embeddings, cameras)
        gain = precisions(normed, people, cameras) - precisions(embeddings, people, cameras)
        gains.append(gain[cameras == 2].mean())
    assert np.mean(gains) >= 0
    assert min(gains) > -0.3


def test_one_camera_is_left_as_it_is():
    embeddings = scene(0, 0, 0)[0]
    normed = without_camera_means(embeddings, [7] * 60)
    assert cosine_distances(normed, normed) == pytest.approx(
        cosine_distances(embeddings, embeddings), abs=1e-5
    )
