"""The kernels that compare the events in a box with those in the ring around it."""

import math

import numpy as np

from .._support.arrays import Array
from .._support.compiled import kernel
from .box import Size

_RING = 0.3  # its thickness, as a share of the side of a square as large as the box
_LOOK_US = (20_000.0, 100_000.0)  # less holds too few events, and more smears a walker


@kernel
def contrasts_of(
    sample: tuple[Array, ...],
    boxes: tuple[Array, Array, Array],
    table: Array,
    firsts: Array,
    lasts: Array,
    sensor: Size,
    box_count: int,
    event_count: int,
) -> tuple[Array, Array]:
    """For each reading, the contrasts of boxes spread by weight, and how many events gave them.

    Args:
        sample: The events' times, x and y.
        boxes: Their moments in periods, their corners, and the sum of the weights before each.
        table: For each reading, its period, its offset, and its scales across and down.
        firsts: For each reading, the first box that meets the recording.
        lasts: And the one after the last.
        sensor: The recording's size.
        box_count: How many boxes to look at for each reading.
        event_count: The most events to look at for each box.
    """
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
