"""The v2e pixel model, one step at a time, as numba kernels over flat arrays of pixels.

`advance` decides what each pixel emits, and leaves that in `fired` and `shots`. `add_counts` and
the listing only read the decision, so frames and event lists cannot disagree.

A step is cut into `slots` equal parts, as many as its busiest pixel has events. A pixel fires at
the end of slots `first, first + stride, ...`; both are 1 unless the refractory period bites.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from .._support.arrays import Array, Pixels
from .._support.compiled import kernel
from .chance import random_bits, uniform, uniform_pair

# Rows of the float32 `state`, which has one column per pixel.
FILTERED, MEMORY, ON_THRESHOLD, OFF_THRESHOLD, LEAK_PER_S, LOG_INPUT = range(6)
STATE_ROWS = 6
# Rows of the int32 `fired`: the signal events of the last step, negative for OFF.
COUNT, FIRST_SLOT = range(2)
# Values of the int8 `shots`: each pixel's shot events of the last step, 0 for none.
OFF_SHOT, ON_SHOT, BOTH_SHOTS = -1, 1, 2
# Channels of a frame.
OFF, ON = range(2)

PixelArray = tuple[Array, Array, Array, Array, Array, Array, int]
"""All that a step reads and writes: `state`, each pixel's last event time, `fired`, `shots`, the
table of normals, the sensor's settings and the seed. A plain tuple is the quickest to pass."""

# Above this chance of a shot, a draw for every pixel is cheaper than jumping from shot to shot.
_COMMON_SHOT_CHANCE = 0.002


@cache
def lin_log_table(dtype: np.dtype[Any]) -> Array:
    """The response to each value of uint8 or uint16: linear up to level 20 of 255, then log."""
    white = np.iinfo(dtype).max
    levels = np.arange(white + 1) / (white // 255)
    response = np.where(levels <= 20, levels * math.log(20) / 20, np.log(np.maximum(levels, 1)))
    return response.round(8).astype(np.float32)


@kernel
def _brightness(value: int, image: Pixels) -> np.float32:
    """From 20/275 for black to 1 for white. `image` only tells what white is."""
    level = np.float32(value) / np.float32(np.iinfo(image.dtype).max // 255)
    return (level + np.float32(20)) * np.float32(1 / 275)


@kernel
def look_up(table: Array, places: Array, result: Array) -> None:
    """`table.take(places)`, without first widening the places."""
    for i in range(places.size):
        result[i] = table[places[i]]


@kernel
def _filter(state: Array, image: Pixels, lin_log: Array, dt_s: float, cutoff_hz: float) -> None:
    """Lin-log, then the low-pass, whose bandwidth grows with brightness."""
    filtered, log_input = state[FILTERED], state[LOG_INPUT]
    gain = np.float32(dt_s * 2 * math.pi * cutoff_hz)
    if cutoff_hz == 0 or _brightness(0, image) * gain >= 1:  # even a black pixel keeps up
        look_up(lin_log, image, filtered)
        return
    look_up(lin_log, image, log_input)  # apart, since a look-up keeps a loop from vectorising
    for i in range(image.size):
        weight = min(np.float32(1), _brightness(image[i], image) * gain)
        filtered[i] = (np.float32(1) - weight) * filtered[i] + weight * log_input[i]


@kernel
def _leak(state: Array, jitter: Array, dt_s: float, jitter_fraction: float) -> None:
    memory, leak_per_s = state[MEMORY], state[LEAK_PER_S]
    steady, unsteady = np.float32(dt_s), np.float32(dt_s * jitter_fraction)
    for i in range(memory.size):
        memory[i] -= leak_per_s[i] * (steady - unsteady * jitter[i])


@kernel
def _compare(state: Array, count: Array) -> int:
    """Count whole thresholds between signal and memory; return the largest count."""
    filtered, memory = state[FILTERED], state[MEMORY]
    on, off = state[ON_THRESHOLD], state[OFF_THRESHOLD]
    most = np.int32(0)
    for i in range(count.size):
        change, on_i, off_i = filtered[i] - memory[i], on[i], off[i]
        # In float32 a quotient just under a whole number would round up to it.
        count[i] = np.int32(np.float64(change) / np.float64(on_i if change > 0 else off_i))
        most = max(most, np.int32(abs(count[i])))
    return int(most)


@kernel
def _thin(
    fired: Array, last_us: Array, start_us: int, slot_us: float, stride: int, period_us: float
) -> None:
    """Drop events that come within the refractory period of their pixel's last one."""
    count, first_slot = fired[COUNT], fired[FIRST_SLOT]
    per_stride = 1 / stride  # with the half that is added below, as exact as dividing
    for i in range(count.size):
        resting_us = last_us[i] + period_us - start_us
        first = max(1.0, np.floor(resting_us / slot_us) + 1)
        kept = max(0.0, np.floor((abs(count[i]) - first + 0.5) * per_stride) + 1)
        final_us = start_us + (first + (kept - 1) * stride) * slot_us
        last_us[i] = final_us if kept > 0 else last_us[i]
        first_slot[i] = np.int32(first)
        count[i] = np.int32(kept if count[i] > 0 else -kept)


@kernel
def _memorise(state: Array, count: Array) -> int:
    """Move each memory by what its pixel emitted; return the number of events."""
    memory, on, off = state[MEMORY], state[ON_THRESHOLD], state[OFF_THRESHOLD]
    total = 0
    for i in range(count.size):
        on_i, off_i = on[i], off[i]
        memory[i] += np.float32(count[i]) * (on_i if count[i] > 0 else off_i)
        total += abs(count[i])
    return total


@kernel
def _shoot_rarely(
    state: Array,
    image: Pixels,
    shots: Array,
    chances: tuple[float, float],
    top_chance: float,
    key: np.uint64,
) -> int:
    """Mark the shot events, and return how many there are.

    Geometric jumps visit each pixel and polarity with `top_chance`, and a second draw thins the
    visits down to that pixel's own chance. Rare noise then costs next to nothing.
    """
    per_miss = 1 / math.log1p(-top_chance)
    total, draws, place = 0, 0, -1.0
    while True:
        place += 1 + np.floor(math.log1p(-uniform(key, draws)) * per_miss)
        if not place < 2 * image.size:
            return total
        pixel, polarity = divmod(int(place), 2)
        threshold = state[ON_THRESHOLD if polarity == ON else OFF_THRESHOLD, pixel]
        chance = chances[polarity] * (1 - 0.75 * _brightness(image[pixel], image)) / threshold
        if uniform(key, draws + 1) * top_chance < chance:
            if total == 0:
                shots[:] = 0
            shot = ON_SHOT if polarity == ON else OFF_SHOT
            shots[pixel] = BOTH_SHOTS if shots[pixel] else shot
            state[MEMORY, pixel] = state[FILTERED, pixel]
            total += 1
        draws += 2


@kernel
def _shoot_often(
    state: Array, image: Pixels, shots: Array, chances: tuple[float, float], key: np.uint64
) -> int:
    """The same with a draw for every pixel and polarity, whose cost does not grow with noise."""
    filtered, memory = state[FILTERED], state[MEMORY]
    off_threshold, on_threshold = state[OFF_THRESHOLD], state[ON_THRESHOLD]
    off_chance, on_chance = np.float32(chances[OFF]), np.float32(chances[ON])
    total = np.int32(0)
    for i in range(image.size):
        darkness = np.float32(1) - np.float32(0.75) * _brightness(image[i], image)
        off_draw, on_draw = uniform_pair(key, i)
        is_off = off_draw * off_threshold[i] < off_chance * darkness
        is_on = on_draw * on_threshold[i] < on_chance * darkness
        with_off = np.int8(BOTH_SHOTS) if is_on else np.int8(OFF_SHOT)
        shots[i] = with_off if is_off else np.int8(is_on)
        total = np.int32(total + is_off + is_on)
    for i in range(image.size):
        reset, kept = filtered[i], memory[i]
        memory[i] = reset if shots[i] else kept
    return int(total)


@kernel
def advance(
    array: PixelArray, image: Pixels, lin_log: Array, start_us: int, end_us: int
) -> tuple[int, int, int, int]:
    """Show the pixels an image. Returns slots, stride, signal events and shot events.

    The stride is 0 where the refractory period is too short to matter. `shots` means nothing
    after a step that has no shot events.
    """
    state, last_us, fired, shots, normals, sensor, seed = array
    cutoff_hz, leak_hz, jitter_fraction, period_s, shot_off, shot_on, lowest_threshold = sensor
    dt_s = (end_us - start_us) * 1e-6
    key = random_bits(np.uint64(seed), end_us)

    _filter(state, image, lin_log, dt_s, cutoff_hz)
    if leak_hz > 0:
        place = int(uniform(key, -1) * (normals.size - image.size))
        _leak(state, normals[place : place + image.size], dt_s, jitter_fraction)
    slots = max(1, _compare(state, fired[COUNT]))

    stride, slot_us = 0, (end_us - start_us) / slots
    if period_s * 1e6 > slot_us:
        stride = min(slots, int(period_s * 1e6 / slot_us) + 1)
        _thin(fired, last_us, start_us, slot_us, stride, period_s * 1e6)
    signal_events = _memorise(state, fired[COUNT])

    shot_events, chances = 0, (shot_off * dt_s, shot_on * dt_s)
    top_chance = max(chances) / lowest_threshold
    if top_chance > _COMMON_SHOT_CHANCE:
        shot_events = _shoot_often(state, image, shots, chances, key)
    elif top_chance > 0:
        shot_events = _shoot_rarely(state, image, shots, chances, top_chance, key)
    return slots, stride, signal_events, shot_events


@kernel
def add_counts(fired: Array, shots: Array, has_shots: bool, frame: Array) -> None:
    """Add the last step to a `(2, pixels)` frame whose type can hold it."""
    count, off, on = fired[COUNT], frame[OFF], frame[ON]
    for i in range(count.size):
        off[i] += max(np.int32(-count[i]), np.int32(0))
        on[i] += max(count[i], np.int32(0))
    if has_shots:
        for i in range(shots.size):
            off[i] += (shots[i] == OFF_SHOT) | (shots[i] == BOTH_SHOTS)
            on[i] += shots[i] >= ON_SHOT
