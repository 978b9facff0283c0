"""From labelled boxes to unbroken tracks, with a box for every moment."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._support.arrays import Array
from ..errors import InputError
from ..events.windows import require_few_frames
from .files import Box, BoxFile


@dataclass(frozen=True)
class Clock:
    """When box frames happen: frame `k` starts at `offset_us + k * period_us`."""

    period_us: float
    offset_us: int = 0

    def times_us(self, frames: Array) -> Array:
        times: Array = self.offset_us + np.rint(frames * self.period_us).astype(np.int64)
        return times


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


def make_tracks(
    file: BoxFile, clock: Clock, pad: float = 0, max_gap_us: float = np.inf, min_us: float = 0
) -> list[Track]:
    """Fill short gaps by straight lines, split at longer ones, and drop short tracks."""
    tracks = []
    for track_id, boxes in sorted(_by_track(file).items()):
        frames = np.array([box.frame for box in boxes])
        corners = np.array([box[2:6] for box in boxes])
        if np.abs(frames).max() * clock.period_us + abs(clock.offset_us) > 2**62:
            raise InputError(f"{file.path}: frame {frames[-1]:,} lies beyond any clock")
        for first, last in _unbroken(frames, max_gap_us / clock.period_us):
            known = frames[first:last]
            start_us, end_us = clock.times_us(known[[0, -1]]).tolist()
            require_few_frames(known[-1] - known[0], start_us, end_us, file.path)
            every = np.arange(known[0], known[-1] + 2)
            filled = np.stack([np.interp(every[:-1], known, c) for c in corners[first:last].T], 1)
            track = Track(track_id, clock.times_us(every), _whole_pixels(filled, pad))
            if track.end_us - track.start_us >= min_us:
                tracks.append(track)
    return tracks


def _by_track(file: BoxFile) -> dict[int, list[Box]]:
    tracked = any(box.track is not None for box in file.boxes)
    tracks: dict[int, dict[int, Box]] = defaultdict(dict)
    for box in file.boxes:
        if tracked and box.track is None:
            continue  # a detection that the tracker did not take up
        known = tracks[1 if box.track is None else box.track].setdefault(box.frame, box)
        if known != box:
            cause = f"track {box.track} has" if tracked else "there are no track ids, and"
            raise InputError(f"{file.path}: {cause} two boxes in frame {box.frame + 1}")
    return {track: sorted(boxes.values()) for track, boxes in tracks.items()}


def _unbroken(frames: Array, max_missing: float) -> Iterator[tuple[int, int]]:
    breaks = np.flatnonzero(np.diff(frames) - 1 > max_missing) + 1
    return pairwise([0, *breaks.tolist(), len(frames)])


def _whole_pixels(corners: Array, pad: float) -> Array:
    """The size is rounded by itself, so that a box of steady size does not flicker as it moves."""
    sizes = (corners[:, 2:] - corners[:, :2]).round(6)  # 31.5 must not come out as 31.499...
    starts = np.floor(corners[:, :2] - pad * sizes + 0.5)
    sizes = np.maximum(1, np.floor(sizes * (1 + 2 * pad) + 0.5))
    return np.concatenate([starts, starts + sizes], axis=1).astype(np.int64)
