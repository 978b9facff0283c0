"""The v2e pixel model, one step at a time, as numba kernels over flat arrays of pixels.

`advance` decides what each pixel emits and leaves it in `fired`. `add_counts` and `list_events`
only read that decision, so frames and event lists cannot disagree.

A step is cut into `slots` equal parts, as many as its busiest pixel has events. A pixel fires at
the end of slots `first, first + stride, ...`; both are 1 unless the refractory period bites.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from .._support.arrays import Array, Events, Pixels
from .._support.compiled import kernel

# Rows of the float32 state, which has one column per pixel.
FILTERED, MEMORY, ON_THRESHOLD, OFF_THRESHOLD, LEAK_PER_S, LOG_INPUT = range(6)
STATE_ROWS = 6
# Rows of the int32 `fired`: the signal events of the last step, negative for OFF.
COUNT, FIRST_SLOT = range(2)


@cache
def lin_log_table(dtype: np.dtype[Any]) -> Array:
    """The response to each value of uint8 or uint16: linear up to level 20 of 255, then log."""
    white = np.iinfo(dtype).max
    levels = np.arange(white + 1) / (white // 255)
    response = np.where(levels <= 20, levels * math.log(20) / 20, np.log(np.maximum(levels, 1)))
    return response.round(8).astype(np.float32)


_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _random_bits(key: np.uint64, counter: int) -> np.uint64:
    """SplitMix64: any draw of any stream, with no state to carry."""
    bits = key + np.uint64(counter) * _GOLDEN_GAMMA
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _uniform(key: np.uint64, counter: int) -> float:
    return float(_random_bits(key, counter) >> np.uint64(11)) * 2.0**-53


@kernel
def _brightness(value: int, image: Pixels) -> np.float32:
    level = np.float32(value) / np.float32(np.iinfo(image.dtype).max // 255)
    return (level + np.float32(20)) * np.float32(1 / 275)


@kernel
def _filter(state: Array, image: Pixels, lin_log: Array, dt_s: float, cutoff_hz: float) -> None:
    """Lin-log, then the low-pass, whose bandwidth grows with brightness."""
    filtered, log_input = state[FILTERED], state[LOG_INPUT]
    gain = np.float32(dt_s * 2 * math.pi * cutoff_hz)
    if cutoff_hz == 0 or _brightness(0, image) * gain >= 1:
        for i in range(image.size):
            filtered[i] = lin_log[image[i]]
        return
    for i in range(image.size):  # apart, since a table look-up keeps a loop from vectorising
        log_input[i] = lin_log[image[i]]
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
    for i in range(count.size):
        first = max(1.0, np.floor((last_us[i] + period_us - start_us) / slot_us) + 1)
        kept = max(0.0, np.floor((abs(count[i]) - first) / stride) + 1)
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
def _shoot(
    state: Array,
    image: Pixels,
    shots: Array,
    chances: tuple[float, float],
    top_chance: float,
    key: np.uint64,
) -> int:
    """List shot events as `2 * pixel + polarity`; return how many.

    Geometric jumps visit each pixel and polarity with `top_chance`, and a second draw thins the
    visits down to that pixel's own chance. Rare noise then costs next to nothing.
    """
    per_miss = 1 / math.log1p(-top_chance) if top_chance < 1 else 0.0
    total, draws, place = 0, 0, -1.0
    while True:
        place += 1 + np.floor(math.log1p(-_uniform(key, draws)) * per_miss)
        if not place < 2 * image.size:
            return total
        pixel, is_on = int(place) >> 1, int(place) & 1
        threshold = state[ON_THRESHOLD if is_on else OFF_THRESHOLD, pixel]
        chance = chances[is_on] * (1 - 0.75 * _brightness(image[pixel], image)) / threshold
        if _uniform(key, draws + 1) * top_chance < chance:
            shots[total] = int(place)
            state[MEMORY, pixel] = state[FILTERED, pixel]
            total += 1
        draws += 2


@kernel
def advance(
    state: Array,
    last_us: Array,
    fired: Array,
    shots: Array,
    normals: Array,
    image: Pixels,
    lin_log: Array,
    start_us: int,
    end_us: int,
    sensor: tuple[float, float, float, float, float, float, float],
    seed: int,
) -> tuple[int, int, int, int]:
    """Show the pixels an image. Returns slots, stride (0: no refractory), signal and shot events.

    `normals` is a table of standard normals, longer than the image. Each step reads it from a
    random place, which is many times cheaper than a fresh draw per pixel.
    """
    cutoff_hz, leak_hz, jitter_fraction, period_s, shot_off, shot_on, lowest_threshold = sensor
    dt_s = (end_us - start_us) * 1e-6
    key = _random_bits(np.uint64(seed), end_us)

    _filter(state, image, lin_log, dt_s, cutoff_hz)
    if leak_hz > 0:
        place = int(_uniform(key, -1) * (normals.size - image.size))
        _leak(state, normals[place : place + image.size], dt_s, jitter_fraction)
    slots = max(1, _compare(state, fired[COUNT]))

    stride, slot_us = 0, (end_us - start_us) / slots
    if period_s * 1e6 > slot_us:
        stride = min(slots, int(period_s * 1e6 / slot_us) + 1)
        _thin(fired, last_us, start_us, slot_us, stride, period_s * 1e6)
    signal_events = _memorise(state, fired[COUNT])

    shot_events = 0
    if shot_on > 0:
        chances = (shot_off * dt_s, shot_on * dt_s)
        top_chance = min(1.0, max(chances) / lowest_threshold)
        shot_events = _shoot(state, image, shots, chances, top_chance, key)
    return slots, stride, signal_events, shot_events


@kernel
def add_counts(fired: Array, shots: Array, frame: Array) -> None:
    """Add the last step to a `(2, pixels)` frame whose type can hold it."""
    count, off, on = fired[COUNT], frame[0], frame[1]
    for i in range(count.size):
        off[i] += max(np.int32(-count[i]), np.int32(0))
        on[i] += max(count[i], np.int32(0))
    for shot in shots:
        frame[shot & 1, shot >> 1] += 1


# A waiting pixel is one integer, so that shuffling and sifting move a single word:
# x in bits 0-15, y in 16-31, polarity in 32, and the slot of its last event from 33 up.
_ON_BIT, _LAST_SLOT_BIT = 32, 33


@kernel
def _shuffle(items: Array, key: np.uint64) -> None:
    bits = key
    for i in range(np.uint64(1), np.uint64(items.size)):
        bits = bits * np.uint64(6364136223846793005) + _GOLDEN_GAMMA
        other = ((bits >> np.uint64(32)) * (i + np.uint64(1))) >> np.uint64(32)
        items[i], items[other] = items[other], items[i]


@kernel
def _write(event: np.void, waiting: int, t_us: int) -> None:
    event["x"] = waiting & 0xFFFF
    event["y"] = (waiting >> 16) & 0xFFFF
    event["t"] = t_us
    event["p"] = (waiting >> _ON_BIT) & 1


@kernel
def _gather(fired: Array, width: int, stride: int, queue: Array) -> int:
    """Queue the pixels that fired. Always writing, and only counting on a hit, avoids branches."""
    size = np.uint64(0)
    for y in range(fired.shape[1] // width):
        count = fired[COUNT, y * width : (y + 1) * width]
        first_slot = fired[FIRST_SLOT, y * width : (y + 1) * width]
        row = queue[size : size + np.uint64(width)]
        for x in range(width):
            last = first_slot[x] + (abs(count[x]) - 1) * stride if stride else abs(count[x])
            row[x] = x | y << 16 | (count[x] > 0) << _ON_BIT | last << _LAST_SLOT_BIT
        for x in range(width):
            queue[size] = row[x]
            size += np.uint64(count[x] != 0)
    return int(size)


@kernel
def list_events(
    fired: Array,
    shots: Array,
    queue: Array,
    width: int,
    start_us: int,
    end_us: int,
    slots: int,
    stride: int,
    seed: int,
    events: Events,
) -> None:
    """Write the last step's events in time order, and in random order within one timestamp."""
    key = _random_bits(~np.uint64(seed), end_us)
    waiting = _gather(fired, width, stride, queue)
    _shuffle(queue[:waiting], key)
    written = np.uint64(0)
    for slot in range(1, slots + 1):
        # 1 µs before v2e's stamp, so that the step's events lie in [start, end).
        t_us = max(start_us, start_us + (slot * (end_us - start_us) + slots // 2) // slots - 1)
        pixels, kept = queue[:waiting], np.uint64(0)
        if stride:
            for pixel in pixels:
                first = fired[FIRST_SLOT, ((pixel >> 16) & 0xFFFF) * width + (pixel & 0xFFFF)]
                if slot >= first and (slot - first) % stride == 0:
                    _write(events[written], pixel, t_us)
                    written += np.uint64(1)
        else:
            for pixel in pixels:
                _write(events[written], pixel, t_us)
                written += np.uint64(1)
        for pixel in pixels:
            pixels[kept] = pixel
            kept += np.uint64(pixel >> _LAST_SLOT_BIT > slot)
        waiting = int(kept)

    _shuffle(shots, ~key)
    for shot in shots:
        y, x = divmod(np.uint32(shot >> 1), np.uint32(width))
        _write(events[written], np.int64(x) | np.int64(y) << 16 | (shot & 1) << _ON_BIT, end_us - 1)
        written += np.uint64(1)
