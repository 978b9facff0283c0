"""In-between images along optical flow, which spread an interval's events over its length."""

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from .arrays import Array, Image, TimedImage, Upsample
from .compiled import kernel
from .errors import InputError

MAX_STEPS = 1024
MAX_AUTO_STEPS = 16
_MIN_FLOW_SIDE = 32  # DIS refuses images that hold too few of its patches
_STILL_PX = 0.15  # slower than this is noise, and resampling would make static texture flicker


def require_upsample(upsample: Upsample) -> None:
    whole = isinstance(upsample, int | np.integer) and 1 <= upsample <= MAX_STEPS
    if not whole and upsample != "auto":
        raise InputError(f"upsample must be 'auto' or 1 to {MAX_STEPS}, not {upsample!r}")


class Interpolator:
    """Splits each interval into `upsample` steps; `auto` aims at a pixel of motion per step."""

    def __init__(self, upsample: Upsample):
        require_upsample(upsample)
        self._upsample = upsample
        self._previous: TimedImage | None = None
        self._dis: cv2.DISOpticalFlow | None = None

    def steps(self, t_us: int, image: Image) -> Iterator[TimedImage]:
        """The in-between images that lead up to this one, and then itself."""
        previous, self._previous = self._previous, (t_us, image)
        if previous is not None and self._upsample != 1:
            start_us, before = previous[0], np.ascontiguousarray(previous[1])
            image = np.ascontiguousarray(image)
            flow = self._flow(before, image)
            count = min(self._step_count(flow), t_us - start_us)
            for step in range(1, count):
                between = np.empty_like(image)
                _warp(before, image, flow, np.float32(step / count), between)
                yield start_us + (t_us - start_us) * step // count, between
        yield t_us, image

    def _step_count(self, flow: Array) -> int:
        if self._upsample != "auto":
            return self._upsample
        fastest_px = math.sqrt(np.einsum("yxc,yxc->yx", flow, flow).max())
        # Two at least: a change of light has no flow, yet does not happen all at once.
        return max(2, min(MAX_AUTO_STEPS, math.ceil(fastest_px)))

    def _flow(self, before: Image, after: Image) -> Array:
        height, width = before.shape
        if self._dis is None:
            self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
            self._dis.setFinestScale(0 if max(height, width) <= 128 else 1)
        pair = [before, after]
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
def _sample(image: Image, y: np.float32, x: np.float32) -> np.float32:
    height, width = image.shape
    y = min(y, np.float32(height - 1)) if y > 0 else np.float32(0)
    x = min(x, np.float32(width - 1)) if x > 0 else np.float32(0)
    top, left = np.uint32(y), np.uint32(x)
    bottom, right = np.uint32(min(top + 1, height - 1)), np.uint32(min(left + 1, width - 1))
    down, across = y - np.float32(top), x - np.float32(left)
    a, b = np.float32(image[top, left]), np.float32(image[top, right])
    c, d = np.float32(image[bottom, left]), np.float32(image[bottom, right])
    upper, lower = a + across * (b - a), c + across * (d - c)
    return upper + down * (lower - upper)


@kernel
def _warp(before: Image, after: Image, flow: Array, part: np.float32, between: Image) -> None:
    """Each pixel blends where it came from with where it is going."""
    rest = np.float32(1) - part
    for y in range(before.shape[0]):
        for x in range(before.shape[1]):
            dx, dy = flow[y, x, 0], flow[y, x, 1]
            if dx * dx + dy * dy < np.float32(_STILL_PX**2):
                early, late = np.float32(before[y, x]), np.float32(after[y, x])
            else:
                early = _sample(before, np.float32(y) - part * dy, np.float32(x) - part * dx)
                late = _sample(after, np.float32(y) + rest * dy, np.float32(x) + rest * dx)
            between[y, x] = np.uint8(rest * early + part * late + np.float32(0.5))
