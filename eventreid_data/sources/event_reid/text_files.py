"""Event-ReID's text files, whose unit of time is stated nowhere."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from ..._support.arrays import Events
from ...errors import InputError
from ...events.array import join_events, require_inside
from ...events.windows import RECORDING_WINDOW_US
from ...formats.event_text import text_table
from ...formats.options import ASK_FOR_UNIT, ReadOptions
from ...formats.readers import in_time_order
from ..passages import Chunk, Passage, extent, spans_us

Size = tuple[int, int]

SENSOR = (480, 640)
_SPANS_TO_SAMPLE = 9
_FRAMES_A_SPAN = (0.4, 2.5)  # a chunk's events may stop early, and labels may leave frames out


@dataclass(frozen=True)
class TextPassage(Passage):
    """`unit_us` is the microseconds per unit of its times. `find_unit_us` works it out."""

    files: tuple[Path, ...]
    unit_us: float = 1.0

    def frame_spans(self) -> Iterator[float]:
        """Spans of time, in the files' unit, that should each come to about 33.3 ms."""
        raise NotImplementedError


class ChunkFiles(TextPassage):
    """A file for each frame, as the authors' script cuts them. Each is cropped to its events."""

    def frame_spans(self) -> Iterator[float]:
        return filter(None, map(span_of, self.files))

    def chunks(self, fps: float | None) -> Iterator[Chunk]:
        frames, sensors = zip(*(load(path, self.unit_us) for path in self.files), strict=True)
        latest_us = -math.inf
        for number, (start_us, end_us) in enumerate(spans_us(frames)):
            if start_us < latest_us:
                path = self.files[number]
                raise InputError(f"{path}: begins before the chunk ahead of it has ended")
            latest_us = end_us - 1
            yield Chunk(frames[number], start_us, end_us, sensors[number], extent(frames[number]))


def load(path: Path, unit_us: float, sensor: Size = SENSOR) -> tuple[Events, Size]:
    """All events of a file in time order, and its sensor's size: `sensor`, unless it gives one."""
    table = text_table(path, ReadOptions())
    events = join_events(list(in_time_order(filter(len, table.parts(unit_us)), path)))
    require_inside(events, *(table.size or sensor), path)
    return events, table.size or sensor


def span_of(path: Path) -> float:
    """From a file's first event to its last, in its own unit."""
    times = text_table(path, ReadOptions()).times()
    return float(np.ptp(times)) if len(times) else 0.0


def find_unit_us(passages: Iterable[TextPassage]) -> float:
    """The unit that the files name, or else the power of ten that makes a frame last 33.3 ms."""
    passages, faults = list(passages), []

    def spans() -> Iterator[float]:
        for passage in passages:
            try:
                yield from passage.frame_spans()
            except InputError as error:
                faults.append(error)  # while other files are sound, this one can wait for its turn

    first = passages[0].files[0]
    with suppress(InputError):
        if named_us := text_table(first, ReadOptions()).unit_us:
            return named_us
    if sample := list(islice(spans(), _SPANS_TO_SAMPLE)):
        span = float(np.median(sample))
        unit_us = 10.0 ** round(math.log10(RECORDING_WINDOW_US / span))
        if _FRAMES_A_SPAN[0] <= span * unit_us / RECORDING_WINDOW_US <= _FRAMES_A_SPAN[1]:
            return unit_us
    if faults and not sample:
        raise faults[0]
    raise InputError(
        f"{first}: neither chunks nor labels fix the unit of its times; {ASK_FOR_UNIT}"
    )
