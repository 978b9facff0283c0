"""Putting a file's boxes on a recording's clock and sensor, checked against its events."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from .._support.arrays import Events
from .._support.words import counted
from ..errors import InputError
from ..formats.readers import EventStream
from .alignment import Judge, Verdict
from .box import Box, BoxFile, Size, counted_from
from .evidence import Evidence, Reading
from .labelled import AUTO, LabelledRecording
from .spans import overlap_fault
from .statements import read_stated
from .survey import Survey
from .tracks import Clock, Track, make_tracks

_FIRST_LOOK_EVENTS = 3_000_000

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlacedBoxes:
    """A recording's boxes in its sensor's pixels, with the clock that times them.

    Attributes:
        labelled: The recording, as it was given.
        file: The boxes, each with a track id.
        clock: When their frames happen.
        reading: The reading of the file that led to these.
        trimmed_tracks: The tracks that were dropped as lying wholly outside the recording.
        pending: Set if only the recording's beginning has been compared with the boxes, since
            reading it twice would be slow. `events` then compares the rest as it passes.
    """

    labelled: LabelledRecording
    file: BoxFile
    clock: Clock
    reading: Reading
    trimmed_tracks: set[int | None]
    pending: Judge | None = None

    def tracks(self, pad: float = 0, max_gap_ms: float = 1000, min_ms: float = 0) -> list[Track]:
        """The boxes as unbroken tracks. The arguments are those of `CropSettings`."""
        return make_tracks(self.file, self.clock, pad, max_gap_ms * 1000, min_ms * 1000)

    def events(self, stream: EventStream) -> Iterator[Events]:
        """The recording's parts in time order. Raises at the end if the boxes did not fit it."""
        survey = Survey()
        for events in stream.in_time_order():
            if self.pending:
                survey.add(events)
            yield events
        if self.pending:
            survey.complete = True
            judge = replace(self.pending, survey=survey)
            verdict = judge.verdict() if self.labelled.check_boxes else Verdict(self.reading, False)
            if judge.differ(verdict.reading, self.reading):
                arguments = judge.statement.arguments(verdict.reading)
                raise InputError(f"{judge.subject} fit it best, as a whole, with {arguments}")
            _check_span(judge, verdict)

    def record(self) -> dict[str, Any]:
        """What a store notes of how the recording was read, and its boxes timed."""
        fps, offset_ms = round(1e6 / self.clock.period_us, 12), self.clock.offset_us / 1000
        return self.labelled.read_options.record() | {"fps": fps, "offset_ms": offset_ms}


def place_boxes(
    labelled: LabelledRecording, trim: bool = False, file: BoxFile | None = None
) -> PlacedBoxes:
    """Read a recording's boxes, and find how they lie on it.

    What `labelled` and the box file leave open is settled by the events, and logged.

    Args:
        labelled: The recording and its boxes.
        trim: Drop the boxes that lie outside the recording's time span.
        file: The boxes, if they are at hand already.

    Raises:
        InputError: If what is given is clearly wrong, or the events cannot settle what is not.
    """
    stream = labelled.open()
    sensor = (stream.height, stream.width)
    file, clock, statement = read_stated(labelled, stream, file)
    subject = f"{stream.path}: the boxes of {file.path}"
    judge = Judge(statement, Evidence(file.boxes, clock, sensor), Survey(), sensor, subject)
    verdict = _survey(judge, stream, labelled.check_boxes, whole=trim or labelled.offset_ms == AUTO)

    reading, survey = verdict.reading, judge.survey
    _say_what_was_found(judge, reading, file)
    clock = replace(clock, period_us=reading.period_us, offset_us=reading.offset_us)
    file = _on_sensor(file, reading, sensor, subject)
    within = _within(file, clock, survey) if trim else []
    if survey.complete and not within:
        _check_span(judge, verdict)
    kept = replace(file, boxes=within or file.boxes)
    trimmed = {box.track for box in file.boxes} - {box.track for box in kept.boxes}
    pending = None if survey.complete else replace(judge, survey=Survey())
    return PlacedBoxes(labelled, kept, clock, reading, trimmed, pending)


def _within(file: BoxFile, clock: Clock, survey: Survey) -> list[Box]:
    first, last = clock.frame_at(survey.first_us), clock.frame_at(survey.last_us)
    within = [box for box in file.boxes if first <= box.frame <= last]
    if 0 < len(within) < len(file.boxes):
        dropped = counted(len(file.boxes) - len(within), "box")
        _log.info(f"{file.path}: dropped {dropped} outside the recording's time span.")
    return within


def _survey(judge: Judge, stream: EventStream, check: bool, whole: bool) -> Verdict:
    """Read as much of the recording as it takes to reach a verdict."""
    survey, stated = judge.survey, Verdict(judge.statement.reading, confirmed=False)
    next_look = _FIRST_LOOK_EVENTS
    try:
        for events in stream.in_time_order():
            survey.add(events)
            if not whole and survey.event_count >= next_look:
                next_look = 3 * survey.event_count
                if verdict := _early_verdict(judge) if check else stated:
                    return verdict
    except InputError:
        if whole or not survey.event_count:
            raise
        return stated  # the fault comes up again in the work itself, which may be told to skip it
    if not survey.event_count:
        raise InputError(f"{stream.path}: holds no events")
    survey.complete = True
    return judge.verdict() if check else stated


def _early_verdict(judge: Judge) -> Verdict | None:
    try:
        verdict = judge.verdict()
    except InputError:
        return None  # the whole recording will name what fits more exactly
    return verdict if judge.is_final(verdict) else None


def _check_span(judge: Judge, verdict: Verdict) -> None:
    reading, survey = verdict.reading, judge.survey
    if fault := overlap_fault(judge.statement, reading, judge.evidence, survey, verdict.confirmed):
        raise InputError(f"{judge.subject} {fault}")
    start_us, end_us = judge.evidence.span_us(reading)
    outside_us = max(0, survey.first_us - start_us) + max(0, end_us - survey.last_us)
    if outside_us > 3 * reading.period_us:
        _log.warning(
            f"{judge.subject} reach {outside_us / 1e6:.2f} s beyond its first and last events, and "
            "give empty frames there. To drop them, pass `trim=True`."
        )


def _say_what_was_found(judge: Judge, reading: Reading, file: BoxFile) -> None:
    plain = reading._replace(renumbered=0)
    if plain != judge.statement.reading or judge.statement.any_offset:
        _log.info(f"{judge.subject} fit its events with {judge.statement.arguments(plain)}.")
    if reading.renumbered:
        first_number = file.first_number - reading.renumbered
        _log.info(f"{judge.subject} fit its events if their frames count from {first_number}.")


def _on_sensor(file: BoxFile, reading: Reading, sensor: Size, subject: str) -> BoxFile:
    (height, width), (image_height, image_width) = sensor, reading.image_size
    boxes = counted_from(-reading.renumbered, file.boxes) if reading.renumbered else file.boxes
    if reading.image_size != sensor:
        boxes = [box.scaled(width / image_width, height / image_height) for box in boxes]
    outside = sum(
        box.left >= width or box.top >= height or box.right <= 0 or box.bottom <= 0 for box in boxes
    )
    if outside > len(boxes) / 2:
        raise InputError(
            f"{subject} lie outside the sensor, which is {height} high and {width} wide; if they "
            "were drawn on larger images, give `image_height` and `image_width`"
        )
    if outside:
        _log.warning(f"{subject}: {outside:,} of {len(boxes):,} lie wholly outside the sensor.")
    first_number = file.first_number - reading.renumbered
    return replace(file, boxes=boxes, image_size=sensor, first_number=first_number)
