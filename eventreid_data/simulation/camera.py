"""An engine and an interpolator together: pictures in, one at a time, and events out."""

import math
from collections.abc import Iterable
from functools import partial

from .._support.arrays import Array, Events, Pixels, TimedImage, Upsample
from .engines import engine_named
from .interpolation import Interpolator
from .sensor import Sensor


class Camera:
    """A simulated event camera that watches footage.

    Args:
        size: The height and width of the pictures.
        sensor: The pixel model's settings.
        seed: Fixes the pixels' mismatch and the noise.
        engine: The name of the simulator.
        upsample: Steps per image interval, or "auto".
        gap_us: After a longer wait than this, a picture only sets the pixels' levels, as the first
            one does. What happened in a gap is unknown, so no events are made for it.
    """

    def __init__(
        self,
        size: tuple[int, int],
        sensor: Sensor,
        seed: int,
        engine: str,
        upsample: Upsample,
        gap_us: float = math.inf,
    ):
        self._new_engine = partial(engine_named(engine), *size, sensor, seed)
        self._upsample, self._gap_us = upsample, gap_us
        self._engine, self._interpolator = self._new_engine(), Interpolator(upsample)
        self._earlier_events = 0
        self._now_us: int | None = None

    @property
    def event_count(self) -> int:
        """All events so far."""
        return self._earlier_events + self._engine.event_count

    def events(self, t_us: int, grey: Pixels) -> Events:
        """The events since the picture before."""
        steps = self._steps(t_us, grey)
        return self._engine.events(steps)

    def counts(self, t_us: int, grey: Pixels) -> Array:
        """The same events as one `(2, H, W)` frame."""
        steps = self._steps(t_us, grey)
        return self._engine.counts(steps)

    def _steps(self, t_us: int, grey: Pixels) -> Iterable[TimedImage]:
        if self._now_us is not None and t_us - self._now_us > self._gap_us:
            self._earlier_events = self.event_count
            self._engine, self._interpolator = self._new_engine(), Interpolator(self._upsample)
        self._now_us = t_us
        return self._interpolator.steps(t_us, grey)
