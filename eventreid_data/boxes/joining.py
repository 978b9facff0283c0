"""Making whole tracks of a tracker's pieces, once the whole recording has been seen.

An event camera sees only what moves, so a person who stops disappears, and comes back where they
were. Someone who passes behind another person comes back where their walk would have taken them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._support.arrays import Array
from .appearance import Looks, Piece
from .box import Box, Corners, Size, by_track

_NO_JOIN = 1e6
_SCRAP_S = 0.5  # a piece that is shorter
_END_S = 1.0  # how much of a piece gives its velocity
_STEADY_S = 0.15  # how far either way a box is averaged
_LOOKS_REACH = 16.0  # the most cost that likeness can make up for


@dataclass(frozen=True)
class Joining:
    """When two pieces are one person. Lengths are in heights of the box, as in `Motion`.

    Attributes:
        jitter: How far the end of a piece is usually off.
        swerve: How much a velocity usually changes within a second.
        size_jitter: How much the height usually differs, as a share of itself.
        longest_walk_s: The longest that someone walks unseen.
        longest_stop_s: The longest that someone stands unseen.
        most_cost: The highest cost, as -2 log p, at which two pieces are joined.
        shortest_s: Whole tracks that were seen for less than this are dropped as false.
    """

    jitter: float = 0.15
    swerve: float = 0.5
    size_jitter: float = 0.15
    longest_walk_s: float = 3.0
    longest_stop_s: float = 60.0
    most_cost: float = 6.0
    shortest_s: float = 0.8


class _End(NamedTuple):
    """Where a piece begins or ends, and how its person was moving there."""

    seconds: float
    centre: Array
    velocity: Array
    velocity_variance: float
    height: float
    at_the_edge: bool


def whole_tracks(
    boxes: list[Box],
    fps: float,
    sensor: Size,
    looks: Looks | None = None,
    joining: Joining | None = None,
) -> list[Box]:
    """Join the pieces of each person, drop false tracks, and number the rest from 1.

    Args:
        boxes: What a `Tracker` gave.
        fps: Their frames a second.
        sensor: The size of their image. Someone who walks out of it has gone.
        looks: How the people look. With it, tracks are also split where their person changes.
        joining: When two pieces are one person.
    """
    joining = joining or Joining()
    pieces = list(by_track(boxes).values())
    if looks:
        pieces = [part for piece in pieces for part in looks.split(piece)]
    # Scraps would take the places of true partners, so the longer pieces choose first.
    long = [piece for piece in pieces if len(piece) >= _SCRAP_S * fps]
    scraps = [piece for piece in pieces if len(piece) < _SCRAP_S * fps]
    tracks = _joined(
        _joined(long, fps, sensor, looks, joining) + scraps, fps, sensor, looks, joining
    )
    frames_seen = max((box.frame for box in boxes), default=0) + 1
    fewest = min(joining.shortest_s * fps, frames_seen / 2)
    kept = sorted(
        (track for track in tracks if len(track) >= fewest),
        key=lambda track: (track[0].frame, track[0].left),
    )
    return sorted(
        box._replace(track=number)
        for number, track in enumerate(kept, 1)
        for box in _steadied(track, fps)
    )


def _joined(
    pieces: list[Piece], fps: float, sensor: Size, looks: Looks | None, joining: Joining
) -> list[Piece]:
    """Give each piece at most one successor, the cheapest joins first."""
    pieces = sorted(pieces, key=lambda piece: piece[0].frame)
    reach = max(2, round(_END_S * fps))
    heads = [_end(piece[:reach], 0, fps, sensor, joining) for piece in pieces]
    tails = [_end(piece[-reach:], -1, fps, sensor, joining) for piece in pieces]
    head_times = np.array([head.seconds for head in heads])
    joins = []
    for earlier, tail in enumerate(tails):
        first, last = head_times.searchsorted(
            [tail.seconds, tail.seconds + joining.longest_stop_s], "right"
        )
        for later in range(first, last):
            cost = _cost(tail, heads[later], joining)
            if looks and cost < joining.most_cost + _LOOKS_REACH:
                cost -= 2 * looks.likeness(pieces[earlier], pieces[later])
            if cost < joining.most_cost:
                joins.append((cost, earlier, later))
    successor: dict[int, int] = {}
    taken: set[int] = set()
    for _, earlier, later in sorted(joins):
        if earlier not in successor and later not in taken:
            successor[earlier] = later
            taken.add(later)

    def chain(place: int | None) -> Iterator[Box]:
        while place is not None:
            yield from pieces[place]
            place = successor.get(place)

    return [list(chain(place)) for place in range(len(pieces)) if place not in taken]


def _end(boxes: Piece, which: int, fps: float, sensor: Size, joining: Joining) -> _End:
    """Fit a straight walk to these boxes, and take it at the first of them or at the last."""
    corners = np.array([box.corners for box in boxes])
    centres = (corners[:, :2] + corners[:, 2:]) / 2
    seconds = np.array([box.frame for box in boxes]) / fps
    since = seconds - seconds.mean()
    # The 1 is what we know without any box: people walk at about their own height a second.
    certainty = (since**2).sum() / joining.jitter**2 + 1
    velocity = since @ (centres - centres.mean(axis=0)) / joining.jitter**2 / certainty
    box, (height, width) = boxes[which], sensor
    margin = min(box.left, box.top, width - box.right, height - box.bottom)
    return _End(
        seconds[which],
        centres.mean(axis=0) + velocity * since[which],
        velocity,
        1 / certainty,
        float(np.median(corners[:, 3] - corners[:, 1])),
        margin < box.width / 2,
    )


def _cost(tail: _End, head: _End, joining: Joining) -> float:
    """-2 log p that one person made both, by walking on or by standing still, less a constant."""
    gap_s, height = head.seconds - tail.seconds, (tail.height + head.height) / 2
    step = (head.centre - tail.centre) / height
    before, after = tail.velocity / height, head.velocity / height
    unsure = tail.velocity_variance + head.velocity_variance

    walking = _NO_JOIN
    if gap_s <= joining.longest_walk_s:
        drift = joining.swerve**2 * gap_s**3 / 12 + unsure * gap_s**2 / 4
        walking = _surprise(step - (before + after) / 2 * gap_s, 2 * joining.jitter**2 + drift)
        walking += _surprise(after - before, unsure + joining.swerve**2 * gap_s)
    standing = _NO_JOIN
    if not (tail.at_the_edge or head.at_the_edge):
        standing = _surprise(step, 4 * joining.jitter**2) + 2 * math.log(1 + gap_s)
        standing += _surprise(before, 0.25 + tail.velocity_variance) + (after**2).sum()
    return min(walking, standing) + (math.log(head.height / tail.height) / joining.size_jitter) ** 2


def _surprise(miss: Array, variance: float) -> float:
    return float((miss**2).sum() / variance + 2 * math.log(variance))


def _steadied(track: Piece, fps: float) -> Piece:
    """Average each box with its neighbours, as many before as after, so that crops do not shake."""
    frames = np.array([box.frame for box in track])
    corners = np.array([box.corners for box in track])
    sums, counts = corners.copy(), np.ones(len(track))
    for distance in range(1, round(_STEADY_S * fps) + 1):
        unbroken = np.flatnonzero(frames[2 * distance :] - frames[: -2 * distance] == 2 * distance)
        sums[unbroken + distance] += corners[unbroken] + corners[unbroken + 2 * distance]
        counts[unbroken + distance] += 2
    means = (sums / counts[:, None]).tolist()
    return [
        Box(box.frame, box.track, *Corners(*mean), box.confidence)
        for box, mean in zip(track, means, strict=True)
    ]
