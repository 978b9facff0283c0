"""A recording to a MOT file of tracked people, with a video to check it by."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .._support.arrays import Image
from .._support.files import checksum, folder_record, new_folder
from .._support.progress import progress_bar
from ..boxes.appearance import Embed, Looks
from ..boxes.box import Box, BoxFile, by_frame
from ..boxes.drawing import draw_boxes, write_on
from ..boxes.files.mot import mot_text
from ..boxes.files.sequence_info import SEQUENCE_INFO, sequence_info_text
from ..boxes.following import usable
from ..boxes.frame_times import frame_times_us
from ..boxes.frames import first_time_us, sensor_frames, steady_clock
from ..boxes.joining import whole_tracks
from ..boxes.labelled import AUTO, LabelledRecording
from ..boxes.placement import place_boxes
from ..boxes.tracker import DEFAULT_CONFIDENCE, Tracker
from ..boxes.tracks import Clock
from ..errors import InputError, require_range
from ..events.render import render
from ..events.windows import RECORDING_WINDOW_US
from ..formats.readers import EventStream
from ..media.video import declared_rate, read_video, write_video

BOXES = "boxes.txt"
OVERLAY = "overlay.mp4"
_RECORD = "detection.json"
_WHITE = 255

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DetectSettings:
    """How people are found.

    Attributes:
        weights: A YOLO model's file.
        confidence: The least that a detection needs to start a track.
        device: "auto", "cpu" or "cuda".
        embed: Turns a person's events into a vector, as `Embedder.events` does. With it, tracks are
            also joined and split by how people look.
        embed_name: Tells this `embed` from others. Boxes that were found with another name are
            not reused.
    """

    weights: str | Path
    confidence: float = DEFAULT_CONFIDENCE
    device: str = "auto"
    embed: Embed | None = None
    embed_name: str | None = None

    def __post_init__(self) -> None:
        require_range("confidence", self.confidence, 0, 1)


def detect(
    labelled: LabelledRecording,
    folder: Path,
    settings: DetectSettings,
    overwrite: bool = False,
    progress: bool = False,
) -> LabelledRecording:
    """Find and track the people in a recording, and return it with its new boxes.

    Boxes that were found earlier from the same input stay, with any corrections.

    Args:
        labelled: The recording. Its `fps` or `frame_times` cut the event frames that are searched,
            unless it has a `video`.
        folder: Gets `boxes.txt`, and `overlay.mp4` to check them by.
        settings: How people are found.
        overwrite: Replace boxes that were found from other input. If they have been corrected,
            they move to a sub-folder.
        progress: Show a progress bar.
    """
    if labelled.offset_ms == AUTO and not labelled.video:
        raise InputError("`offset_ms=auto` places the boxes of a file or a `video`; leave it out")
    stream, record = labelled.open(), _record(labelled, settings)
    if not (_same_input(folder_record(folder, _RECORD), record) and (folder / BOXES).exists()):
        ours = (BOXES, SEQUENCE_INFO, OVERLAY)
        with new_folder(folder, _RECORD, record, overwrite, unlisted=ours) as partial:
            _write_detections(labelled, stream, settings, folder, partial, progress)
    _log.info(f"The boxes are in {folder / BOXES}. Check them in {OVERLAY} beside it.")
    # The folder now says when its frames happen. Boxes from event frames lie on those events.
    offset_ms = labelled.offset_ms if labelled.frame_times else None
    checked = labelled.check_boxes and bool(labelled.video)
    changes: dict[str, Any] = {"fps": None, "offset_ms": offset_ms, "person_class": None}
    return replace(labelled, boxes=folder / BOXES, check_boxes=checked, **changes)


def _record(labelled: LabelledRecording, settings: DetectSettings) -> dict[str, str]:
    """All that the boxes depend on, with files by their contents."""
    names = ("recording", "fps", "offset_ms", "frame_times", "video", "homography", "person_class")
    given = {name: getattr(labelled, name) for name in names} | labelled.read_options.record()
    given |= {"weights": settings.weights, "confidence": settings.confidence}
    given |= {"embed": settings.embed and (settings.embed_name or "unnamed")}
    return {
        name: checksum(Path(value))
        if isinstance(value, str | Path) and Path(value).is_file()
        else str(value)
        for name, value in given.items()
    }


def _same_input(earlier: dict[str, Any], now: dict[str, str]) -> bool:
    return all(earlier.get(name, "None") == now.get(name, "None") for name in earlier | now)


def _write_detections(
    labelled: LabelledRecording,
    stream: EventStream,
    settings: DetectSettings,
    folder: Path,
    partial: Path,
    progress: bool,
) -> None:
    clock, sensor = _clock(labelled, stream), (stream.height, stream.width)
    fps = 1e6 / clock.period_us
    pieces = _tracked_boxes(labelled, stream, clock, settings, progress)
    offset_us: int | None = clock.offset_us
    if pieces and labelled.video and labelled.offset_us is None:
        offset_us = None
        with suppress(InputError):  # the crop will say why, and the boxes are then not lost
            file = BoxFile(folder / BOXES, pieces, fps=fps, image_size=sensor)
            clock = place_boxes(replace(labelled, fps=None), trim=True, file=file).clock
            offset_us = clock.offset_us
    looks = None
    if pieces and settings.embed and offset_us is not None:
        _log.info(f"Comparing the looks of the people in {stream.path}.")
        looks = Looks(pieces, clock, stream.in_time_order(), sensor, settings.embed)
    boxes = whole_tracks(pieces, fps, sensor, looks)
    if not boxes:
        raise InputError(
            f"{labelled.video or stream.path}: {settings.weights} tracks nobody in it; lower "
            "`confidence`, or fine-tune the detector on event frames"
        )
    (partial / BOXES).write_text(mot_text(boxes))
    (partial / SEQUENCE_INFO).write_text(sequence_info_text(fps, offset_us))
    write_video(partial / OVERLAY, _overlaid(stream, clock, boxes), fps)


def _clock(labelled: LabelledRecording, stream: EventStream) -> Clock:
    if labelled.frame_times:
        clock = Clock.listed(frame_times_us(labelled.frame_times, stream), RECORDING_WINDOW_US)
    else:
        fps = declared_rate(Path(labelled.video)) if labelled.video else labelled.fps
        clock = steady_clock(1e6 / fps if fps else RECORDING_WINDOW_US, first_time_us(stream))
    return clock if labelled.offset_us is None else replace(clock, offset_us=labelled.offset_us)


def _tracked_boxes(
    labelled: LabelledRecording,
    stream: EventStream,
    clock: Clock,
    settings: DetectSettings,
    progress: bool,
) -> list[Box]:
    from ..boxes.detection import Detector, read_homography, warp_box  # this loads torch

    homography = read_homography(Path(labelled.homography)) if labelled.homography else None
    detector = Detector(
        settings.weights, settings.confidence, settings.device, labelled.person_class
    )
    tracker = Tracker(1e6 / clock.period_us, settings.confidence)
    if labelled.video:
        images = _video_images(Path(labelled.video), clock, stream if homography is None else None)
    else:
        images = _event_images(stream, clock)
    boxes = []
    with progress_bar("Frames searched", None, shown=progress) as advance:
        for frame, image in images:
            if clock.times_us is not None and frame >= len(clock.times_us):
                break
            if image.min() < _WHITE:  # a frame without events shows nobody
                boxes += tracker.update(frame, usable(detector(image)))
            advance(1)
    warped = boxes if homography is None else [warp_box(box, homography) for box in boxes]
    return [box for box in warped if box.width >= 1 and box.height >= 1]


def _event_images(stream: EventStream, clock: Clock) -> Iterator[tuple[int, Image]]:
    sensor = (stream.height, stream.width)
    for frame, counts in sensor_frames(stream.in_time_order(), sensor, clock, stream.path):
        yield frame, render(counts)


def _video_images(
    video: Path, clock: Clock, alike: EventStream | None
) -> Iterator[tuple[int, Image]]:
    last = -1
    for index, (t_us, picture) in enumerate(read_video(video)):
        if alike and picture.size() != (alike.height, alike.width):
            raise InputError(f"{video}: differs in size from the sensor; pass `homography`")
        frame = round(t_us / clock.period_us) if clock.times_us is None else index
        if frame > last:
            last = frame
            yield frame, picture.rgb()


def _overlaid(stream: EventStream, clock: Clock, boxes: list[Box]) -> Iterator[Image]:
    """Always on event frames, which shows whether a video's boxes have landed on the people."""
    frames = by_frame(boxes)
    for frame, image in _event_images(stream, clock):
        write_on(image, f"frame {frame + 1}", 4, 16)
        yield draw_boxes(image, ((box, str(box.track)) for box in frames.get(frame, [])))
