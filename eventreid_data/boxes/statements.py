"""Gathering what the user and a box file say of the boxes, before the events are asked."""

import logging
from dataclasses import replace

from .._support.arrays import Array
from .._support.words import counted
from ..errors import InputError
from ..events.windows import RECORDING_WINDOW_US
from ..formats.readers import EventStream
from .box import BoxFile
from .evidence import Reading
from .files import read_boxes
from .frame_times import frame_times_us
from .labelled import AUTO, LabelledRecording
from .readings import Statement
from .tracker import link
from .tracks import Clock

_log = logging.getLogger(__name__)


def read_stated(
    labelled: LabelledRecording, stream: EventStream, file: BoxFile | None = None
) -> tuple[BoxFile, Clock, Statement]:
    """The boxes, each with a track id, and their clock as stated. The user's word comes first."""
    sensor = (stream.height, stream.width)
    if file is None:
        if labelled.boxes is None:
            raise InputError(f"{labelled.recording}: has no boxes; give `boxes` or `detect`")
        file = read_boxes(labelled.boxes, *sensor, labelled.person_class)

    fps, times_us = labelled.fps or file.fps, _own_times_us(labelled, file, stream)
    # The offset in a seqinfo.ini belongs to its rate, and not to times from elsewhere.
    file_offset_us = file.offset_us if times_us is None else None
    offset_us = file_offset_us if labelled.offset_ms is None else labelled.offset_us
    if times_us is None:
        clock = Clock(1e6 / fps if fps else RECORDING_WINDOW_US, offset_us or 0)
    else:
        clock = replace(Clock.listed(times_us, RECORDING_WINDOW_US), offset_us=offset_us or 0)
    if max(abs(box.frame) for box in file.boxes) * clock.period_us > 2**61:
        raise InputError(f"{file.path}: has a frame that lies beyond any clock")

    image_size = file.image_size
    if labelled.image_height and labelled.image_width and not file.is_relative:
        image_size = (labelled.image_height, labelled.image_width)
    renumberable = file.first_number_is == "guessed" or (
        file.first_number_is == "specified" and offset_us is None
    )
    statement = Statement(
        Reading(clock.period_us, clock.offset_us, image_size or sensor),
        rate=bool(fps) or times_us is not None,
        offset=offset_us is not None,
        size=image_size is not None,
        renumbering=(1 if file.first_number else -1) if renumberable else 0,
        first_time_us=None if times_us is None else int(times_us[0]),
        any_offset=labelled.offset_ms == AUTO,
    )
    return _with_tracks(file, clock), clock, statement


def _own_times_us(labelled: LabelledRecording, file: BoxFile, stream: EventStream) -> Array | None:
    if file.times_us is not None:
        if labelled.frame_times is not None:
            raise InputError(f"{file.path}: has its own times; leave out `frame_times`")
        if labelled.fps:
            _log.info(f"{file.path}: has its own times, so `fps` is not used.")
        return file.times_us
    if labelled.frame_times is None:
        return None
    times_us = frame_times_us(labelled.frame_times, stream)
    if (last := max(box.frame for box in file.boxes)) >= len(times_us):
        raise InputError(
            f"{file.path}: has boxes in frame {last + file.first_number:,}, but only "
            f"{counted(len(times_us), 'frame')} can be timed by {labelled.frame_times}"
        )
    return times_us


def _with_tracks(file: BoxFile, clock: Clock) -> BoxFile:
    tracked = [box for box in file.boxes if box.track is not None]
    if len(tracked) == len(file.boxes):
        return file
    if tracked:
        untracked = counted(len(file.boxes) - len(tracked), "box")
        _log.warning(f"{file.path}: left out {untracked} without a track id; the others have one.")
        return replace(file, boxes=tracked)
    boxes = link(file.boxes, 1e6 / clock.period_us)
    tracks = counted(len({box.track for box in boxes}), "track")
    _log.info(f"{file.path}: has no track ids, so its boxes were linked into {tracks}.")
    return replace(file, boxes=boxes)
