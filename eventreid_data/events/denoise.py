"""Removing hot pixels and background activity from a sorted stream."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.ndimage import rank_filter

from .._support.arrays import Array, Events
from .._support.compiled import kernel
from .accumulation import accumulate

HOT_RATIO = 10
_FEWEST_HOT_EVENTS = 20


def find_hot_pixels(parts: Iterable[Events], height: int, width: int) -> Array:
    """Pixels that fire ten times as often as the second busiest of their eight neighbours."""
    counts = np.zeros((height, width), np.int64)
    for part in parts:
        counts += accumulate(part, height, width, count=len(part)).sum((0, 1), dtype=np.int64)
    neighbours = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]])
    usual = rank_filter(counts, -2, footprint=neighbours, mode="mirror")
    hot: Array = (counts > HOT_RATIO * usual) & (counts >= _FEWEST_HOT_EVENTS)
    return hot


def denoised(parts: Iterable[Events], hot: Array, support_us: int | None) -> Iterator[Events]:
    """Drop `hot` pixels, and events with no neighbour's event in the `support_us` before them."""
    last_us = np.full((hot.shape[0] + 2, hot.shape[1] + 2), -(2**62), np.int64)
    for part in parts:
        if len(kept := _sift(part, hot, last_us, support_us or 0)):
            yield kept


@kernel
def _sift(events: Events, hot: Array, last_us: Array, support_us: int) -> Events:
    kept, count = np.empty_like(events), 0
    for event in events:
        x, y, t_us = event["x"], event["y"], event["t"]
        if hot[y, x]:
            continue
        supported = support_us == 0
        if support_us:
            last_us[y + 1, x + 1] = -(2**62)  # a pixel does not vouch for itself
            for row in range(y, y + 3):
                for column in range(x, x + 3):
                    supported |= t_us - last_us[row, column] <= support_us
            last_us[y + 1, x + 1] = t_us
        kept[count] = event
        count += supported
    return kept[:count]
