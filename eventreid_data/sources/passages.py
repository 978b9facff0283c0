"""Where the events of a tracklet are, if they are already made, and how to go through them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._support.arrays import Array, Events
from .._support.files import checksum
from ..errors import InputError
from ..events.array import NO_EVENTS, join_events
from ..formats.options import ReadOptions
from ..formats.readers import open_recording
from ..media.footage import ImageFiles


class Chunk(NamedTuple):
    """Some of a tracklet's events.

    Args:
        events: In time order, and inside the sensor.
        start_us: When the chunk begins.
        end_us: When it ends. That microsecond is no longer part of it.
        sensor: The sensor's height and width.
        box: The left, top, right and bottom of the person, the last two being just outside. This
            is what gets resized to the store's size. By default it is the whole sensor.
    """

    events: Events
    start_us: int
    end_us: int
    sensor: tuple[int, int]
    box: Array | None = None


class Passage:
    """The events of one tracklet. A subclass gives `files` and `chunks`, and must pickle."""

    files: tuple[Path, ...]
    rgb: ImageFiles | None = None
    """A colour picture for each chunk, if the dataset has them."""
    has_frames = True
    """Whether each chunk is one of the dataset's own frames, and not just a piece of a stream."""

    def chunks(self, fps: float | None) -> Iterable[Chunk]:
        """In time order. `fps` is for frames that carry no times."""
        raise NotImplementedError

    def size(self) -> tuple[int, int] | None:
        """The height and width of its boxes, or None if they vary."""
        return None

    def fingerprint(self) -> str:
        """A hash by which the same events are known in another store."""
        return hashlib.sha256("".join(map(checksum, self.files)).encode()).hexdigest()


@dataclass(frozen=True)
class EventPictures:
    """A picture of events for each frame. They hold no times and no true counts.

    Args:
        pictures: The pictures of events, in time order.
        rgb: The colour pictures that go with them, if there are any.
    """

    pictures: ImageFiles
    rgb: ImageFiles | None = None


class EventFile(Passage):
    """A recording in any format that we read, all of which shows one person.

    Args:
        path: The file.
        reading: How to read it, where it does not say.
    """

    has_frames = False

    def __init__(self, path: str | Path, reading: ReadOptions | None = None):
        self.files, self.reading = (Path(path),), reading or ReadOptions()

    def size(self) -> tuple[int, int]:
        stream = open_recording(self.files[0], self.reading, quiet=True)
        return stream.height, stream.width

    def chunks(self, fps: float | None) -> Iterator[Chunk]:
        stream = open_recording(self.files[0], self.reading, quiet=True)
        events = None
        for events in stream.in_time_order():
            first_us, last_us = events["t"][[0, -1]].tolist()
            yield Chunk(events, first_us, last_us + 1, (stream.height, stream.width))
        if events is None:
            raise InputError(f"{stream.path}: holds no events")


class FrameFiles(EventFile):
    """Like `EventFile`, but with a file for each frame. Each may have a clock of its own."""

    has_frames = True

    def __init__(self, paths: Iterable[Path], reading: ReadOptions | None = None):
        self.files, self.reading = tuple(paths), reading or ReadOptions()

    def chunks(self, fps: float | None) -> Iterator[Chunk]:
        frames, sensors = zip(*map(self._load, self.files), strict=True)
        for earlier, later in pairwise(filter(len, frames)):
            if later[0]["t"] < earlier[-1]["t"]:
                later["t"] += earlier[-1]["t"] + 1 - later[0]["t"]
        for events, times_us, sensor in zip(frames, spans_us(frames), sensors, strict=True):
            yield Chunk(events, *times_us, sensor)

    def _load(self, path: Path) -> tuple[Events, tuple[int, int]]:
        if path.is_file() and not path.stat().st_size:
            return NO_EVENTS, (1, 1)  # as text, a frame without events is an empty file
        stream = open_recording(path, self.reading, quiet=True)
        return join_events(list(stream.in_time_order())), (stream.height, stream.width)


def spans_us(frames: Sequence[Events]) -> Iterator[tuple[int, int]]:
    """The start and the end of frames that are known only by their events, in time order."""
    last_us = next((int(events[0]["t"]) for events in frames if len(events)), 0)
    for events in frames:
        first_us, last_us = events["t"][[0, -1]].tolist() if len(events) else (last_us, last_us)
        yield first_us, last_us + 1


def extent(events: Events) -> Array | None:
    """The smallest box around some events, or None if there are none."""
    if not len(events):
        return None
    x, y = events["x"], events["y"]
    return np.array([x.min(), y.min(), x.max() + 1, y.max() + 1], np.int64)
