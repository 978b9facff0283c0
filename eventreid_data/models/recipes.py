"""The general recipes. A model changes what it needs of them where it is registered."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Recipe = Mapping[str, Any]
"""Settings by name. A value may be a `Rule`, which works it out from the training data."""


@dataclass(frozen=True)
class DataFacts:
    """What a rule may go by.

    Attributes:
        people: How many people are trained on.
        size: The height and width of the stored frames.
        has_pictures: Whether events can be simulated afresh from pictures in every store.
        steps_per_epoch: Known only to the rule for `epochs`, which is applied last.
    """

    people: int
    size: tuple[int, int]
    has_pictures: bool
    steps_per_epoch: int = 1

    @property
    def is_large(self) -> bool:
        """Whether there are people enough for a larger batch, input and network to pay."""
        return self.people > 200


@dataclass(frozen=True)
class Rule:
    """A setting that follows from the data."""

    apply: Callable[[DataFacts], Any]


def by_people(few: Any, many: Any) -> Rule:
    """One value for up to 200 training people, and another for more."""
    return Rule(lambda data: many if data.is_large else few)


def epochs_for(steps: int, growth: float = 1.0) -> Rule:
    """Epochs enough for so many steps, times (people / 50) ** `growth` past 50 people."""

    def epochs(data: DataFacts) -> int:
        factor: float = max(1.0, data.people / 50) ** growth
        return math.ceil(steps * factor / data.steps_per_epoch)

    return Rule(epochs)


def shrunk_to(few: int, many: int) -> dict[str, Rule]:
    """The stored size, shrunk if need be until its longer side is `few` pixels, or `many`."""

    def side(data: DataFacts, axis: int) -> int:
        longest = many if data.is_large else few
        return max(1, round(data.size[axis] * min(1, longest / max(data.size))))

    return {"height": Rule(lambda data: side(data, 0)), "width": Rule(lambda data: side(data, 1))}


PLAIN_POOLING = {"stripes": 1, "pooled_stages": 1}
"""One mean over the last stage, as the papers have it."""

GENERAL_RECIPES: dict[str, Recipe] = {
    "tuned": {
        **shrunk_to(128, 256),
        "people_per_batch": by_people(8, 16),
        "epochs": epochs_for(1000),
        "clip_len": by_people(2, 4),
        "virtual_motion": Rule(lambda data: 0.5 if data.has_pictures else 0.0),
    },
    # The training that the papers of this field share, which baselines are also given.
    "paper": {
        "clip_len": 8,
        "people_per_batch": 4,
        "clips_per_person": 4,
        "augment": "flip,shift",
        "epochs": 100,
        "lr": 3.5e-4,
        "schedule": "step",
        "optimiser": "adam",
        "weight_decay": 0.0,
        "ce_weight": 0.1,
        "scaling": "log",
        "neck": False,
        "mirror": False,
        "whitening": 0,
    },
}
"""What differs from the settings' own defaults."""
