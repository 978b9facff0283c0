"""How well a recording's events agree with boxes, under one reading of them or under thousands.

A box on a moving person holds events more densely than the ring around it. Its *contrast* is 1 when
all events nearby are inside, 0 when the box makes no difference, and negative when it is emptier
than its ring. The measure is local, so other people and a busy background count for little. A
reading's *agreement* is the mean contrast of its boxes.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._support.arrays import Array
from .box import Box, Size, by_track
from .contrast import contrasts_of
from .survey import Survey
from .tracks import Clock

_LEAST_SPREAD = 0.4  # of contrasts by chance; a few boxes can look steadier than that by luck


class Reading(NamedTuple):
    """One way to put a file's boxes on a recording.

    Attributes:
        period_us: The length of a frame.
        offset_us: When frame 0 starts on the recording's clock.
        image_size: The size of the image that the boxes were drawn on.
        renumbered: Added to each frame: 1 if the file counts from 0 where we had taken it to count
            from 1, and -1 the other way round.
    """

    period_us: float
    offset_us: int
    image_size: Size
    renumbered: int = 0


class Fit(NamedTuple):
    """A reading's agreement, and its standard error. Boxes outside the recording do not count."""

    reading: Reading
    agreement: float
    error: float

    def at_least(self, errors: float) -> float:
        """The agreement, less so many standard errors."""
        return self.agreement - errors * self.error


class Effort(NamedTuple):
    """How many boxes are looked at for each reading, and how many events for each box."""

    boxes: int
    events: int


GLANCE, LOOK, STUDY = Effort(24, 128), Effort(96, 256), Effort(384, 768)


class Evidence:
    """Measures readings of some boxes against a survey.

    Args:
        boxes: With their track ids.
        clock: Gives the frames' own times, if they have any.
        sensor: The size of the recording's sensor.
    """

    def __init__(self, boxes: Sequence[Box], clock: Clock, sensor: Size):
        ordered = [box for track in by_track(boxes).values() for box in track]
        frames = np.array([box.frame for box in ordered])
        order = frames.argsort(kind="stable")
        # In periods since the clock's offset, so that one formula serves listed frames too.
        since_us = clock.starts_us(frames) - clock.offset_us
        moments = frames if clock.times_us is None else since_us / clock.period_us
        self._moments = moments[order].astype(float)
        self._corners = np.array([box.corners for box in ordered], float)[order]
        weights = _weights(ordered)[order]
        self._weights_before = np.concatenate([[0], weights.cumsum()])
        self._sensor = sensor
        self.frames_to_cross = len(ordered) / weights.sum()
        """How many frames a box usually takes to move by its own width."""
        self.extent = self._corners[:, [3, 2]].max(axis=0)
        """How far down and to the right the boxes reach."""

    def span_us(self, reading: Reading) -> tuple[float, float]:
        """When the first box starts and the last one ends."""
        first, last = self._moments[[0, -1]] + reading.renumbered
        period_us, offset_us = reading.period_us, reading.offset_us
        return offset_us + first * period_us, offset_us + (last + 1) * period_us

    def fit(self, survey: Survey, reading: Reading) -> Fit:
        """Study one reading."""
        return self.fits(survey, [reading], STUDY)[0]

    def fits(self, survey: Survey, readings: Sequence[Reading], effort: Effort) -> list[Fit]:
        """Measure readings, each at the better of the two moments that a box may describe."""
        table = self._table(readings)
        at_start, in_middle = (self._measure(survey, table, effort, phase) for phase in (0, 0.5))
        better = np.where(at_start[0] > in_middle[0], at_start, in_middle)
        return [Fit(*each) for each in zip(readings, *better.tolist(), strict=True)]

    def shifted(self, survey: Survey, reading: Reading, offsets_us: Array, effort: Effort) -> Array:
        """The agreements and the errors, as two rows, of one reading at each of these offsets."""
        table = self._table([reading]).repeat(len(offsets_us), axis=0)
        table[:, 1] += offsets_us - reading.offset_us
        return self._measure(survey, table, effort, 0.5)

    def lead(self, survey: Survey, one: Reading, other: Reading) -> float:
        """By how many standard errors `one` beats `other`, box by box, where both have events."""
        table = self._table([one, other])
        firsts, lasts = self._within(survey, table)
        first, last = np.full(2, firsts.max()), np.full(2, lasts.min())
        if last[0] <= first[0]:
            return 0.0
        phases = np.stack(
            [self._contrasts(survey, table, first, last, STUDY, phase)[0] for phase in (0, 0.5)], 1
        )
        ours, theirs = (contrasts[contrasts.mean(axis=1).argmax()] for contrasts in phases)
        gains = ours - theirs
        error = gains.std() / math.sqrt(self._independent(first, last, STUDY)[0])
        return float(gains.mean() / (error + 1e-4))

    def _table(self, readings: Sequence[Reading]) -> Array:
        """A row for each reading: its period, its offset, and its scales across and down."""
        height, width = self._sensor
        return np.array(
            [
                (period_us, offset_us + renumbered * period_us, width / size[1], height / size[0])
                for period_us, offset_us, size, renumbered in readings
            ],
            float,
        )

    def _within(self, survey: Survey, table: Array) -> tuple[Array, Array]:
        """For each reading, the range of boxes whose frames meet the surveyed time."""
        periods_us, offsets_us = table[:, 0], table[:, 1]
        firsts = self._moments.searchsorted(
            (survey.first_us - offsets_us) / periods_us - 1, "right"
        )
        lasts = self._moments.searchsorted((survey.last_us - offsets_us) / periods_us, "right")
        return firsts, lasts

    def _independent(self, firsts: Array, lasts: Array, effort: Effort) -> Array:
        strides = self._weights_before[lasts] - self._weights_before[firsts]
        count: Array = strides.clip(1, effort.boxes)
        return count

    def _measure(self, survey: Survey, table: Array, effort: Effort, phase: float) -> Array:
        firsts, lasts = self._within(survey, table)
        contrasts, event_counts = self._contrasts(survey, table, firsts, lasts, effort, phase)
        spreads = contrasts.std(axis=1).clip(min=_LEAST_SPREAD)
        # Luck lies in which boxes we have, and in where a handful of events happened to fall.
        variances = spreads**2 / self._independent(firsts, lasts, effort)
        errors = np.sqrt(variances + 1 / event_counts.clip(min=1))
        return np.stack([contrasts.mean(axis=1), errors])

    def _contrasts(
        self,
        survey: Survey,
        table: Array,
        firsts: Array,
        lasts: Array,
        effort: Effort,
        phase: float,
    ) -> tuple[Array, Array]:
        boxes = (self._moments + phase, self._corners, self._weights_before)
        sample = tuple(survey.sample())
        return contrasts_of(sample, boxes, table, firsts, lasts, self._sensor, *effort)


def _weights(boxes: list[Box]) -> Array:
    """Boxes that have not moved by their own width say the same, and share one unit of weight.

    A person who stands still for a minute thus counts as much as one step of a walker.
    """
    starts, anchor = [0], boxes[0]
    for index, box in enumerate(boxes):
        moved = max(abs(box.left - anchor.left), abs(box.top - anchor.top))
        if box.track != anchor.track or moved >= anchor.right - anchor.left:
            starts.append(index)
            anchor = box
    lengths = np.diff([*starts, len(boxes)])
    return np.repeat(1 / lengths, lengths)
