"""The words of EVT2, EVT2.1 and EVT3, as events.

The libraries that we tried each misread some sound files, or have no build for some machines.
Both kernels decode words until these or the room for output run out. They return how many words
they used, how many events they wrote and how many triggers, and keep their place in `state`.
"""

import numpy as np

from .._support.arrays import Array, Events
from .._support.compiled import kernel

STATE = np.dtype([(name, np.int64) for name in ("laps_us", "high", "low", "y", "x", "on")])
"""`laps_us` is the time at which the file's clock last started from zero. `high` and `low` are that
clock's two halves, and `x` and `on` are where an EVT3 vector begins, and its polarity."""

# The type of a word is in its top four bits.
TIME_HIGH, _TRIGGER = 0x8, 0xA
_EVT2_ON = 0x1  # and OFF is 0x0
_ROW, _COLUMN, _VECTOR_START, _VECTOR_12, _VECTOR_8, _TIME_LOW = 0x0, 0x2, 0x3, 0x4, 0x5, 0x6

_MOST_EVENTS_A_WORD = 32
_EVT2_LAP_US, _EVT3_LAP_US = 1 << 34, 1 << 24
# Real sensors step back a little now and then. A drop of over a second is the clock starting over.
_EVT2_WRAP_DROP, _EVT3_WRAP_DROP = 1 << 27, 1 << 8
_FAR_OUTSIDE = 1 << 14


@kernel
def _put(events: Events, count: int, x: int, y: int, t_us: int, on: int) -> int:
    event = events[np.uint64(count)]
    event["x"], event["y"], event["t"], event["p"] = x, y, t_us, on != 0
    return count + 1


@kernel
def _put_vector(events: Events, count: int, mask: int, x: int, y: int, t_us: int, on: int) -> int:
    """An event at `x + i` for each bit `i` of the mask. One that is not counted is overwritten."""
    while mask:
        _put(events, count, x, y, t_us, on)
        count, mask, x = count + (mask & 1), mask >> 1, x + 1
    return count


@kernel
def _put_trigger(triggers: Array, count: int, word: int, channel_mask: int, t_us: int) -> int:
    trigger = triggers[count]
    trigger["t"], trigger["rising"] = t_us, (word & 1) != 0
    trigger["channel"] = (word >> 8) & channel_mask
    return count + 1


@kernel
def decode_evt2(
    words: Array, masks: Array, state: Array, events: Events, triggers: Array
) -> tuple[int, int, int]:
    """EVT2, or with `masks` EVT2.1, which gives each EVT2 word 32 bits for 32 pixels in a row.

    After its type, a pixel's word has 6 bits of time, 11 of x and 11 of y.
    """
    laps_us, high = state[0]["laps_us"], state[0]["high"]
    used = count = trigger_count = 0
    room = len(events) - _MOST_EVENTS_A_WORD
    while used < len(words) and count < room and trigger_count < len(triggers):
        word = int(words[np.uint64(used)])
        kind, t_us = word >> 28, laps_us + (high << 6) + ((word >> 22) & 0x3F)
        if kind <= _EVT2_ON:
            x, y = (word >> 11) & 0x7FF, word & 0x7FF
            if len(masks):
                count = _put_vector(events, count, int(masks[used]), x, y, t_us, kind)
            else:
                count = _put(events, count, x, y, t_us, kind)
        elif kind == TIME_HIGH:
            if high - (word & 0xFFFFFFF) > _EVT2_WRAP_DROP:
                laps_us += _EVT2_LAP_US
            high = word & 0xFFFFFFF
        elif kind == _TRIGGER:
            trigger_count = _put_trigger(triggers, trigger_count, word, 0x1F, t_us)
        used += 1
    state[0]["laps_us"], state[0]["high"] = laps_us, high
    return used, count, trigger_count


@kernel
def decode_evt3(
    words: Array, state: Array, events: Events, triggers: Array
) -> tuple[int, int, int]:
    """EVT3, whose words each carry 12 bits, and say only what has changed since the last event."""
    now = state[0]
    laps_us, high, low = now["laps_us"], now["high"], now["low"]
    y, vector_x, vector_on = now["y"], now["x"], now["on"]
    t_us = laps_us + (high << 12) + low
    used = count = trigger_count = 0
    room = len(events) - _MOST_EVENTS_A_WORD
    while used < len(words) and count < room and trigger_count < len(triggers):
        word = int(words[np.uint64(used)])
        kind, value, position, on = word >> 12, word & 0xFFF, word & 0x7FF, word & 0x800
        used += 1
        if kind <= _COLUMN:
            # Rows and columns alternate at random, so both take this path, which has no branch.
            y = position if kind == _ROW else y
            _put(events, count, position, y, t_us, on)
            count += kind == _COLUMN
        elif kind == _VECTOR_START:
            vector_x, vector_on = position, on
        elif kind <= _VECTOR_8:
            pixels = 12 if kind == _VECTOR_12 else 8
            mask = value & ((1 << pixels) - 1)
            count = _put_vector(events, count, mask, vector_x, y, t_us, vector_on)
            vector_x = min(vector_x + pixels, _FAR_OUTSIDE)
        elif kind == _TIME_LOW:
            low = value
            t_us = laps_us + (high << 12) + low
        elif kind == TIME_HIGH and value != high:
            if high - value > _EVT3_WRAP_DROP:
                laps_us += _EVT3_LAP_US
            high, low = value, 0
            t_us = laps_us + (high << 12)
        elif kind == _TRIGGER:
            trigger_count = _put_trigger(triggers, trigger_count, word, 0xF, t_us)
    now["laps_us"], now["high"], now["low"] = laps_us, high, low
    now["y"], now["x"], now["on"] = y, vector_x, vector_on
    return used, count, trigger_count
