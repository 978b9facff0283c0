"""Averaging the scores of several seeds or splits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._support.words import counted
from ..errors import InputError

_AVERAGED = ("map", "rank", "eer", "match_rate")
_OF_THE_PROTOCOL = ("ap", "people", "departures")


def summarise_splits(splits: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The mean and the sample deviation of the scores of several splits or seeds.

    Args:
        splits: What `Evaluation.figures()` gives for each. All must follow one protocol.

    Returns:
        The mean of each score under its own name, its deviation under `NAME_std`, words for what
        was averaged under `over`, and the figures themselves under `splits`.
    """
    first = splits[0]
    for other in splits:
        if any(other[name] != first[name] for name in _OF_THE_PROTOCOL):
            raise InputError(
                f"scores of different protocols cannot be averaged: {first['protocol']} "
                f"({first['ap']} AP), and {other['protocol']} ({other['ap']} AP)"
            )
    summary: dict[str, Any] = {}
    for name in first:
        if name.startswith(_AVERAGED) and all(name in each for each in splits):
            values = [each[name] for each in splits]
            summary[name] = float(np.mean(values))
            summary[f"{name}_std"] = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
    counts = {name: len({each[name] for each in splits}) for name in ("split", "seed")}
    over = " × ".join(counted(count, name) for name, count in counts.items() if count > 1)
    return summary | {
        "ap": first["ap"],
        "used_pictures": any(each["used_pictures"] for each in splits),
        "over": over or counted(len(splits), "run"),
        "splits": list(splits),
    }


def mean_and_deviation(figures: dict[str, Any], name: str) -> str:
    """One score as "71.3 ± 1.2", or as "71.3" if it comes from a single run."""
    several = len(figures.get("splits", ())) > 1
    return f"{figures[name]:.1f}" + (f" ± {figures[f'{name}_std']:.1f}" if several else "")
