"""Telling by their looks whether two pieces of track show one person.

Networks differ in what their similarities mean, and a network knows some scenes better than others.
So the recording sets its own scale: two halves of one piece are nearly always one person, and two
pieces that are seen at once never are. A network that cannot tell those apart changes nothing.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise

import numpy as np

from .._support.arrays import Array, Events
from ..events.array import join_events
from .box import Box, Size, by_frame, by_track
from .cropping import Cropper
from .tracks import Clock, Track, whole_pixels

Embed = Callable[[Events, int, int], Array]
"""From the events in one person's box, and its height and width, to a vector: `Embedder.events`."""
Piece = list[Box]
"""A track's boxes, in the order of their frames."""

_CROP_SIZE = (128, 64)
_GLIMPSE_S = 0.5
_GLIMPSES_COMPARED = 6  # on each side of a join or a cut
_FEWEST_GLIMPSES = 3
_FEWEST_PAIRS = 4
_LEAST_SPREAD = 0.02
_SUREST = 8.0  # no likeness counts for more than this log of odds
_CHANGED = -4.0


class Looks:
    """What the people in some boxes look like, half a second at a time.

    Args:
        boxes: What a `Tracker` gave.
        clock: When their frames happen.
        parts: The recording's events, in time order.
        sensor: Its size.
        embed: The network.
    """

    def __init__(
        self, boxes: list[Box], clock: Clock, parts: Iterable[Events], sensor: Size, embed: Embed
    ):
        pieces = list(by_track(boxes).values())
        self._frames = by_frame(boxes)
        self._length = max(1, round(_GLIMPSE_S * 1e6 / clock.period_us))
        glimpses = [each for piece in pieces for each in _glimpses(piece, self._length)]
        vectors = _embedded(glimpses, clock, parts, sensor, embed)
        # What all people share, such as the scene's own look, says nothing about who they are.
        mean = np.mean(list(vectors.values()), axis=0) if vectors else 0
        self._vectors = {box: _unit(vector - mean) for box, vector in vectors.items()}
        self._calibrate(pieces)

    def likeness(self, earlier: Piece, later: Piece) -> float:
        """The log of the odds that the end of one piece and the start of another are one person."""
        before, after = self._seen(earlier), self._seen(later)
        return self._odds(before[-_GLIMPSES_COMPARED:], after[:_GLIMPSES_COMPARED])

    def split(self, piece: Piece) -> list[Piece]:
        """Cut a piece wherever its person changes, at the moment when another was closest."""
        places = [place for place, box in enumerate(piece) if box in self._vectors]
        vectors = self._seen(piece)
        odds = {
            places[cut]: self._odds(
                vectors[:cut][-_GLIMPSES_COMPARED:], vectors[cut:][:_GLIMPSES_COMPARED]
            )
            for cut in range(_FEWEST_GLIMPSES, len(places) - _FEWEST_GLIMPSES + 1)
        }
        worst = min(odds, key=odds.__getitem__, default=None)
        if worst is None or odds[worst] > _CHANGED:
            return [piece]
        nearby = range(max(1, worst - 2 * self._length), min(len(piece), worst + self._length))
        cut = min(nearby, key=lambda place: (self._room_around(piece[place]), abs(place - worst)))
        return self.split(piece[:cut]) + self.split(piece[cut:])

    def _room_around(self, box: Box) -> float:
        """How far the nearest other person is, in heights of the box, up to one."""
        others = (other for other in self._frames[box.frame] if other != box)
        distances = (np.hypot(other.left - box.left, other.top - box.top) for other in others)
        return float(min([box.height, *distances])) / box.height

    def _seen(self, piece: Piece) -> list[Array]:
        return [self._vectors[box] for box in piece if box in self._vectors]

    def _odds(self, before: list[Array], after: list[Array]) -> float:
        if not before or not after:
            return 0.0
        trust = min(len(before), len(after), _FEWEST_GLIMPSES) / _FEWEST_GLIMPSES
        odds = self._slope * (_similarity(before, after) - self._undecided)
        return float(np.clip(odds * trust, -_SUREST, _SUREST))

    def _calibrate(self, pieces: list[Piece]) -> None:
        """Take the similarities of one person, and of two, to be normal with one spread."""
        stretches = []  # the frames and the vectors of runs of glimpses, piece by piece
        same = []
        for piece in pieces:
            firsts = [box for box in piece if box in self._vectors]
            runs = [
                firsts[at : at + _GLIMPSES_COMPARED]
                for at in range(0, len(firsts), _GLIMPSES_COMPARED)
            ]
            runs = [run for run in runs if len(run) >= _FEWEST_GLIMPSES]
            same += [
                _similarity(self._seen(one), self._seen(other)) for one, other in pairwise(runs)
            ]
            stretches += runs
        stretches.sort()
        different = []
        for place, one in enumerate(stretches):
            for other in stretches[place + 1 :]:
                if other[0].frame > one[-1].frame:
                    break
                different.append(_similarity(self._seen(one), self._seen(other)))
        self._slope = self._undecided = 0.0
        if min(len(same), len(different)) >= _FEWEST_PAIRS:
            # Medians, since the pieces whose person changes are among the pairs.
            high, low = np.median(same), np.median(different)
            deviations = np.abs([*np.subtract(same, high), *np.subtract(different, low)])
            spread = max(1.48 * np.median(deviations), _LEAST_SPREAD)
            self._slope, self._undecided = max(0, high - low) / spread**2, (high + low) / 2


def _glimpses(piece: Piece, length: int) -> Iterator[Piece]:
    """Runs of `length` frames without a gap. What is left over counts if it is half as long."""
    for _, group in groupby(enumerate(piece), lambda pair: pair[1].frame - pair[0]):
        run = [box for _, box in group]
        yield from (run[at : at + length] for at in range(0, len(run) - (length - 1) // 2, length))


def _embedded(
    glimpses: list[Piece], clock: Clock, parts: Iterable[Events], sensor: Size, embed: Embed
) -> dict[Box, Array]:
    """A vector for each glimpse that has events, by its first box."""
    tracks = []
    for place, glimpse in enumerate(glimpses):
        frames = np.array([box.frame for box in glimpse])
        edges_us = np.append(clock.starts_us(frames), clock.ends_us(frames[-1]))
        tracks.append(
            Track(place, edges_us, whole_pixels(np.array([box.corners for box in glimpse])))
        )
    vectors: dict[Box, Array] = {}
    held: dict[int, list[Events]] = {}

    def embed_until(t_us: float) -> None:
        for place in [place for place in held if tracks[place].end_us <= t_us]:
            if len(events := join_events(held.pop(place))):
                events["t"] -= tracks[place].start_us  # so that its first frame is a whole one
                vectors[glimpses[place][0]] = _unit(embed(events, *_CROP_SIZE))

    cropper = Cropper(tracks, sensor, _CROP_SIZE) if tracks else None
    for events in parts:
        for place, cropped in cropper.crop(events) if cropper else ():
            held.setdefault(place, []).append(cropped)
        embed_until(events[-1]["t"])
    embed_until(np.inf)
    return vectors


def _similarity(before: list[Array], after: list[Array]) -> float:
    """The mean cosine over all pairs, which does not depend on how many there are."""
    return float(np.mean(before, axis=0) @ np.mean(after, axis=0))


def _unit(vector: Array) -> Array:
    unit: Array = vector / max(float(np.linalg.norm(vector)), 1e-12)
    return unit
