"""Finding, following and cropping people as a stream of events passes, in constant memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._support.arrays import Array, Events, Image
from ..errors import require_range
from ..events.array import NO_EVENTS, as_events, require_inside
from ..events.render import render
from ..formats.readers import in_time_order
from .box import Box, Size
from .cropping import Cropper
from .frames import count_frame, frame_events, steady_clock
from .placement import PlacedBoxes
from .tracker import DEFAULT_CONFIDENCE, Tracker
from .tracks import Track, whole_pixels

Detect = Callable[[Image], Array]
"""From an `(H, W, 3)` RGB picture to `(N, 5)` left, top, right, bottom and confidence."""


class Seen(NamedTuple):
    """One person in one step. `events` are those in the box, resized, on the recording's clock."""

    track: int
    box: Box
    events: Events


class Step(NamedTuple):
    """What happened in one stretch of time.

    Attributes:
        start_us: Its start on the recording's clock.
        end_us: Its end.
        counts: The whole sensor's `(2, H, W)` frame.
        people: Who was seen. A track may be missing from some steps, and then go on.
        ended: The tracks that will not go on. The last step, which has no length, ends them all.
    """

    start_us: int
    end_us: int
    counts: Array
    people: list[Seen]
    ended: list[int]


def follow_detections(
    parts: Iterable[Array], sensor: Size, detector: Detect, size: Size, fps: float = 10
) -> Iterator[Step]:
    """Detect, track and crop people, yielding each step as soon as its events have come.

    Args:
        parts: Event arrays in time order, from a file or a live camera.
        sensor: The sensor's height and width.
        detector: Finds people in a rendered event frame. If it has a `confidence`, as a `Detector`
            does, only detections that reach it start tracks.
        size: The height and width that each person's events are resized to.
        fps: Steps a second. A detector works best at the rate that it was trained on.
    """
    require_range("fps", fps, 0.001, 100_000)
    tracker = Tracker(fps, getattr(detector, "confidence", DEFAULT_CONFIDENCE))
    live: set[int] = set()
    end_us = None
    for frame, start_us, end_us, events in _steps(_checked(parts, sensor), fps):
        counts = count_frame(events, sensor)
        found = detector(render(counts)) if len(events) else np.empty((0, 5))
        boxes = tracker.update(frame, usable(found))
        corners = whole_pixels(np.array([box.corners for box in boxes]).reshape(-1, 4))
        edges_us = np.array([start_us, end_us])
        tracks = [
            Track(box.track or 0, edges_us, each[None])
            for box, each in zip(boxes, corners, strict=True)
        ]
        crops = dict(Cropper(tracks, sensor, size).crop(events)) if tracks and len(events) else {}
        people = [
            Seen(tracks[place].id, box, crops.get(place, NO_EVENTS))
            for place, box in enumerate(boxes)
        ]
        ended, live = sorted(live - tracker.live), tracker.live
        yield Step(start_us, end_us, counts, people, ended)
    if end_us is not None:
        yield Step(end_us, end_us, count_frame(NO_EVENTS, sensor), [], sorted(live))


def follow_boxes(placed: PlacedBoxes, size: Size, fps: float = 10) -> Iterator[Step]:
    """The same steps as `follow_detections` gives, for a recording whose boxes are in a file.

    Args:
        placed: The recording and its boxes, from `place_boxes`.
        size: The height and width that each person's events are resized to.
        fps: Steps a second. Within a step, events are still cropped by the box of their own frame.
    """
    require_range("fps", fps, 0.001, 100_000)
    stream, tracks = placed.labelled.open(), placed.tracks()
    sensor = (stream.height, stream.width)
    cropper = Cropper(tracks, sensor, size)
    last_us = {track.id: track.end_us for track in tracks}  # a track's last piece comes last
    live: set[int] = set()
    end_us = None
    for _, start_us, end_us, events in _steps(placed.events(stream), fps):
        crops = dict(cropper.crop(events)) if len(events) else {}
        people = []
        for place in cropper.in_view(start_us, end_us - 1):
            track = tracks[place]
            middle_us = min(max((start_us + end_us) // 2, track.start_us), track.end_us - 1)
            if box := track.box_at(middle_us):
                people.append(Seen(track.id, box, crops.get(place, NO_EVENTS)))
        ended = sorted(track for track in live if last_us[track] <= start_us)
        live = live.difference(ended) | {seen.track for seen in people}
        yield Step(start_us, end_us, count_frame(events, sensor), people, ended)
    if end_us is not None:
        yield Step(end_us, end_us, count_frame(NO_EVENTS, sensor), [], sorted(live))


def usable(detections: Array) -> Array:
    """A detector's `(N, 5)` boxes, without those that are less than a pixel high or wide."""
    detections = np.asarray(detections, float).reshape(-1, 5)
    kept: Array = detections[(detections[:, 2:4] - detections[:, :2] >= 1).all(axis=1)]
    return kept


def _checked(parts: Iterable[Array], sensor: Size) -> Iterator[Events]:
    def packed() -> Iterator[Events]:
        for part in filter(len, parts):
            events = as_events(part)
            require_inside(events, *sensor)
            yield events

    return in_time_order(packed(), "the stream")


def _steps(parts: Iterator[Events], fps: float) -> Iterator[tuple[int, int, int, Events]]:
    """Each step's number, start, end and events. Steps start at multiples of their length."""
    for first in parts:
        clock = steady_clock(1e6 / fps, int(first[0]["t"]))
        for frame, events in frame_events(chain([first], parts), clock):
            yield frame, int(clock.starts_us(frame)), int(clock.ends_us(frame)), events
