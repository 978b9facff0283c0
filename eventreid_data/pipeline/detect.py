"""A recording to a MOT file of tracked people, with a video to check it by."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from .._support.arrays import Image
from .._support.files import checksum, folder_record, new_folder
from .._support.progress import progress_bar
from ..boxes.files import SEQUENCE_INFO, Box, mot_text, sequence_info_text
from ..boxes.frames import first_time_us, sensor_frames
from ..boxes.tracks import Clock
from ..errors import InputError, require_range
from ..events.render import render
from ..events.windows import RECORDING_WINDOW_US
from ..formats.readers import EventStream
from ..media.video import declared_rate, read_video, write_video

BOXES = "boxes.txt"
OVERLAY = "overlay.mp4"
_RECORD = "detection.json"
_GREEN = (0, 140, 0)


@dataclass(frozen=True)
class DetectSettings:
    weights: str
    confidence: float = 0.25
    fps: float | None = None
    """Event frames a second; by default one per 33.3 ms. A video keeps its own rate."""
    offset_ms: float | None = None
    """When the first frame starts on the recording's clock; by default with its first event."""
    video: Path | None = None
    """Detect in this synchronised video, and not in event frames."""
    homography: Path | None = None
    """A file of nine numbers that maps the video's pixels to the sensor's."""

    def __post_init__(self) -> None:
        require_range("confidence", self.confidence, 0, 1)
        if self.homography and not self.video:
            raise InputError("--homography maps a --video onto the sensor; give both")


def detect(
    stream: EventStream,
    folder: Path,
    settings: DetectSettings,
    device: str = "auto",
    overwrite: bool = False,
    progress: bool = False,
) -> Path:
    """Return the MOT file. One made earlier from the same input stays, with any corrections."""
    given = vars(settings) | {"recording": stream.path}
    record = {
        name: checksum(Path(value)) if Path(str(value)).is_file() else str(value)
        for name, value in given.items()
    }
    if folder_record(folder, _RECORD) == record:
        return folder / BOXES

    fps = declared_rate(settings.video) if settings.video else settings.fps
    period_us = 1e6 / fps if fps else RECORDING_WINDOW_US
    start_us = first_time_us(stream)
    start_us = round(start_us // period_us * period_us)
    offset_us = start_us if settings.offset_ms is None else round(settings.offset_ms * 1000)
    clock = Clock(period_us, offset_us)
    with new_folder(folder, _RECORD, record, overwrite) as partial:
        boxes = _tracked_boxes(stream, clock, settings, device, progress)
        if not boxes:
            raise InputError(
                f"{settings.video or stream.path}: {settings.weights} tracks nobody in it; lower "
                "--confidence, or fine-tune the detector on event frames"
            )
        (partial / BOXES).write_text(mot_text(boxes))
        (partial / SEQUENCE_INFO).write_text(sequence_info_text(1e6 / period_us, offset_us))
        write_video(partial / OVERLAY, _overlaid(stream, clock, boxes), 1e6 / period_us)
    return folder / BOXES


def _tracked_boxes(
    stream: EventStream, clock: Clock, settings: DetectSettings, device: str, progress: bool
) -> list[Box]:
    from ..boxes.detection import Detector, read_homography, warp_box  # this loads torch

    homography = read_homography(settings.homography) if settings.homography else None
    detector = Detector(settings.weights, settings.confidence, device)
    images = (
        _video_images(settings.video, clock, None if settings.homography else stream)
        if settings.video
        else ((frame, render(counts)) for frame, counts in sensor_frames(stream, clock))
    )
    boxes = []
    with progress_bar("Frames searched", None, shown=progress) as advance:
        for frame, image in images:
            boxes += detector.follow(frame, image)
            advance(1)
    warped = boxes if homography is None else [warp_box(box, homography) for box in boxes]
    return [box for box in warped if box.right - box.left >= 1 and box.bottom - box.top >= 1]


def _video_images(
    video: Path, clock: Clock, alike: EventStream | None
) -> Iterator[tuple[int, Image]]:
    last = -1
    for t_us, picture in read_video(video):
        if alike and picture.size() != (alike.height, alike.width):
            raise InputError(f"{video}: differs in size from the sensor; pass --homography")
        if (frame := round(t_us / clock.period_us)) > last:
            last = frame
            yield frame, picture.rgb()


def _overlaid(stream: EventStream, clock: Clock, boxes: list[Box]) -> Iterator[Image]:
    """Always on event frames, which shows whether a video's boxes have landed on the people."""
    by_frame = defaultdict(list)
    for box in boxes:
        by_frame[box.frame].append(box)
    font = cv2.FONT_HERSHEY_SIMPLEX
    for frame, counts in sensor_frames(stream, clock):
        image = render(counts)
        cv2.putText(image, f"frame {frame + 1}", (4, 16), font, 0.5, _GREEN)
        for box in by_frame[frame]:
            left, top, right, bottom = np.clip(box[2:6], -1e4, 1e4).astype(int).tolist()
            cv2.rectangle(image, (left, top), (right, bottom), _GREEN)
            cv2.putText(image, str(box.track), (left, top - 3), font, 0.5, _GREEN)
        yield image
