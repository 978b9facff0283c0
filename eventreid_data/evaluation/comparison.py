"""Runs side by side: what differs between them, how they score, and whether that is noise."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._support.words import listed
from ..errors import InputError
from ..store.reader import open_store
from .bootstrap import interval, resampled_maps, seed_noise
from .comparison_table import Comparison, Difference, Result
from .contenders import Contender, Scorer
from .protocols import Module, StoreSource
from .settings import ScoreSettings

_NOT_COMPARED = ("seed", "split")  # the table has them in its own columns


def compare(
    runs: Sequence[str | Path],
    store: StoreSource | None = None,
    *,
    split: int | str | None = None,
    module: Module = None,
    device: str = "auto",
    progress: bool = False,
    **options: Any,
) -> Comparison:
    """Tabulate runs. Scores that a run has saved are reused, and missing ones are made.

    Args:
        runs: Runs, or folders of seeds and splits. The others are compared with the first.
        store: The store to score on. By default each run is scored on its own.
        split: As in `evaluate_all`.
        module: The network of any run of your own that has yet to be scored.
        device: "auto", "cpu" or "cuda".
        progress: Show progress bars.
        **options: Any field of `ScoreSettings`, such as `rerank=True`.

    Example:
        >>> print(compare(["baseline", "mine"]).table("tex"))
    """
    paths = [Path(runs)] if isinstance(runs, str | Path) else [Path(each) for each in runs]
    if not paths:
        raise InputError("give at least one run to compare")
    opened = open_store(store) if store else None
    scorer = Scorer(opened, ScoreSettings(**options), module, device, progress)
    contenders = [scorer.contender(path, split) for path in paths]

    names, differing = _short_names(paths), _differing_settings(contenders)
    baselines: dict[str, int] = {}
    results = []
    for place, each in enumerate(contenders):
        baseline = baselines.setdefault(each.test, place)
        low, high = interval(resampled_maps(each.scores) + seed_noise(each.scores, stream=0))
        results.append(
            Result(
                name=names[place],
                settings={name: each.settings.get(name, []) for name in differing},
                seeds=len({score.figures["seed"] for score in each.scores}),
                parameters=each.parameters,
                seconds=each.seconds,
                protocol=list(baselines).index(each.test),
                scores=each.summary,
                interval=(max(0, low), min(100, high)),
                difference=None
                if baseline == place
                else _difference(each, contenders[baseline], names[baseline]),
            )
        )
    return Comparison(results, [_protocol(contenders[place]) for place in baselines.values()])


def _difference(contender: Contender, baseline: Contender, name: str) -> Difference:
    """Both are scored on the same draws of people, so who is easy or hard cancels out."""
    draws = resampled_maps(contender.scores) - resampled_maps(baseline.scores)
    draws += seed_noise(contender.scores, stream=0) - seed_noise(baseline.scores, stream=1)
    low, high = interval(draws)
    gain = contender.summary["map"] - baseline.summary["map"]
    return Difference(name, gain, (max(-100, low), min(100, high)))


def _differing_settings(contenders: list[Contender]) -> list[str]:
    """A setting that only one of the models has is part of that model, and no difference."""
    names = dict.fromkeys(name for each in contenders for name in each.settings)
    return [
        name
        for name in names
        if name not in _NOT_COMPARED
        and len({repr(each.settings[name]) for each in contenders if name in each.settings}) > 1
    ]


def _short_names(paths: list[Path]) -> list[str]:
    parts = [path.absolute().parts for path in paths]
    for depth in range(1, max(map(len, parts)) + 1):
        names = [Path(*each[-depth:]).as_posix() for each in parts]
        if len(set(names)) == len(set(parts)):
            break
    return names


def _protocol(contender: Contender) -> str:
    first = contender.scores[0]
    splits = sorted({each.figures["split"] for each in contender.scores})
    words = first.figures["protocol"]
    if len(splits) > 1:
        words = words.replace(f"split {first.figures['split']}", f"splits {listed(splits)}", 1)
    return f"{first.store_name} ({words}, {first.figures['ap']} AP)"
