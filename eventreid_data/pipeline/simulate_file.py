"""Any video, folder of images or single picture to a file of events, in constant memory."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._support.arrays import Events
from .._support.files import require_outside
from .._support.progress import progress_bar
from .._support.words import counted
from ..errors import InputError, require_range
from ..formats.writers import write_events
from ..media.footage import (
    Footage,
    ImageFiles,
    Still,
    TimedPictures,
    VideoFile,
    footage_at,
    note_gaps,
)
from ..media.images import opencv_memory_errors
from ..media.pictures import Cropped
from ..media.times import read_times_us
from ..simulation.camera import Camera
from ..tracklets import Tracklet
from . import survey
from .keywords import with_keywords
from .pictures import as_seen, set_in_motion, sharp_shots
from .settings import ConvertSettings

_STILL_FPS = 25


@opencv_memory_errors()
def simulate_file(
    source: str | Path,
    output: str | Path,
    settings: ConvertSettings | None = None,
    times: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = False,
    *,
    start_time: float | None = None,
    stop_time: float | None = None,
    crop: Sequence[int] | None = None,
    **keywords: Any,
) -> int:
    """Simulate the events of a video, of a folder of images or of one picture, into a file.

    Args:
        source: The video, the folder or the picture.
        output: The file of events. Its ending chooses the format.
        settings: The size, the sensor and the rest. `upsample` is "auto" by default. Images need
            `fps` or `times`, and either of them also retimes a video.
        times: A text file with the time of each image.
        overwrite: Replace `output` if it exists.
        progress: Show a progress bar.
        start_time: Leave out the images before this many seconds after the first. The events'
            clock then starts at zero with the first image that is left.
        stop_time: Leave out the images after this many seconds after the first.
        crop: The pixels to cut off at the left, the right, the top and the bottom, before resizing.
        **keywords: Any field of `ConvertSettings` or `Sensor`, as `convert` takes them.

    Returns:
        The number of events.
    """
    settings, _ = with_keywords(settings or ConvertSettings(), None, keywords)
    footage = footage_at(Path(source))
    require_outside(Path(output), footage.path)
    settings = survey.with_motion(settings, [footage])
    if isinstance(footage, Still):
        if times or start_time or stop_time:
            raise InputError(f"{source}: one picture has no times to give or to choose from")
        settings = replace(settings, fps=settings.fps or _STILL_FPS)
    pictures, gap_us = _timed(footage, settings.fps, Path(times) if times else None)
    pictures = _between(pictures, start_time, stop_time, source)
    if crop is not None:
        pictures = ((t_us, Cropped(picture, crop)) for t_us, picture in pictures)
    if not settings.height:
        first = next(footage.play(1))[1]
        height, width = (first if crop is None else Cropped(first, crop)).size()
        settings = replace(settings, height=height, width=width)
        pictures = _of_one_size(pictures, settings.size)

    tracklet = Tracklet("", 0, 0)
    bit_depth = survey.bit_depths({tracklet: footage}, settings.bit_depth).get(tracklet)
    shots = sharp_shots(pictures, settings, bit_depth)
    if isinstance(footage, Still):
        shots = set_in_motion(next(shots), settings, tracklet.key)
    upsample = settings.upsample or "auto"
    camera = Camera(
        settings.size, settings.sensor, settings.seed, settings.engine, upsample, gap_us
    )
    whole = not (start_time or stop_time or isinstance(footage, Still))

    def parts() -> Iterator[Events]:
        with progress_bar("Images", footage.length() if whole else None, shown=progress) as advance:
            for t_us, grey, _ in as_seen(shots, settings, tracklet.key):
                yield camera.events(t_us, grey)
                advance(1)

    write_events(output, parts(), *settings.size, overwrite=overwrite)
    return camera.event_count


def _timed(footage: Footage, fps: float | None, times: Path | None) -> tuple[TimedPictures, float]:
    """The pictures with their times, and the longest step between two that is not a gap."""
    if fps and times:
        raise InputError("give either `fps` or `times`")
    if times:
        times_us = read_times_us(times)
        if len(times_us) != footage.length():
            raise InputError(
                f"{times}: holds {counted(len(times_us), 'time')}, but {footage.path} has "
                f"{counted(footage.length(), 'image')}"
            )
        pictures = (picture for _, picture in footage.play(1))
        return (
            (t_us, picture) for picture, t_us in zip(pictures, times_us, strict=False)
        ), math.inf
    if isinstance(footage, VideoFile):
        if not fps:
            return footage.play(1), footage.gap_us(1)
        retimed = enumerate(footage.play(1))
        return ((round(tick * 1e6 / fps), picture) for tick, (_, picture) in retimed), math.inf
    if not fps:
        raise InputError(f"{footage.path}: images carry no times; pass `fps` or `times`")
    if isinstance(footage, ImageFiles):
        note_gaps(footage)
    return footage.play(fps), footage.gap_us(fps)


def _between(
    pictures: TimedPictures, start_s: float | None, stop_s: float | None, owner: object
) -> TimedPictures:
    """The pictures from `start_s` to `stop_s` after the first, both included."""
    if start_s is None and stop_s is None:
        yield from pictures
        return
    require_range("start_time", start_s or 0, 0)
    if stop_s is not None and not stop_s > (start_s or 0):
        raise InputError(f"`stop_time` must come after `start_time={start_s or 0:g}`")
    first_us, zero_us, elapsed_s, kept = None, None, 0.0, 0
    for t_us, picture in pictures:
        first_us = t_us if first_us is None else first_us
        elapsed_s = (t_us - first_us) / 1e6
        if stop_s is not None and elapsed_s > stop_s:
            break
        if elapsed_s >= (start_s or 0):
            zero_us = t_us if zero_us is None else zero_us
            kept += 1
            yield t_us - (zero_us if start_s else 0), picture
    if kept < 2:
        short = f"; it ends at {elapsed_s:g} s" if stop_s is None or elapsed_s <= stop_s else ""
        raise InputError(
            f"{owner}: has fewer than two images between `start_time` and `stop_time`{short}"
        )


def _of_one_size(pictures: TimedPictures, size: tuple[int, int]) -> TimedPictures:
    for t_us, picture in pictures:
        if picture.size() != size:
            raise InputError(
                f"{picture.path}: the images differ in size; pass `height` and `width`"
            )
        yield t_us, picture
