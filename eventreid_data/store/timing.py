"""When and where tracklets were seen."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from ..tracklets import Tracklet


@dataclass(frozen=True)
class Timing:
    """When a tracklet was seen.

    Args:
        recording: The name of the recording that it was cropped from. Times compare only within
            one recording. None where each tracklet has a clock of its own, as in video datasets.
        start_us: When it begins.
        end_us: When it ends. That moment is no longer part of it.
        frame_us: The median length of its frames. None if it has no frame.
    """

    recording: str | None
    start_us: int
    end_us: int
    frame_us: int | None

    @classmethod
    def of_edges(
        cls, edges_us: Sequence[int], recording: str | None, end_us: int | None = None
    ) -> "Timing":
        """From the edges of its frames. `end_us` is for one that ends inside its last frame."""
        lengths_us = [end - start for start, end in pairwise(edges_us)]
        frame_us = median_low(lengths_us) if lengths_us else None
        return cls(recording, edges_us[0], edges_us[-1] if end_us is None else end_us, frame_us)


def overlapping(timings: Mapping[Tracklet, Timing]) -> list[tuple[str, str]]:
    """The keys of each two tracklets that share a recording, a camera and a moment."""
    views = defaultdict(list)
    for tracklet, timing in timings.items():
        if timing.recording is not None:
            span = (timing.start_us, timing.end_us, tracklet.key)
            views[timing.recording, tracklet.camera].append(span)
    pairs = []
    for spans in views.values():
        in_view: dict[str, int] = {}
        for start_us, end_us, key in sorted(spans):
            in_view = {other: until for other, until in in_view.items() if until > start_us}
            pairs += [(other, key) for other in in_view]
            in_view[key] = end_us
    return pairs
