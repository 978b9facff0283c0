"""A video of a stream with each person's box and name."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from .._support.arrays import Image
from .._support.files import new_file
from ..boxes.drawing import draw_boxes, write_on
from ..events.render import render
from ..media.video import video_writer
from .identifier import Moment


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
    for seen in step.people:
        sighting = moment.in_view.get(seen.track)
        words = f"{sighting.person or 'unknown'} {sighting.similarity:.2f}" if sighting else ""
        captions.append((seen.box, f"{seen.track}: {words}"))
    picture = draw_boxes(render(step.counts), captions)
    write_on(picture, f"{step.start_us / 1e6:.1f} s", left=4, baseline=16)
    return picture
