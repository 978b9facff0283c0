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
from .._support.compiled import kernel
from .box import Box, Size, by_track
from .survey import Survey
from .tracks import Clock

_RING = 0.3  # its thickness, as a share of the side of a square as large as the box
_LOOK_US = (20_000.0, 100_000.0)  # less holds too few events, and more smears a walker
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
        return _contrasts(sample, boxes, table, firsts, lasts, self._sensor, *effort)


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


@kernel
def _contrasts(
    sample: tuple[Array, ...],
    boxes: tuple[Array, Array, Array],
    table: Array,
    firsts: Array,
    lasts: Array,
    sensor: Size,
    box_count: int,
    event_count: int,
) -> tuple[Array, Array]:
    """For each reading, the contrasts of boxes spread by weight, and how many events gave them."""
    t_us, x, y = sample
    moments, corners, weights_before = boxes
    contrasts = np.zeros((len(table), box_count), np.float32)
    event_counts = np.zeros(len(table))
    for row, (period_us, offset_us, across, down) in enumerate(table):
        if lasts[row] <= firsts[row]:
            continue
        low, high = weights_before[firsts[row]], weights_before[lasts[row]]
        half_us = min(max(period_us, _LOOK_US[0]), _LOOK_US[1]) / 2
        previous = -1
        for column in range(box_count):
            weight = low + (column + 0.5) * (high - low) / box_count
            index = min(np.searchsorted(weights_before, weight, "right"), len(moments)) - 1
            if index == previous:
                contrasts[row, column] = contrasts[row, column - 1]
                continue
            previous, now_us = index, offset_us + moments[index] * period_us
            first, last = _index_at(t_us, now_us - half_us), _index_at(t_us, now_us + half_us)
            stride = (last - first) // event_count + 1
            left, top, right, bottom = corners[index]
            box = (left * across, top * down, right * across, bottom * down)
            contrasts[row, column], nearby = _contrast(x, y, first, last, stride, box, sensor)
            event_counts[row] += nearby * min(1, period_us / (2 * half_us))  # short frames share
    return contrasts, event_counts


@kernel
def _index_at(t_us: Array, now_us: float) -> int:
    return int(np.searchsorted(t_us, np.int64(min(max(now_us, -9e18), 9e18))))


@kernel
def _contrast(
    x: Array, y: Array, first: int, last: int, stride: int, box: tuple[float, ...], sensor: Size
) -> tuple[float, int]:
    """A box's contrast, and the number of events in it and its ring."""
    left, top, right, bottom = box
    ring = max(1.0, _RING * math.sqrt((right - left) * (bottom - top)))
    inner = _on_sensor(left, top, right, bottom, sensor)
    outer = _on_sensor(left - ring, top - ring, right + ring, bottom + ring, sensor)
    inner_area = (inner[2] - inner[0]) * (inner[3] - inner[1])
    outer_area = (outer[2] - outer[0]) * (outer[3] - outer[1])
    if inner_area in (0, outer_area):
        return 0.0, 0
    inside = nearby = 0
    for index in range(first, last, stride):
        if _holds(outer, x[index], y[index]):
            nearby += 1
            inside += _holds(inner, x[index], y[index])
    if not nearby:
        return 0.0, 0
    by_chance = inner_area / outer_area
    return max(-1.0, (inside / nearby - by_chance) / (1 - by_chance)), nearby


@kernel
def _on_sensor(
    left: float, top: float, right: float, bottom: float, sensor: Size
) -> tuple[int, ...]:
    height, width = sensor
    return (
        round(min(max(left, 0), width)),
        round(min(max(top, 0), height)),
        round(min(max(right, 0), width)),
        round(min(max(bottom, 0), height)),
    )


@kernel
def _holds(box: tuple[int, ...], x: int, y: int) -> bool:
    return (box[0] <= x) & (x < box[2]) & (box[1] <= y) & (y < box[3])
