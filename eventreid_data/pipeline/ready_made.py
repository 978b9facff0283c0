"""Datasets whose events are already made, to stores: as event files, or as pictures of events."""

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from .._support.files import require_outside
from .._support.words import listed
from ..errors import InputError, require_range
from ..events.windows import RECORDING_WINDOW_US
from ..media.images import EncodedImage
from ..simulation.sensor import Sensor
from ..sources.passages import EventPictures, Passage
from ..sources.source import EventSource
from ..sources.splits import choose_splits
from ..store.reader import Store
from ..store.schema import StorePlan
from .event_pictures import Colour, Palette, PicturesTask
from .keywords import with_keywords
from .passages import PassageTask
from .runner import Task, build_store
from .settings import MAX_FPS, MIN_FPS, MIXED_SIZE, ConvertSettings, StoreSettings, WorkOptions


@dataclass(frozen=True)
class ReadyMadeSettings(StoreSettings):
    """Settings for events that are already made, beside those of `StoreSettings`.

    Args:
        fps: The frame rate, for a dataset whose frames carry no times. It is 25 by default.
        keep_rgb: Store the dataset's colour pictures too, one for each of its frames.
        seeded_splits: Make ten unofficial half splits, in place of the dataset's own.
        on_colour: In pictures of events, the red, green and blue of an ON event.
        off_colour: The colour of an OFF event.
        background_colour: The colour of a pixel without events.
    """

    fps: float | None = None
    keep_rgb: bool = False
    seeded_splits: bool = False
    on_colour: Colour = (220, 30, 30)
    off_colour: Colour = (30, 30, 200)
    background_colour: Colour = (255, 255, 255)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fps is not None:
            require_range("fps", self.fps, MIN_FPS, MAX_FPS)


_SIZES_TO_SAMPLE = 16
_COLOURS = ("background_colour", "off_colour", "on_colour")
_SIMULATION_ONLY = {each.name for kind in (ConvertSettings, Sensor) for each in fields(kind)} - {
    each.name for each in fields(ReadyMadeSettings)
}


def convert_events(
    dataset: EventSource,
    name: str,
    output: str | Path,
    settings: StoreSettings | None = None,
    options: WorkOptions | None = None,
    **keywords: Any,
) -> Store:
    """Convert a dataset of ready-made events, or finish converting it.

    Args:
        dataset: What `read_source` gave.
        name: What the store calls the dataset.
        output: The store, a folder.
        settings: Any kind of store settings. One that would have no effect is refused.
        options: How the work is done.
        **keywords: Any field of `ReadyMadeSettings`, `WorkOptions` or `Windows`, or `window_ms`.
    """
    require_outside(Path(output), dataset.folder)
    if not dataset.passages:
        raise InputError(f"{dataset.folder}: holds no tracklets")
    are_pictures = all(isinstance(each, EventPictures) for each in dataset.passages.values())
    given = _changed(settings or StoreSettings()) | keywords
    _refuse(given.keys() & _SIMULATION_ONLY, "events that are already made")
    settings, options = with_keywords(ReadyMadeSettings(), options, given)
    _require_effect(settings, dataset, are_pictures)
    settings = _resolved(settings, dataset)

    palette = Palette(*(getattr(settings, each) for each in _COLOURS))
    tasks: list[Task] = [
        PicturesTask(tracklet, passage, settings, palette, settings.fps or 25, settings.keep_rgb)
        if isinstance(passage, EventPictures)
        else PassageTask(tracklet, passage, settings, settings.fps, settings.keep_rgb)
        for tracklet, passage in dataset.passages.items()
    ]
    record = {key: value for key, value in settings.record().items() if key not in _COLOURS}
    if are_pictures:
        record |= {key: ",".join(map(str, getattr(settings, key))) for key in _COLOURS}
    plan = StorePlan(
        name,
        *settings.size,
        settings.windows.channels,
        record | dataset.facts,
        splits=choose_splits(dataset, settings.test_people, settings.seeded_splits),
        origin="pictures" if are_pictures else dataset.origin,
        unlabelled=dataset.unlabelled,
        suggested=dataset.suggested,
    )
    return build_store(Path(output), plan, tasks, options)


def _changed(settings: StoreSettings) -> dict[str, Any]:
    """The fields that differ from their defaults."""
    defaults = vars(type(settings)())
    return {name: value for name, value in vars(settings).items() if value != defaults[name]}


def _require_effect(settings: ReadyMadeSettings, dataset: EventSource, are_pictures: bool) -> None:
    """Refuse a setting that would do nothing to this dataset."""
    changed = _changed(settings).keys()
    if are_pictures:
        if "windows" in changed:
            raise InputError(
                "pictures of events hold no times, so they cannot be cut into other frames"
            )
        _refuse(changed & {"keep_events"}, "pictures of events, which hold no single events")
    else:
        _refuse(changed & {*_COLOURS}, "event files, only to pictures of events")
        _refuse(set() if dataset.fps else changed & {"fps"}, "events that carry their own times")
    if settings.keep_rgb and not all(each.rgb for each in dataset.passages.values()):
        raise InputError(
            f"{dataset.folder}: `keep_rgb=True` needs one tree of colour pictures beside the events"
        )


def _refuse(names: set[str], subject: str) -> None:
    if names:
        verb = "does" if len(names) == 1 else "do"
        raise InputError(
            f"{listed(f'`{name}`' for name in sorted(names))} {verb} not apply to {subject}"
        )


def _resolved(settings: ReadyMadeSettings, dataset: EventSource) -> ReadyMadeSettings:
    windows = settings.windows
    streams = (each for each in dataset.passages.values() if isinstance(each, Passage))
    if windows.per_image and not all(each.has_frames for each in streams):
        windows = replace(windows, window_us=RECORDING_WINDOW_US)
    height, width = settings.size if settings.height else _size(dataset)
    fps = settings.fps or dataset.fps
    return replace(settings, height=height, width=width, windows=windows, fps=fps and float(fps))


def _size(dataset: EventSource) -> tuple[int, int]:
    """The size that a sample of the tracklets have, if it is one. Any other is resized to it."""
    passages = list(dataset.passages.values())
    sizes: set[tuple[int, int] | None] = set()
    for passage in passages[:: len(passages) // _SIZES_TO_SAMPLE + 1]:
        with suppress(InputError):  # reported, or skipped, when its turn comes
            if isinstance(passage, EventPictures):
                folder, names = passage.pictures.path, passage.pictures.names
                sizes |= {EncodedImage(folder / name).size() for name in names[:1] + names[-1:]}
            else:
                sizes.add(passage.size())
        if len(sizes) > 1:
            break
    only_size = sizes.pop() if len(sizes) == 1 else None
    return only_size or dataset.mixed_size or MIXED_SIZE
