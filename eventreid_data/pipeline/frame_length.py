"""One true frame length for a store, whatever the rates of the videos that go into it."""

import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median_low

from ..errors import InputError
from ..media.footage import Footage, VideoFile
from .settings import ConvertSettings

_TOLERANCE = 0.02  # 29.97 and 30 frames a second are one rate


def with_one_frame_length(
    settings: ConvertSettings, footage: Collection[Footage], usual_fps: float
) -> ConvertSettings:
    """Settle `fps`, and cut frames by time where a frame per image would vary in length.

    Args:
        settings: As the user gave them.
        footage: All of the dataset's.
        usual_fps: The rate of its still images, unless the user gave one.
    """
    videos = _timed_videos(footage)
    rates = {video.path: video.clock.fps for video in videos if video.clock.fps}
    has_images = not all(isinstance(each, VideoFile) for each in footage)
    fps = float(settings.fps or (usual_fps if has_images or not rates else _typical(rates)))
    other_rates = {path: rate for path, rate in rates.items() if abs(rate / fps - 1) > _TOLERANCE}
    unsteady = [video.path for video in videos if not video.clock.steady]
    frame_us = round(1e6 / fps)

    if not settings.windows.per_image:
        if not other_rates or has_images or settings.windows.window_us == frame_us:
            return replace(settings, fps=fps)
        if settings.fps:
            path, rate = next(iter(other_rates.items()))
            raise InputError(
                f"{path}: keeps its own {_rate(rate)} frames a second, and the frames are "
                f"{settings.windows}, so `fps={_rate(fps)}` would have no effect; leave it out"
            )
        return settings  # the videos share no rate, and the store records none

    if other_rates and not settings.fps:
        path, rate = next(iter(other_rates.items()))
        others = "still images are taken to have" if has_images else "other videos have"
        raise InputError(
            f"{path}: has {_rate(rate)} frames a second, but {others} {_rate(fps)}, and a store "
            f"has one frame length; choose its rate, for example `fps={_rate(min(rate, fps))}`"
        )
    if uneven := [*other_rates, *unsteady]:
        logging.getLogger(__name__).info(
            f"{uneven[0]}: does not run at a steady {_rate(fps)} frames a second. Videos keep "
            f"their own times, and their events are cut into frames of {frame_us / 1000:g} ms."
        )
        settings = replace(settings, windows=replace(settings.windows, window_us=frame_us))
    return replace(settings, fps=fps)


def _timed_videos(footage: Collection[Footage]) -> list[VideoFile]:
    videos = []
    for each in footage:
        with suppress(InputError):  # reported, or skipped, when its turn comes
            if isinstance(each, VideoFile) and each.clock.fps:
                videos.append(each)
    return videos


def _typical(rates: dict[Path, float]) -> float:
    """The median, without the digits that come from rounded timestamps."""
    return float(_rate(median_low(rates.values())))


def _rate(fps: float) -> str:
    return f"{float(f'{fps:.4g}'):g}"
