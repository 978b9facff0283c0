"""A recording, with all that is known of its boxes and its people."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from .._support.arrays import require_size
from ..errors import InputError, require_range
from ..formats.options import ReadOptions
from ..formats.readers import EventStream, open_recording
from ..tracklets import Id

AUTO = "auto"
TRIGGERS = "triggers"


@dataclass(frozen=True)
class LabelledRecording:
    """One recording to crop. Whatever is left as None is worked out from the files and the events.

    Attributes:
        recording: The event file.
        boxes: Its box file or folder, or None if the boxes are yet to be detected.
        camera: The camera's name or number.
        fps: Box frames a second.
        offset_ms: When the first box frame starts on the recording's clock, or "auto" to search
            the whole recording for it. With `frame_times` it is added to those.
        frame_times: A file with the time of each box frame, or "triggers" for the rising edges
            that the recording holds.
        image_height: The height of the images that the boxes were drawn on, if not the sensor's.
        image_width: Their width.
        person_class: The number or name of the class that marks people in the box file.
        check_boxes: Whether to compare the boxes with the events. Without the check, they are taken
            as stated: one frame per 33.3 ms from the clock's zero, unless something else is given.
        video: A synchronised video to detect people in, in place of the event frames.
        homography: A file of nine numbers that maps the video's pixels to the sensor's.
        read_options: How to read the event file, where it does not say.
        people: Each track's person, by track id. The key None stands for every other track.
    """

    recording: str | Path
    boxes: str | Path | None = None
    camera: Id = 1
    fps: float | None = None
    offset_ms: float | Literal["auto"] | None = None
    frame_times: str | Path | None = None
    image_height: int | None = None
    image_width: int | None = None
    person_class: int | str | None = None
    check_boxes: bool = True
    video: str | Path | None = None
    homography: str | Path | None = None
    read_options: ReadOptions = field(default_factory=ReadOptions)
    people: dict[int | None, Id] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.fps is not None:
            require_range("fps", self.fps, 0.001, 100_000)
        if isinstance(self.offset_ms, str) and self.offset_ms != AUTO:
            raise InputError(f"`offset_ms` must be a number or auto, not {self.offset_ms!r}")
        if self.offset_ms is not None and not isinstance(self.offset_ms, str):
            require_range("offset_ms", self.offset_ms, -(10**15), 10**15)
        if self.offset_ms == AUTO and not self.check_boxes:
            raise InputError("`offset_ms=auto` needs the check that `check_boxes=False` turns off")
        if self.fps is not None and self.frame_times is not None:
            raise InputError("give either `fps` or `frame_times`, not both")
        if (self.image_height is None) != (self.image_width is None):
            raise InputError("give both `image_height` and `image_width`, or neither")
        if self.image_height is not None and self.image_width is not None:
            require_size(self.image_height, self.image_width, "the boxes' image")
        if self.homography and not self.video:
            raise InputError("`homography` maps a `video` onto the sensor; give both")

    @property
    def offset_us(self) -> int | None:
        """The offset, if it is given as a number."""
        if self.offset_ms is None or isinstance(self.offset_ms, str):
            return None
        return round(self.offset_ms * 1000)

    def open(self) -> EventStream:
        """The recording's events."""
        return open_recording(self.recording, self.read_options)
