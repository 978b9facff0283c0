"""`simulate`: images in memory to events."""

import logging
from collections.abc import Sequence

import numpy as np

from .._support.arrays import Array, Events, Upsample
from ..errors import InputError, require_choice, require_range
from ..simulation.sensor import Sensor
from ..simulation.simulator import Simulator
from .settings import MAX_FPS, MIN_FPS


def simulate(
    images: Array | Sequence[Array],
    fps: float | None = None,
    sensor: Sensor | str | None = None,
    seed: int = 0,
    *,
    times_us: Sequence[int] | Array | None = None,
    upsample: Upsample = 1,
    bit_depth: int | None = None,
) -> Events:
    """The events that a sensor would emit on seeing these images.

    Args:
        images: uint8 or uint16, either grey `(N, H, W)` or RGB `(N, H, W, 3)`.
        fps: Their frame rate. Give this or `times_us`.
        sensor: The sensor's settings, or the name of a preset.
        seed: Fixes the pixels' mismatch and the noise.
        times_us: Each image's own time, in microseconds.
        upsample: Splits each interval into this many steps along optical flow, or with "auto" into
            as many as its motion needs.
        bit_depth: How many bits of uint16 images are in use. By default it is the fewest of 8, 10,
            12, 14 and 16 that hold the brightest pixel.

    Returns:
        A structured array with the fields `x`, `y`, `t` in microseconds and `p`, in time order.

    Example:
        `events = simulate(images, fps=25, sensor="noisy")`
    """
    greys = _greys(np.asarray(images), bit_depth)
    if (fps is None) == (times_us is None):
        raise InputError("give either `fps` or `times_us`")
    if fps is not None:
        require_range("fps", fps, MIN_FPS, MAX_FPS)
        times_us = np.arange(len(greys)) * 1e6 / fps
    times = np.asarray(times_us)
    if times.shape != (len(greys),):
        raise InputError(f"{len(greys)} images need as many times, not {times.size}")
    if not np.all(np.abs(times) < 2**62):
        raise InputError("`times_us` must be finite numbers of microseconds")
    times = np.rint(times) if times.dtype.kind == "f" else times
    simulator = Simulator(greys.shape[1], greys.shape[2], sensor, seed)
    if upsample == 1:
        return simulator.events_of_clip(times, greys)
    from ..simulation.interpolation import interpolate  # OpenCV loads only when it is needed

    return simulator.events(interpolate(zip(map(int, times), greys, strict=True), upsample))


def _greys(images: Array, bit_depth: int | None) -> Array:
    """`(N, H, W)`, with white at the top of its type."""
    well_shaped = images.ndim == 3 or images.shape[3:] == (3,)
    if images.dtype not in (np.uint8, np.uint16) or not well_shaped:
        raise InputError(
            "images must be uint8 or uint16, of shape (N, H, W) or (N, H, W, 3), not "
            f"{images.dtype} of shape {images.shape}"
        )
    if images.dtype == np.uint16:
        from ..media.depth import bits_in_use, stretched

        if bit_depth is None:
            bit_depth = bits_in_use(images)
            logging.getLogger(__name__).info(f"The images are taken to have {bit_depth} bits.")
        require_choice("bit_depth", bit_depth, range(8, 17))
        images = stretched(images, bit_depth, "an image")
    elif bit_depth not in (None, 8):
        raise InputError("`bit_depth` applies only to uint16 images")
    if images.ndim == 4:
        from ..media.images import to_grey

        greys = np.empty(images.shape[:3], images.dtype)
        for grey, image in zip(greys, images, strict=True):
            grey[:] = to_grey(image)
        return greys
    return images
