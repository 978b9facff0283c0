"""Following people from frame to frame, by their boxes alone."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from .._support.arrays import Array
from .box import Box, by_frame

DEFAULT_CONFIDENCE = 0.45

_GATE = 14.0  # squared standard deviations over place and size; 1 true match in 140 lies beyond
_NO_MATCH = 1e6


@dataclass(frozen=True)
class Motion:
    """How boxes move. Lengths are in heights of the box, so that near and far people are alike.

    The defaults suit event frames, and were chosen on the first 500 frames of PETS. They expect
    people to keep their course, which is what carries two tracks through a crossing.

    Attributes:
        jitter: How far a box's centre is usually off.
        size_jitter: How far its height and width are usually off, as a share of themselves.
        speed: The usual speed, a second, of someone who has only just been seen.
        swerve: How much a velocity usually changes within a second.
        patience_s: How long a track waits for its person to be seen again.
        most_covered: A new or weak detection is taken for a second sight of somebody else if that
            person's box covers more than this share of it.
    """

    jitter: float = 0.07
    size_jitter: float = 0.25
    speed: float = 1.0
    swerve: float = 0.15
    patience_s: float = 0.5
    most_covered: float = 0.2


FOREIGN_BOXES = Motion(
    jitter=0.15, size_jitter=0.3, speed=2.0, swerve=1.0, patience_s=1, most_covered=1
)
"""For files without track ids, of whose detector and frame rate we know little."""


class _Follower:
    """One track's Kalman filter: a steady velocity, with one covariance for both axes."""

    def __init__(self, track: int, frame: int, corners: Array, motion: Motion):
        self.track, self.last_seen, self.hits = track, frame, 1
        self._motion = motion
        self.size: Array = corners[2:] - corners[:2]
        self._state = np.stack([corners[:2] + self.size / 2, np.zeros(2)])  # centre and velocity
        self._covariance = np.diag([motion.jitter**2, motion.speed**2])

    def predict(self, seconds: float) -> None:
        step = np.array([[1, seconds], [0, 1]])
        drift = np.array([[seconds**3 / 3, seconds**2 / 2], [seconds**2 / 2, seconds]])
        self._state = step @ self._state
        self._covariance = step @ self._covariance @ step.T + self._motion.swerve**2 * drift

    def costs(self, corners: Array) -> Array:
        """How unlikely each of these boxes is to be this person: -2 log p, less a constant."""
        sizes = corners[:, 2:] - corners[:, :2]
        variance = self._covariance[0, 0] + self._motion.jitter**2
        misses = (corners[:, :2] + sizes / 2 - self._state[0]) / self.size[1]
        size_misses = np.log(sizes / self.size) / self._motion.size_jitter
        size_misses[:, 0] /= 2  # a stride widens a box
        surprise = (misses**2).sum(axis=1) / variance + (size_misses**2).sum(axis=1)
        # The second term lets a track that was just seen win over one that has long been lost.
        return np.where(surprise < _GATE, surprise + 2 * np.log(variance), _NO_MATCH)

    def correct(self, frame: int, corners: Array) -> None:
        size = corners[2:] - corners[:2]
        gain = self._covariance[:, 0] / (self._covariance[0, 0] + self._motion.jitter**2)
        self._state = self._state + np.outer(gain, corners[:2] + size / 2 - self._state[0])
        self._covariance = self._covariance - np.outer(gain, self._covariance[0])
        self.last_seen, self.hits = frame, self.hits + 1
        self.size = self.size + (size - self.size) / min(self.hits, 4)


class Tracker:
    """Gives detections track ids, frame by frame, in constant memory.

    Args:
        fps: Frames a second.
        confidence: The least that a detection needs to start a track. Weaker ones can still carry
            a track on, so that a dip does not split it.
        motion: How boxes move.
    """

    def __init__(self, fps: float, confidence: float = -np.inf, motion: Motion | None = None):
        self._fps, self._confidence, self._motion = fps, confidence, motion or Motion()
        self._followers: list[_Follower] = []
        self._new_ids = count(1)
        self._frame = 0

    @property
    def live(self) -> set[int]:
        """The tracks that may still go on."""
        return {follower.track for follower in self._followers}

    def update(self, frame: int, detections: Array) -> list[Box]:
        """Take a later frame's `(N, 5)` left, top, right, bottom and confidence."""
        patience = self._motion.patience_s * self._fps
        self._followers = [f for f in self._followers if frame - f.last_seen - 1 <= patience]
        for follower in self._followers:
            follower.predict((frame - self._frame) / self._fps)
        self._frame = frame

        is_strong = detections[:, 4] >= self._confidence
        strong, weak = detections[is_strong], detections[~is_strong]
        boxes, unmatched = self._match(self._followers, strong)
        unseen = [follower for follower in self._followers if follower.last_seen < frame]
        weak = weak[[self._is_in_the_open(detection, boxes) for detection in weak]]
        boxes += self._match(unseen, weak)[0]
        for detection in unmatched[np.argsort(-unmatched[:, 4], kind="stable")]:
            if not self._is_in_the_open(detection, boxes):
                continue
            follower = _Follower(next(self._new_ids), frame, detection[:4], self._motion)
            self._followers.append(follower)
            boxes.append(Box(frame, follower.track, *detection.tolist()))
        return boxes

    def _is_in_the_open(self, detection: Array, others: list[Box]) -> bool:
        left, top, right, bottom = detection[:4].tolist()
        most = self._motion.most_covered * (right - left) * (bottom - top)
        return self._motion.most_covered >= 1 or all(
            max(0, min(right, box.right) - max(left, box.left))
            * max(0, min(bottom, box.bottom) - max(top, box.top))
            <= most
            for box in others
        )

    def _match(self, followers: list[_Follower], detections: Array) -> tuple[list[Box], Array]:
        """The boxes that carry these tracks on, and the detections that are left."""
        from scipy.optimize import linear_sum_assignment  # SciPy is slow to load

        if not followers or not len(detections):
            return [], detections
        costs = np.stack([follower.costs(detections[:, :4]) for follower in followers])
        # Leaving a pair unmatched has a price too, or one poor match more would beat a good one.
        rows, columns = linear_sum_assignment(costs.clip(max=_GATE))
        matched = costs[rows, columns] < _NO_MATCH
        boxes = []
        for row, column in zip(rows[matched], columns[matched], strict=True):
            followers[row].correct(self._frame, detections[column, :4])
            boxes.append(Box(self._frame, followers[row].track, *detections[column].tolist()))
        return boxes, np.delete(detections, columns[matched], axis=0)


def as_detections(boxes: list[Box]) -> Array:
    """Boxes as the `(N, 5)` array that a tracker takes."""
    return np.array([(*box.corners, box.confidence) for box in boxes], float).reshape(-1, 5)


def link(boxes: list[Box], fps: float) -> list[Box]:
    """Give track ids to all the boxes of a file that has none."""
    frames = by_frame(dict.fromkeys(boxes))
    # Someone who labels every 50th frame has not lost the person in between.
    usual_step = float(np.median(np.diff(list(frames)))) if len(frames) > 1 else 1
    tracker = Tracker(max(fps, 2 * usual_step), motion=FOREIGN_BOXES)
    return [
        box
        for frame, found in frames.items()
        for box in tracker.update(frame, as_detections(found))
    ]
