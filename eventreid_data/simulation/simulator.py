"""A simulated event camera that keeps its state from one image to the next."""

import math
from collections.abc import Iterable

import numpy as np

from .._support.arrays import Array, Events, Pixels, TimedImage, require_size
from .._support.seeds import derive_seed, random_stream
from ..errors import InputError
from . import pixels
from .chance import normal_table
from .listing import EventList
from .sensor import MIN_THRESHOLD, Sensor

MAX_GAP_US = 3_600_000_000
_IMAGE_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16))


class Simulator:
    """A simulated sensor that takes images in any chunks.

    Its output depends only on the images, their times and the seed. The first image that it ever
    sees sets the pixels' levels and emits nothing.

    Args:
        height: The height of the images.
        width: Their width.
        sensor: The sensor's settings, or the name of a preset.
        seed: Fixes the pixels' mismatch and the noise.

    Attributes:
        event_count: The number of events so far.

    Example:
        ```python
        simulator = Simulator(128, 64)
        for index, image in enumerate(images):
            events = simulator.events([(index * 40_000, image)])
        ```
    """

    def __init__(self, height: int, width: int, sensor: Sensor | str | None = None, seed: int = 0):
        require_size(height, width)
        sensor = Sensor.of(sensor)
        self.height, self.width = height, width
        self.event_count = 0
        self._now_us: int | None = None
        size = height * width
        self._state = _mismatched_pixels(size, sensor, random_stream(seed, "mismatch"))
        self._fired = np.empty((2, size), np.int32)
        self._shots = np.empty(size, np.int8)
        settings = [
            sensor.cutoff_hz,
            sensor.leak_rate_hz,
            sensor.leak_jitter_fraction,
            sensor.refractory_period_s,
            sensor.shot_noise_rate_hz / 2 * sensor.neg_thres,
            sensor.shot_noise_rate_hz / 2 * sensor.pos_thres,
            self._state[pixels.ON_THRESHOLD : pixels.OFF_THRESHOLD + 1].min(),
        ]
        self._array: pixels.PixelArray = (
            self._state,
            np.full(size if sensor.refractory_period_s else 0, -np.inf),
            self._fired,
            self._shots,
            normal_table(size),
            np.array(settings),
            derive_seed(seed, "noise"),
        )

    def events(self, images: Iterable[TimedImage]) -> Events:
        """The events that these images cause, in time order.

        Args:
            images: Pairs of a time in microseconds and a grey `(H, W)` image. An image is uint8,
                or uint16 in which white is 65,535.
        """
        listed = EventList(self._array, self.height, self.width)
        for t_us, image in images:
            if (start_us := self._step_to(int(t_us), image)) is not None:
                listed.extend(image[None], np.array([start_us, self._now_us]))
        self.event_count += len(events := listed.finish())
        return events

    def events_of_clip(self, times_us: Array, images: Pixels) -> Events:
        """`events` for images that lie in one array, which is quicker where they are small.

        Args:
            times_us: Each image's time, in whole microseconds.
            images: Grey images, `(N, H, W)`.
        """
        times = [int(t_us) for t_us in times_us]
        starts = [self._step_to(t_us, image) for t_us, image in zip(times, images, strict=True)]
        listed = EventList(self._array, self.height, self.width)
        if edges_us := [start_us for start_us in starts if start_us is not None]:
            listed.extend(images[-len(edges_us) :], np.array([*edges_us, self._now_us]))
        self.event_count += len(events := listed.finish())
        return events

    def counts(self, images: Iterable[TimedImage]) -> Array:
        """The same events as one `(2, H, W)` frame of OFF and ON counts, without listing them.

        Args:
            images: As for `events`.
        """
        frame = np.zeros((2, self.height * self.width), np.uint8)
        most = 0  # no count in the frame can be larger
        for t_us, image in images:
            if (start_us := self._step_to(int(t_us), image)) is None:
                continue
            slots, stride, signal_events, shot_events = pixels.advance(
                self._array, image.ravel(), pixels.lin_log_table(image.dtype), start_us, int(t_us)
            )
            self.event_count += signal_events + shot_events
            most += math.ceil(slots / max(1, stride)) + 1
            if most > 255:
                frame = frame.astype(np.uint32, copy=False)
            pixels.add_counts(self._fired, self._shots, shot_events > 0, frame)
        if most > 255:
            frame = frame.astype(np.min_scalar_type(frame.max()))
        return frame.reshape(2, self.height, self.width)

    def _step_to(self, t_us: int, image: Pixels) -> int | None:
        """Check an image and move the clock. Returns when its step starts; the first has none."""
        if image.shape != (self.height, self.width) or image.dtype not in _IMAGE_TYPES:
            raise InputError(
                f"images must be uint8 or uint16, {self.height} high and {self.width} wide, "
                f"not {image.dtype} of shape {image.shape}"
            )
        start_us = self._now_us
        if start_us is None:
            filtered = self._state[pixels.FILTERED]
            pixels.look_up(pixels.lin_log_table(image.dtype), image.ravel(), filtered)
            self._state[pixels.MEMORY] = filtered
        elif not 0 < t_us - start_us <= MAX_GAP_US:
            raise InputError(
                f"image times must rise, by at most an hour: {t_us} µs follows {start_us} µs"
            )
        self._now_us = t_us
        return start_us


def _mismatched_pixels(size: int, sensor: Sensor, random: np.random.Generator) -> Array:
    """Draw what differs between pixels for the sensor's whole life."""
    state = np.empty((pixels.STATE_ROWS, size), np.float32)
    on, off, leak = (
        state[pixels.ON_THRESHOLD],
        state[pixels.OFF_THRESHOLD],
        state[pixels.LEAK_PER_S],
    )
    # Sixteen random bits pick each normal from the table, far cheaper than fresh draws.
    places = random.bit_generator.random_raw(-(-3 * size // 4)).view(np.uint16)
    for stream, row in enumerate((on, off, leak)):
        pixels.look_up(normal_table(size), places[stream * size : (stream + 1) * size], row)
    for thresholds, nominal in ((on, sensor.pos_thres), (off, sensor.neg_thres)):
        thresholds *= np.float32(sensor.sigma_thres)
        thresholds += nominal
        np.maximum(thresholds, MIN_THRESHOLD, out=thresholds)
    leak *= np.float32(sensor.noise_rate_cov_decades * math.log(10))
    np.exp(leak, out=leak)
    leak *= sensor.leak_rate_hz
    leak *= on
    return state
