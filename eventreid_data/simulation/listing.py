"""A step's events as a list: in time order, and in random order within one timestamp.

A count window often ends inside one timestamp. In the pixels' own order, it would hold only the
top half of a person.
"""

from functools import lru_cache

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from .._support.arrays import Array, Events, Pixels
from .._support.compiled import kernel
from ..events.array import EVENT
from ..events.prefetch import EVENTS_AHEAD, prefetch
from .chance import random_bits
from .pixels import COUNT, FIRST_SLOT, OFF_SHOT, PixelArray, advance, lin_log_table

_PACKED_EVENT = np.dtype(
    {"names": ["xy", "t", "p"], "formats": ["u4", "i8", "u1"], "itemsize": EVENT.itemsize}
)
"""A view of the event array in which one store writes both coordinates."""

# A waiting pixel is one integer, so that shuffling and sifting move a single word. Its low half
# holds x and y as an event does, and its high half how many events it has, negative for OFF.
_COUNT_SHIFT = 32
_BLOCK = 64
_MOST_SPARE_EVENTS = 1 << 26


class EventList:
    """Takes a sensor through its steps, and collects their events in one growing array."""

    def __init__(self, array: PixelArray, height: int, width: int):
        self._array = array
        self._coordinates = _packed_coordinates(height, width)
        self._queue = np.empty(height * width, np.int64)
        self._unlisted = np.zeros(4, np.int64)
        self._events, self._used = np.empty(0, _PACKED_EVENT), 0

    def extend(self, images: Pixels, edges_us: Array) -> None:
        """Add the steps to `(N, H, W)` images, of which image `i` comes at `edges_us[i + 1]`."""
        flat = np.ascontiguousarray(images).reshape(len(images), -1)
        lin_log, done = lin_log_table(images.dtype), 0
        while True:
            steps, events = _list_steps(
                self._array,
                flat[done:],
                images.shape[2],
                lin_log,
                edges_us[done:],
                self._coordinates,
                self._queue,
                self._unlisted,
                self._events[self._used :],
            )
            done, self._used = done + steps, self._used + events
            if done == len(images):
                return
            self._make_room(later_steps=len(images) - done - 1)

    def finish(self) -> Events:
        """All the events. Room that was never written costs no memory."""
        return self._events[: self._used].view(EVENT)

    def _make_room(self, later_steps: int) -> None:
        """For the step that did not fit, and for the later ones if they are like it."""
        _, _, signal_events, shot_events = self._unlisted.tolist()
        needed = signal_events + shot_events
        pixel_count = len(self._coordinates)
        expected = pixel_count + later_steps * max(2 * needed, pixel_count)
        spare = max(self._used, min(expected, _MOST_SPARE_EVENTS))
        grown = np.empty(self._used + needed + spare, _PACKED_EVENT)
        # As bytes, since NumPy copies records field by field.
        grown[: self._used].view(np.uint8)[:] = self._events[: self._used].view(np.uint8)
        self._events = grown


@lru_cache(maxsize=2)
def _packed_coordinates(height: int, width: int) -> Array:
    """Each pixel's `xy`."""
    pairs = np.empty((height, width, 2), np.int16)
    pairs[..., 0], pairs[..., 1] = np.arange(width), np.arange(height)[:, None]
    return pairs.view(np.uint32).ravel()


@kernel
def _enqueue(counts: Array, coordinates: Array, queue: Array, key: np.uint64) -> int:
    """Shuffle the pixels whose count is not 0 into the queue, and return their number.

    A mask of 64 pixels at a time lets the loop go from one that fired straight to the next.
    """
    end, bits = np.uint64(0), key
    for first in range(0, counts.size, _BLOCK):
        block, mask = counts[first : first + _BLOCK], np.uint64(0)
        for place in range(block.size):
            mask |= np.uint64(block[place] != 0) << np.uint64(place)
        while mask:
            pixel = np.uint64(first) + trailing_zeros(mask)  # type: ignore[call-arg]
            mask &= mask - np.uint64(1)
            # Fisher and Yates' shuffle, inside out, driven by a linear congruential generator.
            bits = bits * np.uint64(6364136223846793005) + np.uint64(1)
            other = ((bits >> np.uint64(32)) * (end + np.uint64(1))) >> np.uint64(32)
            queue[end] = queue[other]
            queue[other] = np.int64(counts[pixel]) << _COUNT_SHIFT | coordinates[pixel]
            end += np.uint64(1)
    return int(np.int64(end))


@kernel
def _fire(queue: Array, fired_before: int, t_us: int, events: Array) -> int:
    """Write an event for each pixel of the queue, keep those that have more, and count them."""
    kept = np.uint64(0)
    for place in range(queue.size):
        prefetch(events, place + EVENTS_AHEAD)
        pixel, event = queue[place], events[place]
        event["xy"], event["t"], event["p"] = np.uint32(pixel), t_us, pixel > 0
        queue[kept] = pixel  # always writing, and only counting on a hit, avoids a branch
        kept += np.uint64(abs(pixel >> _COUNT_SHIFT) > fired_before + 1)
    return int(np.int64(kept))


@kernel
def _enqueue_by_first_slot(
    fired: Array, coordinates: Array, queue: Array, width: int, key: np.uint64, groups: Array
) -> None:
    """Queue the pixels in groups by their first slot, and note each group's start and size.

    Only those that fired at the very end of the last step start late, so few need sorting.
    """
    count, first_slot, starts, sizes = fired[COUNT], fired[FIRST_SLOT], groups[0], groups[1]
    prompt, late = np.empty(count.size, np.int32), np.empty(count.size, np.int32)
    for i in range(count.size):
        is_late, events = first_slot[i] > 1, count[i]
        prompt[i], late[i] = (np.int32(0), events) if is_late else (events, np.int32(0))
    sizes[:] = 0
    starts[0], sizes[0] = 0, _enqueue(prompt, coordinates, queue, key)
    pixels = np.empty(count.size, np.int64)
    pixels = pixels[: _enqueue(late, coordinates, pixels, key)]

    # A counting sort, which keeps the random order. `late` is free to hold each pixel's group.
    for place, pixel in enumerate(pixels):
        x, y = pixel & 0xFFFF, pixel >> 16 & 0xFFFF
        late[place] = min(first_slot[y * width + x], sizes.size) - 1
        sizes[late[place]] += 1
    for group in range(1, sizes.size):
        starts[group] = starts[group - 1] + sizes[group - 1]
    sizes[1:] = 0
    for place, pixel in enumerate(pixels):
        group = late[place]
        queue[starts[group] + sizes[group]] = pixel
        sizes[group] += 1


@kernel
def _list_signal(
    fired: Array,
    coordinates: Array,
    queue: Array,
    width: int,
    start_us: int,
    end_us: int,
    slots: int,
    stride: int,
    key: np.uint64,
    events: Array,
) -> None:
    """Write the last step's events, all but its shot noise."""
    # Under a refractory period the pixels fall into `stride` groups, which take the slots in turn.
    groups = np.empty((2, max(1, stride)), np.int64)
    starts, waiting, written = groups[0], groups[1], 0
    if stride > 1:
        _enqueue_by_first_slot(fired, coordinates, queue, width, key, groups)
    else:
        starts[0], waiting[0] = 0, _enqueue(fired[COUNT], coordinates, queue, key)
    for slot in range(slots):
        turn, group = divmod(slot, len(waiting))
        # 1 µs before v2e's stamp, so that the step's events lie in [start, end).
        elapsed_us = ((slot + 1) * (end_us - start_us) + slots // 2) // slots
        t_us = start_us + max(0, elapsed_us - 1)
        pixels = queue[starts[group] : starts[group] + waiting[group]]
        waiting[group] = _fire(pixels, turn, t_us, events[written:])
        written += pixels.size


@kernel
def _list_shots(
    shots: Array, coordinates: Array, queue: Array, t_us: int, key: np.uint64, events: Array
) -> None:
    none = int(np.int64(0))  # for a literal, numba would compile `_fire` a second time
    size = _enqueue(shots, coordinates, queue, key)
    with_both = queue[: _fire(queue[:size], none, t_us, events)]
    for place, pixel in enumerate(with_both):  # their ON event is written, and the OFF one is left
        with_both[place] = OFF_SHOT << _COUNT_SHIFT | np.uint32(pixel)
    _fire(with_both, none, t_us, events[size:])


@kernel
def _list_steps(
    array: PixelArray,
    images: Pixels,
    width: int,
    lin_log: Array,
    edges_us: Array,
    coordinates: Array,
    queue: Array,
    unlisted: Array,
    events: Array,
) -> tuple[int, int]:
    """Show the pixels flat images and list the events, for as long as there is room.

    Image `i` is reached at `edges_us[i + 1]`. A step whose events do not fit stays in `unlisted`,
    as `advance` returned it, and the next call begins with it. Otherwise `unlisted` holds zeros.
    Returns the numbers of images and of events that were listed.
    """
    _, _, fired, shots, _, _, seed = array
    written = 0
    for index in range(len(images)):
        start_us, end_us = edges_us[index], edges_us[index + 1]
        if not unlisted[0]:
            step = advance(array, images[index], lin_log, start_us, end_us)
            unlisted[0], unlisted[1], unlisted[2], unlisted[3] = step
        slots, stride, signal_events, shot_events = unlisted
        if written + signal_events + shot_events > len(events):
            return index, written
        key = random_bits(~np.uint64(seed), end_us)
        signal = events[written:]
        _list_signal(fired, coordinates, queue, width, start_us, end_us, slots, stride, key, signal)
        written += signal_events
        if shot_events:
            _list_shots(shots, coordinates, queue, end_us - 1, ~key, events[written:])
            written += shot_events
        unlisted[:] = 0
    return len(images), written
