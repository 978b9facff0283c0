"""Putting a file's boxes on a recording's clock, and noticing when they do not belong there."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..events.windows import RECORDING_WINDOW_US
from .files import BoxFile, read_boxes
from .frames import first_time_us, time_span_us
from .manifest import LabelledRecording
from .tracks import Clock, Track, make_tracks

_SLACK_US = 1_000_000
"""How far boxes may reach past a recording's ends before we suspect their clock."""


@dataclass(frozen=True)
class TimedBoxes:
    """A recording's tracks, and the checks that they are on its clock."""

    labelled: LabelledRecording
    file: BoxFile
    clock: Clock
    tracks: list[Track]
    trimmed: bool

    def record(self) -> dict[str, Any]:
        given = {name: vars(self.labelled)[name] for name in ("sensor_height", "sensor_width")}
        timing = {"fps": 1e6 / self.clock.period_us, "offset_ms": self.clock.offset_us / 1000}
        return given | timing | {"time_unit": self.labelled.time_unit}

    def require_start(self, first_us: int) -> None:
        start_us, end_us = self._span_us()
        told = self.labelled.offset_ms is not None or self.file.offset_us is not None
        if end_us <= first_us or (start_us < first_us - _SLACK_US and not (told or self.trimmed)):
            raise self._missed(
                f"which begins at {first_us / 1e6:.3f} s; if the boxes count from its beginning "
                f"pass --offset-ms {first_us / 1000:.3f}, and if from its clock's zero, "
                "--offset-ms 0"
            )

    def require_end(self, first_us: int, last_us: int) -> None:
        start_us, end_us = self._span_us()
        ends = f"which ends at {last_us / 1e6:.3f} s"
        if start_us > last_us or end_us > last_us + _SLACK_US + self.clock.period_us:
            raise self._missed(f"{ends}; check --fps and --offset-ms, or pass --trim")
        guessed = not (self.labelled.fps or self.file.fps)
        if guessed and last_us - end_us > max(_SLACK_US, (last_us - first_us) / 10):
            raise self._missed(f"{ends}, if their frames last 33.3 ms; give their rate as --fps")

    def _span_us(self) -> tuple[int, int]:
        frames = [box.frame for box in self.file.boxes]
        start_us, end_us = self.clock.times_us(np.array([min(frames), max(frames) + 1])).tolist()
        return start_us, end_us

    def _missed(self, cause: str) -> InputError:
        start_us, end_us = self._span_us()
        return InputError(
            f"{self.file.path}: its boxes run from {start_us / 1e6:.3f} to {end_us / 1e6:.3f} s "
            f"and miss the time span of {self.labelled.recording}, {cause}"
        )


def time_boxes(
    labelled: LabelledRecording,
    pad: float = 0,
    max_gap_ms: float = 1000,
    min_ms: float = 0,
    trim: bool = False,
) -> TimedBoxes:
    stream = labelled.open()
    file = read_boxes(Path(labelled.boxes), stream.height, stream.width)
    fps, offset_ms = labelled.fps or file.fps, labelled.offset_ms
    offset_us = (file.offset_us or 0) if offset_ms is None else round(offset_ms * 1000)
    clock = Clock(1e6 / fps if fps else RECORDING_WINDOW_US, offset_us)
    if trim:
        first, last = ((t_us - offset_us) // clock.period_us for t_us in time_span_us(stream))
        within = [box for box in file.boxes if first <= box.frame <= last]
        file = replace(file, boxes=within or file.boxes)
    if not any(
        box.left < stream.width and box.top < stream.height and box.right > 0 and box.bottom > 0
        for box in file.boxes
    ):
        raise InputError(f"{file.path}: every box lies outside the sensor of {stream.path}")
    tracks = make_tracks(file, clock, pad, max_gap_ms * 1000, min_ms * 1000)
    if unknown := labelled.people.keys() - {None, *(box.track or 1 for box in file.boxes), 0}:
        raise InputError(f"{file.path}: has no track {min(map(str, unknown))}, which has a person")
    timed = TimedBoxes(labelled, file, clock, tracks, trim)
    timed.require_start(first_time_us(stream))
    return timed
