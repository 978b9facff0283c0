"""A video of a stream with each person's box and name."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from .._support.arrays import Image
from .._support.files import new_file
from ..boxes.drawing import draw_boxes, write_on
from ..events.render import render
from ..media.video import video_writer
from .identifier import Moment

_READABLE_WIDTH = 480
_CAPTION_HEIGHT = 20


def filmed(moments: Iterable[Moment], path: Path, fps: float, overwrite: bool) -> Iterator[Moment]:
    """Pass the moments on, drawing each into an MP4 file, which appears after the last."""
    with new_file(path, overwrite) as partial, video_writer(partial, fps) as write:
        for moment in moments:
            if moment.step.end_us > moment.step.start_us:
                write(_picture(moment))
            yield moment


def _picture(moment: Moment) -> Image:
    """A name is the one that was known at that time, as it would be on a live screen."""
    step, captions = moment.step, []
    zoom = max(1, _READABLE_WIDTH // step.counts.shape[2])
    picture = render(step.counts).repeat(zoom, axis=0).repeat(zoom, axis=1)
    # A box at the top has its caption below it, which may be below the frame.
    picture = np.pad(picture, [(0, _CAPTION_HEIGHT), (0, 0), (0, 0)], constant_values=255)
    for seen in step.people:
        sighting = moment.in_view.get(seen.track)
        words = f"{sighting.person or 'unknown'} {sighting.similarity:.2f}" if sighting else ""
        left, top, right, bottom = (zoom * each for each in seen.box.corners)
        box = seen.box._replace(left=left, top=top, right=right, bottom=bottom)
        captions.append((box, f"{seen.track}: {words}"))
    draw_boxes(picture, captions)
    write_on(picture, f"{step.start_us / 1e6:.1f} s", left=4, baseline=16)
    return picture
