"""One box around one person, and what a file of them holds."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .._support.arrays import Array
from ..errors import InputError

Size = tuple[int, int]
"""A height and a width in pixels."""

_MAX_COORDINATE = 10**6
_MAX_FRAME = 10**13  # room for clocks that count from 1970


class Corners(NamedTuple):
    """An upright rectangle, which ends just before `right` and `bottom`."""

    left: float
    top: float
    right: float
    bottom: float


class Box(NamedTuple):
    """Where a person is in one frame. Frames and pixels count from 0."""

    frame: int
    track: int | None
    left: float
    top: float
    right: float
    bottom: float
    confidence: float = 1.0

    @property
    def corners(self) -> Corners:
        return Corners(self.left, self.top, self.right, self.bottom)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def scaled(self, across: float, down: float) -> "Box":
        """The same box on an image that is so many times as wide and as high."""
        # Halving puts many corners in the middle of a pixel. The box then starts with that pixel.
        left, top = self.left * across - 1e-6, self.top * down - 1e-6
        right, bottom = left + self.width * across, top + self.height * down
        return Box(self.frame, self.track, left, top, right, bottom, self.confidence)


@dataclass(frozen=True, eq=False)
class BoxFile:
    """The people's boxes in a file or folder, and what it says of itself.

    Attributes:
        path: Where they were read.
        boxes: In the pixels of the image that they were drawn on.
        fps: Box frames a second, if the file gives them.
        offset_us: When frame 0 starts on the recording's clock, if the file gives it.
        image_size: The size of that image, if the file gives it.
        is_relative: Whether it gives fractions of the image, so that the image's size is moot.
        times_us: When each frame starts, if the boxes carry their own times.
        first_number: The number that the file is taken to give frame 0.
        first_number_is: How we know it. A file with a frame numbered 0 makes it "certain". MOT's
            1 is "specified", though some tools differ. For YOLO it is "guessed".
    """

    path: Path
    boxes: list[Box]
    fps: float | None = None
    offset_us: int | None = None
    image_size: Size | None = None
    is_relative: bool = False
    times_us: Array | None = None
    first_number: int = 0
    first_number_is: str = "certain"


def checked_box(
    place: str, frame: float, track: float | None, corners: Corners, confidence: float = 1.0
) -> Box:
    """A box from a file's numbers. `place` names the line; a negative `track` means none."""
    if not all(abs(value) < _MAX_COORDINATE for value in corners):
        raise InputError(f"{place}: the box lies far outside any sensor")
    if corners.right <= corners.left or corners.bottom <= corners.top:
        raise InputError(f"{place}: the box has no area")
    if not all(abs(value) < _MAX_FRAME and value % 1 == 0 for value in (frame, track or 0)):
        raise InputError(f"{place}: frames and track ids must be whole numbers")
    track_id = None if track is None or track < 0 else int(track)
    return Box(int(frame), track_id, *corners, confidence)


def counted_from(first_number: int, boxes: Iterable[Box]) -> list[Box]:
    """Boxes that bear a file's own frame numbers, with frame `first_number` as frame 0."""
    return [Box(box.frame - first_number, *box[1:]) for box in boxes]


def by_frame(boxes: Iterable[Box]) -> dict[int, list[Box]]:
    """The boxes of each frame that has any, in the order of the frames."""
    frames = defaultdict(list)
    for box in boxes:
        frames[box.frame].append(box)
    return dict(sorted(frames.items()))


def by_track(boxes: Iterable[Box]) -> dict[int, list[Box]]:
    """The boxes of each track, in the order of their frames. Boxes without a track are left out."""
    tracks = defaultdict(list)
    for box in boxes:
        if box.track is not None:
            tracks[box.track].append(box)
    return {track: sorted(tracks[track]) for track in sorted(tracks)}
