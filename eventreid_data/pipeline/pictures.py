"""A tracklet's pictures on their way to the sensor: resized, moved if still, and degraded."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from .._support.arrays import Pixels
from .._support.seeds import random_stream
from ..degrade import degraded
from ..media.footage import TimedPictures
from ..media.images import resize, to_grey
from ..simulation.virtual_motion import moved
from .settings import ConvertSettings


class Shot(NamedTuple):
    """One moment of a tracklet, at the store's size. What nobody needs is not decoded."""

    t_us: int
    grey: Pixels | None
    rgb: Pixels | None


def sharp_shots(
    pictures: TimedPictures, settings: ConvertSettings, bit_depth: int | None
) -> Iterator[Shot]:
    """The pictures in grey, in colour or in both, as these settings need them."""
    needs_rgb = settings.keep_rgb or bool(settings.degradations)
    needs_grey = not settings.degradations or settings.events_from == "sharp"
    for t_us, picture in pictures:
        grey = resize(picture.pixels(False, bit_depth), *settings.size) if needs_grey else None
        rgb = resize(picture.pixels(True, bit_depth), *settings.size) if needs_rgb else None
        yield Shot(t_us, grey, rgb)


def set_in_motion(still: Shot, settings: ConvertSettings, key: str) -> Iterator[Shot]:
    """The clip that virtual motion makes of one shot."""
    assert settings.fps
    poses = settings.motion.poses(*settings.size, random_stream(settings.seed, key, "motion"))
    for tick, pose in enumerate(poses):
        grey, rgb = (None if each is None else moved(each, pose) for each in still[1:])
        yield Shot(round(tick * 1e6 / settings.fps), grey, rgb)


def as_seen(
    shots: Iterator[Shot], settings: ConvertSettings, key: str
) -> Iterator[tuple[int, Pixels, Pixels | None]]:
    """Each shot's time, the grey image that the sensor sees, and the colour one, degraded."""
    if not settings.degradations:
        yield from ((t_us, grey, rgb) for t_us, grey, rgb in shots if grey is not None)
        return

    # A degradation may read ahead, so shots wait here until their degraded copies come out.
    waiting: deque[Shot] = deque()

    def colour_images() -> Iterator[Pixels]:
        for shot in shots:
            assert shot.rgb is not None
            waiting.append(shot)
            yield shot.rgb

    images = colour_images()
    for degradation in settings.degradations:
        random = random_stream(settings.seed, key, degradation.name)
        images = degraded(images, degradation, random)
    for rgb in images:
        shot = waiting.popleft()
        yield shot.t_us, to_grey(rgb) if shot.grey is None else shot.grey, rgb
