"""In-between images along optical flow, which spread an interval's events over its length."""

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from .._support.arrays import Array, Pixels, TimedImage, Upsample, require_upsample
from .._support.compiled import kernel
from ..media.depth import to_eight_bits

MAX_AUTO_STEPS = 16
_MIN_FLOW_SIDE = 32  # DIS refuses images that hold too few of its patches
_STILL_PX = 0.15  # slower than this is noise, and resampling would make static texture flicker


class Interpolator:
    """Splits each interval into `upsample` steps; `auto` aims at a pixel of motion per step."""

    def __init__(self, upsample: Upsample):
        require_upsample(upsample)
        self._upsample = upsample
        self._previous: TimedImage | None = None
        self._dis: cv2.DISOpticalFlow | None = None

    def steps(self, t_us: int, image: Pixels) -> Iterator[TimedImage]:
        """The in-between images that lead up to this one, and then itself."""
        previous, self._previous = self._previous, (t_us, image)
        if previous is not None and self._upsample != 1:
            start_us, before = previous[0], np.ascontiguousarray(previous[1])
            image = np.ascontiguousarray(image)
            flow = self._flow(before, image)
            count = min(self._step_count(flow), t_us - start_us)
            moving = _moving_pixels(flow)
            for step in range(1, count):
                between = _warp(before, image, moving, np.float32(step / count))
                yield start_us + (t_us - start_us) * step // count, between
        yield t_us, image

    def _step_count(self, flow: Array) -> int:
        if self._upsample != "auto":
            return self._upsample
        fastest_px = math.sqrt(np.einsum("yxc,yxc->yx", flow, flow).max())
        # Two at least: a change of light has no flow, yet does not happen all at once.
        return max(2, min(MAX_AUTO_STEPS, math.ceil(fastest_px)))

    def _flow(self, before: Pixels, after: Pixels) -> Array:
        height, width = before.shape
        if self._dis is None:
            self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
            self._dis.setFinestScale(0 if max(height, width) <= 128 else 1)
        pair = [to_eight_bits(before), to_eight_bits(after)]
        if min(height, width) < _MIN_FLOW_SIDE:
            margin = [(0, max(0, _MIN_FLOW_SIDE - side)) for side in (height, width)]
            pair = [np.pad(image, margin, mode="edge") for image in pair]
        flow = self._dis.calc(pair[0], pair[1], None)  # type: ignore[call-overload]
        return np.ascontiguousarray(flow[:height, :width])


def interpolate(images: Iterable[TimedImage], upsample: Upsample) -> Iterator[TimedImage]:
    interpolator = Interpolator(upsample)
    for t_us, image in images:
        yield from interpolator.steps(t_us, image)


@kernel
def _moving_pixels(flow: Array) -> Array:
    """Rows x, y, dx and dy. In a fixed camera's picture these pixels are few."""
    moving, count = np.empty((4, flow.shape[0] * flow.shape[1]), np.float32), np.uint64(0)
    for y in range(flow.shape[0]):
        for x in range(flow.shape[1]):
            dx, dy = flow[y, x, 0], flow[y, x, 1]
            if dx * dx + dy * dy >= np.float32(_STILL_PX**2):
                moving[0, count], moving[1, count] = x, y
                moving[2, count], moving[3, count] = dx, dy
                count += np.uint64(1)
    return moving[:, :count].copy()


@kernel
def _samples(image: Pixels, moving: Array, part: np.float32) -> Array:
    """Bilinear, at each pixel's place plus `part` of its flow. The first loop vectorises."""
    (height, width), count, pixels = image.shape, moving.shape[1], image.ravel()
    across, down = np.empty(count, np.float32), np.empty(count, np.float32)
    corners = np.empty(count, np.uint32)
    for i in range(count):
        x = min(np.float32(width - 1), max(np.float32(0), moving[0, i] + part * moving[2, i]))
        y = min(np.float32(height - 1), max(np.float32(0), moving[1, i] + part * moving[3, i]))
        left, top = min(np.int32(x), max(0, width - 2)), min(np.int32(y), max(0, height - 2))
        across[i], down[i] = x - np.float32(left), y - np.float32(top)
        corners[i] = top * width + left
    right, below = np.uint32(width > 1), np.uint32(width * (height > 1))
    for i, corner in enumerate(corners):
        a, b = np.float32(pixels[corner]), np.float32(pixels[corner + right])
        c, d = np.float32(pixels[corner + below]), np.float32(pixels[corner + below + right])
        upper, lower = a + across[i] * (b - a), c + across[i] * (d - c)
        down[i] = upper + down[i] * (lower - upper)
    return down


@kernel
def _warp(before: Pixels, after: Pixels, moving: Array, part: np.float32) -> Pixels:
    """Each pixel blends where it came from with where it is going."""
    rest, half, between = np.float32(1) - part, np.float32(0.5), np.empty_like(before)
    first, last, blended = before.ravel(), after.ravel(), between.ravel()
    for i in range(len(blended)):
        blended[i] = np.int32(rest * np.float32(first[i]) + part * np.float32(last[i]) + half)
    early, late = _samples(before, moving, -part), _samples(after, moving, rest)
    for i in range(len(early)):
        y, x = np.uint32(moving[1, i]), np.uint32(moving[0, i])
        between[y, x] = np.int32(rest * early[i] + part * late[i] + half)
    return between
