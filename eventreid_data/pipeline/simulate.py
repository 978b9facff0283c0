"""`simulate`: images in memory to events."""

from collections.abc import Iterable, Sequence

import numpy as np

from .._support.arrays import Array, Events, TimedImage, Upsample
from ..errors import InputError, require_range
from ..simulation.sensor import Sensor
from ..simulation.simulator import Simulator
from .settings import MAX_FPS, MIN_FPS


def simulate(
    images: Array | Sequence[Array],
    fps: float | None = None,
    sensor: Sensor | None = None,
    seed: int = 0,
    *,
    times_us: Sequence[int] | Array | None = None,
    upsample: Upsample = 1,
) -> Events:
    """The events that a sensor would emit on seeing uint8 images, grey `(N, H, W)` or RGB.

    Give `fps`, or each image's own time as `times_us`. `upsample` splits each interval into that
    many steps along optical flow, or with `"auto"` into as many as its motion needs.
    """
    images = np.asarray(images)
    if images.dtype != np.uint8 or images.ndim < 3 or images.shape[3:] not in ((), (3,)):
        raise InputError(
            f"images must be uint8, (N, H, W) or (N, H, W, 3), not {images.dtype} {images.shape}"
        )
    if (fps is None) == (times_us is None):
        raise InputError("give either fps or times_us")
    if fps is not None:
        require_range("fps", fps, MIN_FPS, MAX_FPS)
        times_us = np.arange(len(images)) * 1e6 / fps
    times = np.asarray(times_us)
    if times.shape != (len(images),):
        raise InputError(f"{len(images)} images need as many times, not {times.size}")
    greys = list(images)
    if images.ndim == 4:
        from ..media.images import to_grey  # OpenCV loads only when it is needed

        greys = [to_grey(image) for image in images]
    timed: Iterable[TimedImage] = list(zip(map(round, times.tolist()), greys, strict=True))
    if upsample != 1:
        from ..simulation.interpolation import interpolate

        timed = interpolate(timed, upsample)
    return Simulator(images.shape[1], images.shape[2], sensor, seed).events(timed)
