"""The release's own layout: `events.txt`, with a box for each 33.3 ms in `labels/` beside it."""

import logging
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..._support.arrays import Array, Events
from ..._support.compiled import kernel
from ...boxes.files import read_boxes
from ...errors import InputError
from ...events.windows import RECORDING_WINDOW_US as FRAME_US
from ...events.windows import require_few_frames
from ..passages import Chunk, extent
from .text_files import SENSOR, Size, TextPassage, load, span_of

_EVENTS_TO_SAMPLE = 4000
_CUT_OUT_SHARE = 0.9
"""With this share of its events in boxes, a file has had everything but the person removed."""
_MARGIN_PX = 10
"""A label may count its last row in, and an event at a frame's end may belong to the next box."""


class _Labels:
    """The boxes of one person, by frame. Frames count from 0."""

    def __init__(self, folder: Path):
        self.folder = folder
        by_frame: dict[int, tuple[float, ...]] = {}
        for box in read_boxes(folder, *SENSOR).boxes:
            corners = (box.left, box.top, box.right, box.bottom)
            if by_frame.setdefault(box.frame, corners) != corners:
                raise InputError(f"{folder}: gives two boxes for one frame, where one person walks")
        self.frames = np.array(sorted(by_frame))
        self._corners = np.array([by_frame[frame] for frame in self.frames])

    def boxes_at(self, frames: Array) -> Array:
        """Whole-pixel boxes. A frame without a label gets one between its neighbours'."""
        sides = [np.interp(frames, self.frames, side) for side in self._corners.T]
        return np.hstack([np.floor(sides[:2]).T, np.ceil(sides[2:]).T]).astype(np.int64)

    def agreement(self, events: Events, origin_us: int) -> tuple[int, int]:
        """If frame 0 begins at `origin_us`: the events in a box, and those in a labelled frame."""
        frames = (events["t"] - origin_us) // FRAME_US
        is_labelled = np.isin(frames, self.frames)
        left, top, right, bottom = self.boxes_at(frames[is_labelled]).T
        x, y = events["x"][is_labelled], events["y"][is_labelled]
        return int(np.sum((left <= x) & (x <= right) & (top <= y) & (y <= bottom))), len(x)


class LabelledStream(TextPassage):
    """`files` is `events.txt`, and then any files of labels."""

    def frame_spans(self) -> Iterator[float]:
        if (labels := self._labels()) and (span := span_of(self.files[0])):
            yield span / (np.ptp(labels.frames) + 1)

    def chunks(self, fps: float | None) -> Iterator[Chunk]:
        events, sensor = load(self.files[0], self.unit_us)
        if not len(events):
            raise InputError(f"{self.files[0]}: holds no events")
        if labels := self._labels():
            return self._in_boxes(events, sensor, labels)
        first_us = int(events[0]["t"])
        frames = self._cut(events, first_us, *_frames_of(events, first_us))
        return (Chunk(part, *times_us, sensor, extent(part)) for part, times_us in frames)

    def _labels(self) -> _Labels | None:
        return _Labels(self.files[1].parent) if len(self.files) > 1 else None

    def _in_boxes(self, events: Events, sensor: Size, labels: _Labels) -> Iterator[Chunk]:
        origin_us, share = _best_origin(events, labels)
        # If only the person's events are left in the file, those of unlabelled frames count too.
        is_cut_out = share >= _CUT_OUT_SHARE
        first, last = _frames_of(events, origin_us) if is_cut_out else labels.frames[[0, -1]]
        frames, numbers = self._cut(events, origin_us, first, last), np.arange(first, last + 1)
        boxes, has_label = labels.boxes_at(numbers), np.isin(numbers, labels.frames)
        kept = 0
        for (part, times_us), box, is_labelled in zip(frames, boxes, has_label, strict=True):
            if is_cut_out and not is_labelled and (reach := extent(part)) is not None:
                box = np.hstack([np.minimum(box, reach)[:2], np.maximum(box, reach)[2:]])
            on_sensor = box.clip(0, [sensor[1], sensor[0]] * 2)
            kept += _pull_in(part, on_sensor, _MARGIN_PX if is_cut_out else 0)
            yield Chunk(part, *times_us, sensor, box)
        if kept < len(events):
            logging.getLogger(__name__).warning(
                f"{self.files[0]}: left out {len(events) - kept:,} of its {len(events):,} events, "
                "which lie in no box"
            )

    def _cut(
        self, events: Events, origin_us: int, first: int, last: int
    ) -> list[tuple[Events, tuple[int, int]]]:
        """The events of frames `first` to `last`, each with its start and its end."""
        require_few_frames(last - first, events[0]["t"], events[-1]["t"], self.files[0])
        edges_us = origin_us + FRAME_US * np.arange(first, last + 2)
        parts = [events[start:end] for start, end in pairwise(events["t"].searchsorted(edges_us))]
        return list(zip(parts, pairwise(edges_us.tolist()), strict=True))


def _frames_of(events: Events, origin_us: int) -> list[int]:
    """The frames of the first event and of the last."""
    return [(int(t_us) - origin_us) // FRAME_US for t_us in events["t"][[0, -1]]]


def _best_origin(events: Events, labels: _Labels) -> tuple[int, float]:
    """When frame 0 begins, which is unpublished, and the share of events that its boxes then hold.

    A public loader starts it at the first event. Another likely time is taken only if it puts
    clearly more events in boxes.
    """
    first_us = int(events[0]["t"])
    first_label_us = int(labels.frames[0]) * FRAME_US
    others_us = (first_us - FRAME_US, first_us - first_label_us, 0, -FRAME_US)
    sample = events[:: len(events) // _EVENTS_TO_SAMPLE + 1]

    def rank(origin_us: int) -> tuple[float, int]:
        inside, labelled = labels.agreement(sample, origin_us)
        # A few frames may fit by chance, so the share counts only if most events have a label.
        return round(inside / max(labelled, len(sample) / 2), 2), origin_us == first_us

    origin_us = max(sorted({first_us, *others_us}), key=rank)
    inside, labelled = labels.agreement(sample, origin_us)
    if not inside:
        raise InputError(f"{labels.folder}: its boxes miss all events of the recording")
    return origin_us, inside / labelled


@kernel
def _pull_in(events: Events, box: Array, margin: int) -> int:
    """Move events within `margin` of the box onto its edge. Returns how many it then holds."""
    left, top, right, bottom = box
    if right <= left or bottom <= top:
        return 0
    count = 0
    for event in events:
        x, y = np.int64(event["x"]), np.int64(event["y"])
        nearest_x, nearest_y = min(max(x, left), right - 1), min(max(y, top), bottom - 1)
        if abs(x - nearest_x) <= margin and abs(y - nearest_y) <= margin:
            event["x"], event["y"] = nearest_x, nearest_y
            count += 1
    return count
