"""How evenly a video's frames follow each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_SHORTEST_GAP_US = 1_000_000
_INTERVALS_IN_A_GAP = 10


@dataclass(frozen=True)
class Clock:
    """What the times of a video's frames come to.

    Args:
        frames: How many there are.
        fps: Their mean rate, gaps aside. None for a single frame.
        steady: Whether every frame lies within one interval of its place at that rate, and at
            most a few intervals differ from the usual one by over a quarter.
        gap_us: A longer step than this is a pause in the recording.
    """

    frames: int
    fps: float | None = None
    steady: bool = True
    gap_us: float = math.inf

    @classmethod
    def of(cls, times_us: Sequence[int]) -> "Clock":
        """From rising times."""
        steps_us = np.diff(times_us)
        if not len(steps_us):
            return cls(len(times_us))
        gap_us = max(_SHORTEST_GAP_US, _INTERVALS_IN_A_GAP * float(np.median(steps_us)))
        steps_us = steps_us[steps_us <= gap_us]
        interval_us = float(steps_us.mean())
        drift_us = np.abs(np.cumsum(steps_us - interval_us)).max()
        odd_steps = np.sum(np.abs(steps_us / np.median(steps_us) - 1) > 0.25)
        steady = drift_us < interval_us and odd_steps <= max(2, len(steps_us) / 50)
        return cls(len(times_us), 1e6 / interval_us, bool(steady), gap_us)
