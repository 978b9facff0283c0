"""From labelled boxes to unbroken tracks, with a box for every moment."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._support.arrays import Array
from ..errors import InputError
from ..events.windows import require_few_frames
from .box import Box, BoxFile, by_track

_PAUSE = 1.5
"""A listed frame that is followed so many periods later, or more, lasts only one period."""


@dataclass(frozen=True, eq=False)
class Clock:
    """When box frames happen.

    Frame `k` starts at `offset_us + k * period_us`. Where frames have their own times, it starts at
    `offset_us + times_us[k]`, and `period_us` is their usual distance.
    """

    period_us: float
    offset_us: int = 0
    times_us: Array | None = None

    @classmethod
    def listed(cls, times_us: Array, lone_period_us: float) -> "Clock":
        """A clock for these rising times. A single time lasts `lone_period_us`."""
        steps_us = np.sort(np.diff(times_us))
        period_us = steps_us[(len(steps_us) - 1) // 2] if len(steps_us) else lone_period_us
        return cls(float(period_us), 0, times_us)

    def starts_us(self, frames: Array | int) -> Array:
        """When these frames start on the recording's clock."""
        frames = np.asarray(frames)
        if self.times_us is None:
            starts: Array = np.rint(frames * self.period_us).astype(np.int64)
        else:
            known = frames.clip(0, len(self.times_us) - 1)
            starts = self.times_us[known] + np.rint((frames - known) * self.period_us).astype(int)
        return self.offset_us + starts

    def ends_us(self, frames: Array | int) -> Array:
        """When these frames end: with the start of the next, unless a pause follows."""
        starts, following = self.starts_us(frames), self.starts_us(np.asarray(frames) + 1)
        paused = following - starts > _PAUSE * self.period_us + 1
        return np.where(paused, starts + round(self.period_us), following)

    def frame_at(self, t_us: int) -> int:
        """The last frame that has started by `t_us`. Before frame 0 it is negative."""
        since_us, frame = t_us - self.offset_us, 0
        if self.times_us is not None:
            frame = max(0, int(self.times_us.searchsorted(since_us, "right")) - 1)
            since_us -= int(self.times_us[frame])
            if since_us >= 0 and frame < len(self.times_us) - 1:
                return frame
        return frame + int((since_us + 0.5) // self.period_us)


@dataclass(frozen=True, eq=False)
class Track:
    """Box `i`, as whole pixels `left, top, right, bottom`, holds over `edges_us[i : i + 2]`."""

    id: int
    edges_us: Array
    boxes: Array

    @property
    def start_us(self) -> int:
        return int(self.edges_us[0])

    @property
    def end_us(self) -> int:
        return int(self.edges_us[-1])

    def box_at(self, t_us: int) -> Box | None:
        """The box that holds at this time, with its place in the track as its frame."""
        if not self.start_us <= t_us < self.end_us:
            return None
        index = int(self.edges_us.searchsorted(t_us, "right")) - 1
        return Box(index, self.id, *self.boxes[index].tolist())


def make_tracks(
    file: BoxFile, clock: Clock, pad: float = 0, max_gap_us: float = np.inf, min_us: float = 0
) -> list[Track]:
    """Turn the boxes that have track ids into tracks.

    Args:
        file: The boxes.
        clock: When their frames happen.
        pad: Added on each side of a box, as a fraction of its size.
        max_gap_us: A longer stretch without boxes splits a track. A shorter one is filled along
            straight lines.
        min_us: Shorter tracks are dropped.
    """
    if all(box.track is None for box in file.boxes):
        raise InputError(f"{file.path}: has no track ids")
    tracks = []
    for track_id, boxes in by_track(set(file.boxes)).items():
        boxes = _one_a_frame(file, boxes)
        frames = np.array([box.frame for box in boxes])
        corners = np.array([box.corners for box in boxes])
        if np.abs(frames).max() * clock.period_us + abs(clock.offset_us) > 2**62:
            raise InputError(f"{file.path}: frame {frames[-1]:,} lies beyond any clock")
        for piece in _unbroken(frames, clock, max_gap_us):
            start_us, end_us = clock.starts_us(frames[piece][[0, -1]]).tolist()
            require_few_frames(np.ptp(frames[piece]), start_us, end_us, file.path)
            edges_us, filled = _filled(frames[piece], corners[piece], clock)
            if edges_us[-1] - edges_us[0] >= min_us:
                tracks.append(Track(track_id, edges_us, whole_pixels(filled, pad)))
    return tracks


def whole_pixels(corners: Array, pad: float = 0) -> Array:
    """Round `(N, 4)` corners. The size is rounded by itself, so that a moving box keeps it."""
    sizes = (corners[:, 2:] - corners[:, :2]).round(6)  # 31.5 must not come out as 31.499...
    starts = np.floor(corners[:, :2] - pad * sizes + 0.5)
    sizes = np.maximum(1, np.floor(sizes * (1 + 2 * pad) + 0.5))
    return np.concatenate([starts, starts + sizes], axis=1).astype(np.int64)


def _one_a_frame(file: BoxFile, boxes: list[Box]) -> list[Box]:
    for earlier, later in pairwise(boxes):
        if earlier.frame == later.frame and earlier.corners != later.corners:
            number = later.frame + file.first_number
            raise InputError(f"{file.path}: track {later.track} has two boxes in frame {number}")
    return list({box.frame: box for box in boxes}.values())


def _unbroken(frames: Array, clock: Clock, max_gap_us: float) -> Iterator[slice]:
    gaps_us = clock.starts_us(frames[1:]) - clock.ends_us(frames[:-1])
    breaks = np.flatnonzero(gaps_us > max_gap_us) + 1
    return (slice(first, last) for first, last in pairwise([0, *breaks.tolist(), len(frames)]))


def _filled(frames: Array, corners: Array, clock: Clock) -> tuple[Array, Array]:
    """The edges in time of every frame from the first to the last, and a box for each."""
    every = np.arange(frames[0], frames[-1] + 1)
    edges_us = np.append(clock.starts_us(every), clock.ends_us(every[-1]))
    steady = clock.times_us is None
    moments = every if steady else edges_us[:-1] - edges_us[0]
    known = moments[frames - frames[0]]
    return edges_us, np.stack([np.interp(moments, known, side) for side in corners.T], axis=1)
