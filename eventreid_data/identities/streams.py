"""The streams that `identify` takes, and how the people in them are found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._support.arrays import Array
from ..boxes.following import Detect, Step, follow_boxes, follow_detections
from ..boxes.labelled import LabelledRecording
from ..boxes.placement import place_boxes
from ..errors import InputError

STEPS_A_SECOND = 10

Spans = dict[int, tuple[int, int]]
"""When each track starts and ends, which may be in the middle of a step."""


@dataclass(frozen=True)
class Stream:
    """A recording or an iterable, and how to find its people. `identify` explains the fields."""

    source: str | Path | Iterable[Array]
    detect: str | Path | Detect | None
    confidence: float
    sensor: tuple[int, int] | None
    trim: bool
    device: str
    recording: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        is_file = isinstance(self.source, str | Path)
        if isinstance(self.source, str | Path) and not Path(self.source).exists():
            raise InputError(f"{self.source}: no such store or recording")
        if not is_file and not (self.detect and self.sensor):
            raise InputError("a stream of event arrays needs both `detect` and `sensor`")
        if bool(self.detect) == bool(self.recording.get("boxes")):
            raise InputError(f"{self.source}: is a recording, and needs either `boxes` or `detect`")
        allowed = ("fps", "reading", "person_class") if is_file else ("fps", "person_class")
        for name, value in self.recording.items():
            if self.detect and name not in allowed and value is not None:
                raise InputError(f"`{name}` has no use with `detect`")

    @property
    def name(self) -> str:
        return Path(self.source).stem if isinstance(self.source, str | Path) else "live"

    @property
    def steps_a_second(self) -> float:
        return (self.recording.get("fps") if self.detect else None) or STEPS_A_SECOND

    def open(self, size: tuple[int, int]) -> tuple[Iterator[Step], Spans]:
        """The steps, with people cropped to `size`, and the tracks' times if a file gives them."""
        if not isinstance(self.source, str | Path):
            parts, sensor = self.source, self.sensor or (0, 0)
        elif self.detect:
            parts = events = LabelledRecording(self.source, **self.recording).open()
            sensor = (events.height, events.width)
        else:
            placed = place_boxes(LabelledRecording(self.source, **self.recording), self.trim)
            spans: Spans = {}
            for piece in placed.tracks():  # a track's pieces come in order
                start_us, _ = spans.get(piece.id, (piece.start_us, None))
                spans[piece.id] = (start_us, piece.end_us)
            return follow_boxes(placed, size, self.steps_a_second), spans
        return follow_detections(parts, sensor, self._detector(), size, self.steps_a_second), {}

    def _detector(self) -> Detect:
        if callable(self.detect):
            return self.detect
        from ..boxes.detection import Detector

        person_class = self.recording.get("person_class")
        return Detector(str(self.detect), self.confidence, self.device, person_class)
