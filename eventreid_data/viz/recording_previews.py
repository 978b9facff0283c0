"""`show` for a recording: its event frames, with any boxes drawn on them."""

import logging
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from .._support.arrays import Array, Events, Image
from .._support.files import require_new
from .._support.progress import progress_bar
from .._support.words import counted
from ..boxes.drawing import draw_boxes, write_on
from ..boxes.frames import count_frame
from ..boxes.labelled import LabelledRecording
from ..boxes.manifest import given_recordings
from ..boxes.placement import place_boxes
from ..boxes.tracks import Track
from ..errors import InputError, require_range
from ..events.array import join_events
from ..events.render import render
from ..events.windows import RECORDING_WINDOW_US
from ..formats.readers import EventStream
from .previews import LEGEND, is_animation, save, sheet, spread

_LONGEST_PAUSE_FRAMES = 30
_FASTEST_FPS = 60
_FEWEST_CANDIDATES = 32  # frames that a sheet is chosen from

_log = logging.getLogger(__name__)


def show_recording(
    recording: str | Path | LabelledRecording,
    path: str | Path,
    window_ms: float | None = None,
    frames: int = 8,
    trim: bool = False,
    overwrite: bool = False,
    progress: bool = False,
    **keywords: Any,
) -> None:
    """Draw a recording's event frames, with its boxes where `crop` would put them.

    Args:
        recording: The event file.
        path: A contact sheet (.png, .jpg) or an animation (.gif, .mp4). An animation shortens each
            stretch without events to 30 frames, and a GIF shows only the beginning.
        window_ms: The length of a frame, 33.3 by default.
        frames: How many frames a sheet shows. They are spread over the frames that have events, and
            boxes too if there are any.
        trim: Drop boxes outside the recording's time span.
        overwrite: Replace a file that is there.
        progress: Show a progress bar.
        **keywords: Any field of `LabelledRecording` or `ReadOptions`, such as `boxes` and `fps`.

    Example:
        ```python
        show_recording("hall.raw", "hall.mp4", boxes="hall.txt")
        ```
    """
    path, named = Path(path), given_recordings(recording, keywords)
    if keywords:
        raise InputError(f"`{min(keywords)}` is not a setting here")
    if len(named) > 1:
        raise InputError(f"{recording}: lists several recordings; show one of them")
    require_range("frames", frames, 1)
    animated = is_animation(path)
    require_new(path, overwrite)
    (labelled,) = named.values()
    stream, tracks = labelled.open(), _tracks(labelled, trim) if labelled.boxes else []
    window_us = round(1000 * window_ms) if window_ms else _usual_window_us(stream, frames)
    film = _Film(stream, window_us, tracks, progress)
    if animated:
        save(path, film.animation(), min(_FASTEST_FPS, 1e6 / window_us), overwrite)
    else:
        title = f"{stream.path.name}: {window_us / 1000:g} ms a frame, {LEGEND}"
        save(path, [sheet(title, film.stills(frames))], 1, overwrite)


def _tracks(labelled: LabelledRecording, trim: bool) -> list[Track]:
    """Boxes that do not fit are the ones most worth a look, so they are drawn as stated."""
    try:
        return place_boxes(labelled, trim).tracks()
    except InputError as error:
        offset_ms = None if labelled.offset_us is None else labelled.offset_ms
        stated = replace(labelled, check_boxes=False, offset_ms=offset_ms)
        tracks = place_boxes(stated, trim=True).tracks()
        _log.warning(f"{error}. They are drawn as stated.")
        return tracks


def _usual_window_us(stream: EventStream, frames: int) -> int:
    """33.3 ms, or less for a recording that would not fill the sheet."""
    first_us = last_us = None
    for events in stream.in_time_order():
        first_us, last_us = (
            int(events[0]["t"]) if first_us is None else first_us,
            int(events[-1]["t"]),
        )
        if last_us - first_us > frames * RECORDING_WINDOW_US:
            break
    if first_us is None or last_us is None:
        raise InputError(f"{stream.path}: holds no events")
    return min(RECORDING_WINDOW_US, (last_us - first_us) // frames + 1)


@dataclass(frozen=True)
class _Film:
    """A recording's frames. The work follows its events, however long the pauses between them."""

    stream: EventStream
    window_us: int
    tracks: list[Track]
    progress: bool

    def stills(self, count: int) -> list[tuple[str, Image]]:
        """Frames from all over the recording, in one pass, with their times as captions."""
        # Every `stride`-th frame is kept. When there are too many, every other one goes.
        kept: list[tuple[int, Array]] = []
        stride = 1
        for index, (start_us, events) in enumerate(self._worth_showing()):
            if index % stride == 0:
                kept.append((start_us, _packed(count_frame(events, self._sensor))))
                if len(kept) >= max(2 * count, _FEWEST_CANDIDATES):
                    kept, stride = kept[::2], 2 * stride
        if not kept:
            raise InputError(f"{self.stream.path}: holds no events")
        chosen = [kept[place] for place in spread(len(kept), count)]
        return [(f"{t_us / 1e6:.4f} s", self._picture(t_us, counts)) for t_us, counts in chosen]

    def animation(self) -> Iterator[Image]:
        """Every frame, but for the middle of long pauses."""
        nothing = np.zeros((2, *self._sensor), np.uint8)
        next_us, shortened = None, 0
        for start_us, events in self._filled_frames():
            pause = range(start_us if next_us is None else next_us, start_us, self.window_us)
            shortened += len(pause) > _LONGEST_PAUSE_FRAMES
            for t_us in pause[:_LONGEST_PAUSE_FRAMES]:
                yield self._timed(t_us, nothing)
            yield self._timed(start_us, count_frame(events, self._sensor))
            next_us = start_us + self.window_us
        if next_us is None:
            raise InputError(f"{self.stream.path}: holds no events")
        if shortened:
            _log.info(f"Shortened {counted(shortened, 'pause')} without events.")

    @property
    def _sensor(self) -> tuple[int, int]:
        return self.stream.height, self.stream.width

    def _filled_frames(self) -> Iterator[tuple[int, Events]]:
        """The start and the events of each frame that has any."""
        start_us = None
        held: list[Events] = []
        with progress_bar("Events", None, shown=self.progress) as advance:
            for events in self.stream.in_time_order():
                advance(len(events))
                times_us, taken = events["t"], 0
                start_us = int(times_us[0]) if start_us is None else start_us
                while (until := bisect_left(times_us, start_us + self.window_us, taken)) < len(
                    events
                ):
                    yield start_us, join_events([*held, events[taken:until]])
                    held, taken = [], until
                    start_us += (int(times_us[until]) - start_us) // self.window_us * self.window_us
                held.append(events[taken:])
        if start_us is not None:
            yield start_us, join_events(held)

    def _worth_showing(self) -> Iterator[tuple[int, Events]]:
        """The frames with boxes, or all those with events if none has both."""
        edges_us = np.array([(track.start_us, track.end_us) for track in self.tracks]).reshape(
            -1, 2
        )
        found = False
        for start_us, events in self._filled_frames() if self.tracks else ():
            middle_us = start_us + self.window_us // 2
            if ((edges_us[:, 0] <= middle_us) & (middle_us < edges_us[:, 1])).any():
                found = True
                yield start_us, events
        if not found:
            yield from self._filled_frames()

    def _picture(self, start_us: int, counts: Array) -> Image:
        boxes = filter(
            None, (track.box_at(start_us + self.window_us // 2) for track in self.tracks)
        )
        return draw_boxes(render(counts), ((box, str(box.track)) for box in boxes))

    def _timed(self, start_us: int, counts: Array) -> Image:
        image = self._picture(start_us, counts)
        if self.tracks or min(self._sensor) >= 120:
            write_on(image, f"{start_us / 1e6:.3f} s", 4, 16)
        return image


def _packed(counts: Array) -> Array:
    """A pixel is drawn at its darkest long before it reaches 255 events."""
    return counts.clip(max=255).astype(np.uint8, copy=False)
