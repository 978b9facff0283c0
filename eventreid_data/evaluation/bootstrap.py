"""How far a mean average precision would move if other people had been tested."""

from collections.abc import Sequence

import numpy as np

from .._support.arrays import Array
from .saved import SavedScore

DRAWS = 4000


def resampled_maps(scores: Sequence[SavedScore]) -> Array:
    """The mean mAP of these runs, in percent, for each of many draws of the test people.

    People are drawn with replacement, each with all their queries and in every split at once.
    The draws depend only on who the people are, so two sets of runs on one test are paired.
    """
    people = sorted({person for each in scores for person in each.by_person})
    chances = np.full(len(people), 1 / len(people))
    times_drawn = np.random.default_rng(0).multinomial(len(people), chances, DRAWS).astype(float)
    maps = []
    for each in scores:
        sums, counts = np.array([each.by_person.get(person, (0, 0)) for person in people]).T
        queries = times_drawn @ counts
        # A draw may miss every person of a small split, which then keeps its own score.
        unchanged = np.full(DRAWS, sums.sum() / counts.sum())
        maps.append(np.divide(times_drawn @ sums, queries, out=unchanged, where=queries > 0))
    means: Array = 100 * np.mean(maps, axis=0)
    return means


def seed_noise(scores: Sequence[SavedScore], stream: int) -> Array:
    """Draws of how far the mean over these seeds may lie from the mean over all seeds.

    A few seeds say little of their own spread, which Student's t allows for. One says nothing.
    """
    by_seed: dict[int, list[float]] = {}
    for each in scores:
        by_seed.setdefault(each.figures["seed"], []).append(each.figures["map"])
    means = [np.mean(maps) for maps in by_seed.values()]
    if len(means) < 2:
        return np.zeros(DRAWS)
    standard_error = np.std(means, ddof=1) / np.sqrt(len(means))
    noise: Array = standard_error * np.random.default_rng(stream).standard_t(len(means) - 1, DRAWS)
    return noise


def interval(draws: Array) -> tuple[float, float]:
    """The range that holds the middle 95% of the draws."""
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(low), float(high)
