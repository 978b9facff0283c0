"""Cutting the events of many moving boxes out of one stream, and resizing them to one size."""

from collections.abc import Iterator, Sequence

import numpy as np

from .._support.arrays import Array, Events
from .._support.compiled import kernel
from ..events.array import EVENT
from .tracks import Track

_TRACKS_AT_ONCE = 64  # one bit each
_BLOCK_EVENTS = 1024


class Cropper:
    """Crops a stream part by part. Every event in a box lands on exactly one pixel of its crop.

    Args:
        tracks: The boxes, at least one track of them.
        sensor: The height and width of the sensor.
        size: The height and width of the crops.

    Attributes:
        events_in_boxes: How many events so far lay in any box. Where boxes overlap, an event goes
            to each crop but counts once.
    """

    def __init__(self, tracks: Sequence[Track], sensor: tuple[int, int], size: tuple[int, int]):
        self._sensor, self._size = sensor, size
        self._starts_us = np.array([track.start_us for track in tracks])
        self._ends_us = np.array([track.end_us for track in tracks])
        # All tracks lie end to end. A track has one edge more than boxes, so each gets a spare box,
        # which keeps a box and the edge that starts it at the same place.
        self._edges_us = np.concatenate([track.edges_us for track in tracks])
        self._boxes = np.concatenate([np.vstack([each.boxes, each.boxes[:1]]) for each in tracks])
        self._firsts = np.cumsum([0, *(len(track.edges_us) for track in tracks)])
        self._room: Events = np.empty((0, 0), EVENT)
        self.events_in_boxes = 0

    def in_view(self, first_us: int, last_us: int) -> list[int]:
        """The positions of the tracks that have a box at some time from `first_us` to `last_us`."""
        return list(
            np.flatnonzero((self._starts_us <= last_us) & (self._ends_us > first_us)).tolist()
        )

    def crop(self, events: Events) -> Iterator[tuple[int, Events]]:
        """For sorted events inside the sensor: each track in view, by position, and its events."""
        in_view = np.array(self.in_view(events[0]["t"], events[-1]["t"]), int)
        in_a_box = np.zeros(len(events), np.bool_)
        for first in range(0, len(in_view), _TRACKS_AT_ONCE):
            group = in_view[first : first + _TRACKS_AT_ONCE]
            places = np.stack([self._firsts[group], self._firsts[group + 1]], axis=1)
            # Pages that are never written cost nothing, so each track has room for every event.
            if self._room.shape[0] < len(group) or self._room.shape[1] < len(events):
                shape = np.maximum(self._room.shape, (len(group), len(events)))
                self._room = np.empty(shape, EVENT)
            tracks = (self._edges_us, self._boxes, places)
            counts = _crop(events, *tracks, self._sensor, self._size, self._room, in_a_box)
            for track, crop, count in zip(group.tolist(), self._room, counts, strict=False):
                yield track, crop[:count].view(np.uint8).copy().view(EVENT)
        self.events_in_boxes += int(np.count_nonzero(in_a_box))


@kernel
def _crop(
    events: Events,
    edges_us: Array,
    boxes: Array,
    places: Array,
    sensor: tuple[int, int],
    size: tuple[int, int],
    crops: Events,
    in_a_box: Array,
) -> Array:
    """A column's bits say which boxes span it, and a row's too: one AND tests every box."""
    counts = np.zeros(len(places), np.uint64)
    rows, columns = np.empty(sensor[0], np.uint64), np.empty(sensor[1], np.uint64)
    mapping = np.zeros((len(places), 4), np.int64)
    hits, masks = np.empty(_BLOCK_EVENTS, np.uint64), np.empty(_BLOCK_EVENTS, np.uint64)
    index, until_us = 0, events[0]["t"]
    while index < len(events):
        block = events[index : index + _BLOCK_EVENTS]
        if block[0]["t"] >= until_us:
            rows[:], columns[:] = 0, 0
            until_us = _mark(block[0]["t"], edges_us, boxes, places, size, rows, columns, mapping)
        seen, found = _sift(block, until_us, rows, columns, hits, masks)
        marks, index = in_a_box[index:], index + seen
        for hit in range(found):
            event, inside = block[hits[hit]], masks[hit]
            marks[hits[hit]] = True
            while inside:
                track = _lowest_bit(inside)
                _place(event, mapping[track], crops[track, counts[track]])
                counts[track] += np.uint64(1)
                inside &= inside - np.uint64(1)
    return counts


@kernel
def _sift(
    events: Events, until_us: int, rows: Array, columns: Array, hits: Array, masks: Array
) -> tuple[int, int]:
    """List the events in any box, with no branch to mispredict. Returns events seen and found."""
    found = np.uint64(0)
    for index, event in enumerate(events):
        if event["t"] >= until_us:
            return index, int(found)
        inside = rows[np.uint16(event["y"])] & columns[np.uint16(event["x"])]
        hits[found], masks[found] = index, inside
        found += np.uint64(inside != 0)
    return len(events), int(found)


@kernel
def _mark(
    t_us: int,
    edges_us: Array,
    boxes: Array,
    places: Array,
    size: tuple[int, int],
    rows: Array,
    columns: Array,
    mapping: Array,
) -> int:
    """Mark the boxes that hold at `t_us`; return when the first of them changes."""
    until_us = 2**63 - 1
    for track, (first, last) in enumerate(places):
        following = first + np.searchsorted(edges_us[first:last], t_us, "right")
        if following < last:
            until_us = min(until_us, edges_us[following])
        if first < following < last:
            left, top, right, bottom = boxes[following - 1]
            bit = np.uint64(1) << np.uint64(track)
            rows[max(0, top) : max(0, bottom)] |= bit
            columns[max(0, left) : max(0, right)] |= bit
            mapping[track, 0], mapping[track, 1] = left, top
            mapping[track, 2] = (size[1] << 32) // (right - left)
            mapping[track, 3] = (size[0] << 32) // (bottom - top)
    return until_us


_DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)
_BIT_OF = np.argsort([(int(_DE_BRUIJN) << bit) % 2**64 >> 58 for bit in range(64)]).astype(np.uint8)


@kernel
def _lowest_bit(bits: np.uint64) -> int:
    return _BIT_OF[((bits & (~bits + np.uint64(1))) * _DE_BRUIJN) >> np.uint64(58)]  # type: ignore[no-any-return]


@kernel
def _place(event: np.void, mapping: Array, placed: np.void) -> None:
    """Scale a hashed point within the event's pixel, so that enlarging leaves no grid."""
    x, y, t_us = np.int64(event["x"]), np.int64(event["y"]), event["t"]
    bits = (t_us * 0x2545F4914F6CDD1D + (x << 16 | y)) * 0x5851F42D4C957F2D
    bits = (bits ^ (bits >> 29)) * 0x2545F4914F6CDD1D
    across, down = (bits >> 47) & 0xFFFE | 1, (bits >> 31) & 0xFFFE | 1
    placed["x"] = (((x - mapping[0]) << 16 | across) * mapping[2]) >> 48
    placed["y"] = (((y - mapping[1]) << 16 | down) * mapping[3]) >> 48
    placed["t"], placed["p"] = t_us, event["p"]
