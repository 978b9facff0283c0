"""In-between images along optical flow, which spread an interval's events over its length."""

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from .._support.arrays import Array, Pixels, TimedImage, Upsample, require_upsample
from ..media.depth import to_eight_bits
from .warping import Warp

MAX_AUTO_STEPS = 16
_MIN_FLOW_SIDE = 32  # DIS refuses images that hold too few of its patches


class Interpolator:
    """Splits each interval between the images that it is given into steps.

    Args:
        upsample: The number of steps, or "auto", which aims at a pixel of motion per step.
    """

    def __init__(self, upsample: Upsample):
        require_upsample(upsample)
        self._upsample = upsample
        self._previous: TimedImage | None = None
        self._dis: cv2.DISOpticalFlow | None = None

    def steps(self, t_us: int, image: Pixels) -> Iterator[TimedImage]:
        """The in-between images that lead up to this one, and then itself."""
        previous, self._previous = self._previous, (t_us, image)
        if previous is not None and self._upsample != 1:
            start_us, span_us = previous[0], t_us - previous[0]
            before, after = np.ascontiguousarray(previous[1]), np.ascontiguousarray(image)
            warp = Warp(before, after, self._flow(before, after))
            count = min(self._step_count(warp.fastest_px), span_us)
            for step in range(1, count):
                yield start_us + span_us * step // count, warp.at(step / count)
        yield t_us, image

    def _step_count(self, fastest_px: float) -> int:
        if self._upsample != "auto":
            return self._upsample
        # Two at least: a change of light has no flow, yet does not happen all at once.
        return max(2, math.ceil(min(MAX_AUTO_STEPS, fastest_px)))

    def _flow(self, before: Pixels, after: Pixels) -> Array:
        height, width = before.shape
        if self._dis is None:
            self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
            self._dis.setFinestScale(0 if max(height, width) <= 128 else 1)
            # Under half the preset's cost, and in-between images come out about as true.
            self._dis.setPatchStride(7)
            self._dis.setGradientDescentIterations(5)
        pair = [to_eight_bits(before), to_eight_bits(after)]
        if min(height, width) < _MIN_FLOW_SIDE:
            margin = [(0, max(0, _MIN_FLOW_SIDE - side)) for side in (height, width)]
            pair = [np.pad(image, margin, mode="edge") for image in pair]
        flow = self._dis.calc(pair[0], pair[1], None)  # type: ignore[call-overload]
        return np.ascontiguousarray(flow[:height, :width])


def interpolate(images: Iterable[TimedImage], upsample: Upsample) -> Iterator[TimedImage]:
    """The images with their in-between ones, as `Interpolator` makes them."""
    interpolator = Interpolator(upsample)
    for t_us, image in images:
        yield from interpolator.steps(t_us, image)
