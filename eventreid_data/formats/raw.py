"""Prophesee RAW: a text header, and then the sensor's own words in EVT2, EVT2.1 or EVT3."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._support.arrays import Array, Events
from .._support.extras import import_extra
from .._support.words import counted
from ..errors import InputError
from ..events.array import EVENT
from . import evt
from .columns import recast
from .contents import (
    PART_EVENTS,
    TRIGGER,
    Contents,
    UnwritableError,
    records,
    require_whole_records,
    without_silence,
)
from .options import ReadOptions
from .prophesee import Header

# `head` is the part of a word that begins with its type.
_WORDS = {
    "EVT2": np.dtype([("head", "<u4")]),
    "EVT3": np.dtype([("head", "<u2")]),
}
_EVT21_WORDS = {
    "legacy": np.dtype([("head", "<u4"), ("mask", "<u4")]),
    "little": np.dtype([("mask", "<u4"), ("head", "<u4")]),
}
_TRIGGERS_AT_ONCE = 1024
_MAX_SIDE = 2048
_MAX_SILENCE_S = 15  # EVT3's clock starts over every 16.8 s


def read(path: Path, options: ReadOptions) -> Contents:
    header = Header.read(path)
    if header.encoding == "EVT21":
        name, word = "EVT2.1", _EVT21_WORDS[header.stated_word_order or _word_order(header)]
    elif header.encoding in _WORDS:
        name, word = header.encoding, _WORDS[header.encoding]
    else:
        named = f"the format {header.encoding}" if header.encoding else "no format or known camera"
        raise InputError(f"{path}: its header names {named}; we read EVT2, EVT2.1 and EVT3")
    require_whole_records(path, header.byte_count, word.itemsize)

    words = _Words(header, word, _words_before_first_time(header, word, name))
    untimed = words.untimed_events()
    note = f"left out {counted(untimed, 'event')} before its first timestamp, as Metavision does"
    return Contents(
        name,
        header.stated_size or options.size or header.known_size,
        parts=lambda: (events for events, _ in words.decoded()),
        triggers=lambda: (triggers for _, triggers in words.decoded()),
        notes=(note,) if untimed else (),
    )


def _first_words(header: Header, word: np.dtype[np.void]) -> Array:
    return next(records(header.path, header.byte_count, word), np.empty(0, word))


def _is_time_high(words: Array) -> Array:
    heads = words["head"]
    return np.asarray(heads >> (8 * heads.itemsize - 4) == evt.TIME_HIGH)


def _word_order(header: Header) -> str:
    """The header's usual order, unless only the other gives time words, whose masks are empty."""

    def time_words(order: str) -> int:
        words = _first_words(header, _EVT21_WORDS[order])
        return int(np.sum(_is_time_high(words) & (words["mask"] == 0)))

    return max([header.usual_word_order, *_EVT21_WORDS], key=time_words)


def _words_before_first_time(header: Header, word: np.dtype[np.void], name: str) -> int:
    """A recording may begin in mid-stream, with events whose time cannot be known."""
    is_time = _is_time_high(_first_words(header, word))
    if len(is_time) and not is_time.any():
        raise InputError(f"{header.path}: damaged, or not {name}; it begins with no timestamp")
    return int(is_time.argmax()) if len(is_time) else 0


@dataclass(frozen=True)
class _Words:
    """`untimed` words come before the first timestamp. They make no events, but may set a row."""

    header: Header
    word: np.dtype[np.void]
    untimed: int

    def untimed_events(self) -> int:
        return sum(len(events) for events, _ in self._decode_untimed(np.zeros(1, evt.STATE)))

    def decoded(self) -> Iterator[tuple[Events, Array]]:
        """Events, and the triggers among them."""
        state = np.zeros(1, evt.STATE)
        state["laps_us"] = self.header.origin_us
        list(self._decode_untimed(state))
        start = self.header.byte_count + self.untimed * self.word.itemsize
        for words in records(self.header.path, start, self.word, 2 * PART_EVENTS):
            yield from self._decode(words, state)

    def _decode_untimed(self, state: Array) -> Iterator[tuple[Events, Array]]:
        if self.untimed:
            yield from self._decode(_first_words(self.header, self.word)[: self.untimed], state)

    def _decode(self, words: Array, state: Array) -> Iterator[tuple[Events, Array]]:
        while len(words):
            events, triggers = np.empty(PART_EVENTS, EVENT), np.empty(_TRIGGERS_AT_ONCE, TRIGGER)
            heads = words["head"]
            if self.word == _WORDS["EVT3"]:
                used, count, trigger_count = evt.decode_evt3(heads, state, events, triggers)
            else:
                masks = heads[:0] if self.word == _WORDS["EVT2"] else words["mask"]
                used, count, trigger_count = evt.decode_evt2(heads, masks, state, events, triggers)
            words = words[used:]
            yield events[:count], triggers[:trigger_count]


def write(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    """EVT3 by evutils, since not every tool reads all of faery's."""
    if max(height, width) > _MAX_SIDE:
        raise UnwritableError(f"EVT3 holds at most {_MAX_SIDE:,} pixels a side")
    io, types = (import_extra(f"evutils.{name}", "recordings") for name in ("io", "types"))
    with io.EventWriter(path, width=width, height=height) as writer:
        writer.write(np.empty(0, types.Event_dtype))  # so that even an empty file has its header
        for part in without_silence(parts, _MAX_SILENCE_S, start_us=0):
            writer.write(recast(part, types.Event_dtype))
