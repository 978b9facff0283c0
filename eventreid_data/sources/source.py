"""What the reader of every dataset returns."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..media.footage import Footage
from ..store.kind import Origin
from ..tracklets import Id, Split, Tracklet
from .passages import EventPictures, Passage

SplitReader = Callable[[], list[Split[str]]]


@dataclass(frozen=True)
class Source:
    """A dataset of video or pictures, from which events are simulated.

    Args:
        folder: The dataset's own folder. No store may be written into it.
        footage: Each tracklet's `ImageFiles`, `VideoFile` or `Still`.
        official_splits: Gives the dataset's own splits, of tracklets' keys. It is called only when
            they are wanted, since a user may have no split file. Without it, people are halved.
        query_camera: In splits that we make, this camera gives the queries and the others the
            gallery. By default every test tracklet is both.
        fps: The frame rate of its images.
        one_size: All its images have one size, so one image of each tracklet is enough to learn it.
    """

    folder: Path
    footage: dict[Tracklet, Footage]
    official_splits: SplitReader | None = None
    query_camera: Id | None = None
    fps: float = 25
    one_size: bool = False

    @property
    def tracklets(self) -> Collection[Tracklet]:
        return self.footage.keys()


@dataclass(frozen=True)
class EventSource:
    """A dataset whose events are already made.

    Args:
        folder: The dataset's own folder. No store may be written into it.
        passages: Each tracklet's events: all as `EventPictures`, or all as another `Passage`, such
            as an `EventFile`.
        official_splits: As in `Source`.
        query_camera: As in `Source`.
        fps: The frame rate, for frames that carry no times of their own.
        mixed_size: The store's height and width if the passages differ in size.
        origin: "real" or "simulated". Pictures of events are known by their type.
        facts: What else shapes the events, to be recorded among the store's settings.
        unlabelled: The keys of tracklets whose person is unknown.
        suggested: The keys of tracklets whose person is a guess that nobody has confirmed.
    """

    folder: Path
    passages: Mapping[Tracklet, Passage | EventPictures]
    official_splits: SplitReader | None = None
    query_camera: Id | None = None
    fps: float | None = None
    mixed_size: tuple[int, int] | None = None
    origin: Origin = "real"
    facts: dict[str, Any] = field(default_factory=dict)
    unlabelled: list[str] = field(default_factory=list)
    suggested: list[str] = field(default_factory=list)

    @property
    def tracklets(self) -> Collection[Tracklet]:
        return self.passages.keys()
