"""A simulated event camera that keeps its state from one image to the next."""

import math
from collections.abc import Iterable
from functools import lru_cache
from operator import length_hint
from typing import NamedTuple

import numpy as np

from .._support.arrays import Array, Events, Pixels, TimedImage, require_size
from .._support.seeds import derive_seed, random_stream
from ..errors import InputError
from ..events.array import EVENT
from . import pixels
from .sensor import MIN_THRESHOLD, Sensor

MAX_GAP_US = 3_600_000_000
_NORMAL_PLACES = 1 << 16
_MOST_RESERVED_EVENTS = 1 << 26


class _Step(NamedTuple):
    start_us: int
    end_us: int
    slots: int
    stride: int
    signal_events: int
    shot_events: int


@lru_cache(maxsize=2)
def _normal_table(pixel_count: int) -> Array:
    size = pixel_count + _NORMAL_PLACES
    return np.random.default_rng(0).standard_normal(size, dtype=np.float32)


class Simulator:
    """Feed it images in any chunks: the output depends only on the images, times and seed.

    The first image it ever sees sets the pixels' levels and emits nothing.
    """

    def __init__(self, height: int, width: int, sensor: Sensor | str | None = None, seed: int = 0):
        require_size(height, width)
        sensor = Sensor.of(sensor)
        self.height, self.width = height, width
        self.event_count = 0
        self._seed = derive_seed(seed, "noise")
        self._now_us: int | None = None
        size = height * width
        self._state = _mismatched_pixels(size, sensor, random_stream(seed, "mismatch"))
        self._last_us = np.full(size, -np.inf)
        self._fired = np.empty((2, size), np.int32)
        self._shots = np.empty(2 * size, np.int32)
        self._queue = np.empty(size, np.int64)
        self._normals = _normal_table(size)
        self._sensor = (
            sensor.cutoff_hz,
            sensor.leak_rate_hz,
            sensor.leak_jitter_fraction,
            sensor.refractory_period_s,
            sensor.shot_noise_rate_hz / 2 * sensor.neg_thres,
            sensor.shot_noise_rate_hz / 2 * sensor.pos_thres,
            float(self._state[pixels.ON_THRESHOLD : pixels.OFF_THRESHOLD + 1].min()),
        )

    def events(self, images: Iterable[TimedImage]) -> Events:
        """The events that these images cause."""
        # Pages that are never written cost nothing, so start roomy and give back the rest.
        room = length_hint(images, 8) * self.height * self.width
        events, used = np.empty(min(room, _MOST_RESERVED_EVENTS), EVENT), 0
        for t_us, image in images:
            if not (step := self._advance(t_us, image)):
                continue
            needed = step.signal_events + step.shot_events
            if used + needed > len(events):
                events.resize((used + needed) * 5 // 4, refcheck=False)
            pixels.list_events(
                self._fired,
                self._shots[: step.shot_events],
                self._queue,
                self.width,
                step.start_us,
                step.end_us,
                step.slots,
                step.stride,
                self._seed,
                events[used:],
            )
            used += needed
        events.resize(used, refcheck=False)
        return events

    def counts(self, images: Iterable[TimedImage]) -> Array:
        """The same events as one `(2, H, W)` frame, without ever listing them."""
        frame = np.zeros((2, self.height * self.width), np.uint8)
        bound = 0
        for t_us, image in images:
            if step := self._advance(t_us, image):
                bound += step.slots + 1
                if bound > 255:
                    frame = frame.astype(np.uint32, copy=False)
                pixels.add_counts(self._fired, self._shots[: step.shot_events], frame)
        if bound > 255:
            frame = frame.astype(np.min_scalar_type(frame.max()))
        return frame.reshape(2, self.height, self.width)

    def _advance(self, t_us: int, image: Pixels) -> _Step | None:
        if image.shape != (self.height, self.width) or image.dtype not in (np.uint8, np.uint16):
            raise InputError(
                f"images must be uint8 or uint16, {self.height} high and {self.width} wide, "
                f"not {image.dtype} of shape {image.shape}"
            )
        start_us, end_us, flat = self._now_us, int(t_us), image.ravel()
        if start_us is None:
            self._state[[pixels.FILTERED, pixels.MEMORY]] = pixels.lin_log_table(image.dtype).take(
                flat
            )
            self._now_us = end_us
            return None
        if not 0 < end_us - start_us <= MAX_GAP_US:
            raise InputError(
                f"image times must rise, by at most an hour: {end_us} µs follows {start_us} µs"
            )
        self._now_us = end_us
        outcome = pixels.advance(
            self._state,
            self._last_us,
            self._fired,
            self._shots,
            self._normals,
            flat,
            pixels.lin_log_table(image.dtype),
            start_us,
            end_us,
            self._sensor,
            self._seed,
        )
        step = _Step(start_us, end_us, *outcome)
        self.event_count += step.signal_events + step.shot_events
        return step


def _mismatched_pixels(size: int, sensor: Sensor, random: np.random.Generator) -> Array:
    """Draw what differs between pixels for the sensor's whole life."""
    state = np.empty((pixels.STATE_ROWS, size), np.float32)
    # Sixteen random bits pick each normal from the table, far cheaper than fresh draws.
    places = random.bit_generator.random_raw(size).view(np.uint16).reshape(4, size)

    def normal(stream: int, deviation: float) -> Array:
        return np.asarray(_normal_table(size).take(places[stream]) * np.float32(deviation))

    on, off = state[pixels.ON_THRESHOLD], state[pixels.OFF_THRESHOLD]
    np.maximum(normal(0, sensor.sigma_thres) + sensor.pos_thres, MIN_THRESHOLD, out=on)
    np.maximum(normal(1, sensor.sigma_thres) + sensor.neg_thres, MIN_THRESHOLD, out=off)
    spread = np.exp(normal(2, sensor.noise_rate_cov_decades * math.log(10)))
    np.multiply(spread * sensor.leak_rate_hz, on, out=state[pixels.LEAK_PER_S])
    return state
