"""Recordings and boxes to stores."""

import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._support.files import require_outside
from .._support.words import counted, listed
from ..boxes.labelled import LabelledRecording
from ..boxes.manifest import Recordings, given_recordings, is_manifest
from ..boxes.people import name_tracks
from ..boxes.placement import PlacedBoxes, place_boxes
from ..boxes.tracks import Track
from ..errors import InputError
from ..events.windows import RECORDING_WINDOW_US
from ..sources.splits import own_splits
from ..store.reader import Store
from ..store.schema import StorePlan
from .crop_task import RecordingTask
from .keywords import with_keywords
from .runner import build_store
from .settings import MIXED_SIZE, CropSettings, WorkOptions

_DETECTION_KEYWORDS = ("confidence", "device", "embed", "embed_name")
_NAMED_IN_A_NOTE = 5

_log = logging.getLogger(__name__)


def crop(
    recordings: Recordings,
    output: str | Path,
    settings: CropSettings | None = None,
    options: WorkOptions | None = None,
    *,
    detect: str | Path | None = None,
    **keywords: Any,
) -> Store:
    """Cut people out of recordings, into a store with a tracklet for each track.

    The boxes are checked against the events. Tracks whose person is not given are in no split. If
    the store is there already, only recordings that it lacks are cropped.

    Args:
        recordings: The path of a recording or of a manifest, a `LabelledRecording`, or a mapping of
            them by name.
        output: The store's folder.
        settings: What the store holds.
        options: How the work is done.
        detect: A YOLO model's file, to find the people in recordings that have no boxes. What it
            finds goes to a folder beside the store, whose name ends in `-detections`.
        **keywords: Any field of `LabelledRecording` (such as `boxes`, `fps` and `offset_ms`),
            `ReadOptions`, `DetectSettings`, `CropSettings`, `Windows` or `WorkOptions`, or
            `window_ms`. With a manifest, those about a recording fill its empty cells.

    Example:
        ```python
        hall = crop("hall.raw", "hall", boxes="hall.txt", fps=30, people={4: "Ann", 7: "Bo"})
        people = crop("manifest.csv", "people", keep_events=True)
        ```
    """
    output = Path(output)
    alone = not (isinstance(recordings, Mapping) or is_manifest(recordings))
    given = given_recordings(recordings, keywords)
    detection = {name: keywords.pop(name) for name in _DETECTION_KEYWORDS if name in keywords}
    settings, options = with_keywords(settings or CropSettings(), options, keywords)
    if settings.windows.per_image:
        windows = replace(settings.windows, window_us=RECORDING_WINDOW_US)
        settings = replace(settings, windows=windows)
    if detect is not None:
        given = _detected(given, alone, output, options, weights=detect, **detection)
    elif unused := [*detection, *("video" for each in given.values() if each.video)]:
        raise InputError(f"`{unused[0]}` needs `detect`")

    # A video may well run for longer than the recording.
    placed = {
        name: place_boxes(each, settings.trim or bool(each.video)) for name, each in given.items()
    }
    tracks = {name: _tracks(name, each, settings) for name, each in placed.items()}
    if not any(tracks.values()):
        raise InputError(f"no track lasts {settings.min_ms:g} ms; lower `min_ms`")
    settings = _sized(settings, tracks, None if options.overwrite else output)

    tasks = []
    ids_are_people = alone and bool(settings.test_people)
    for name, each in placed.items():
        require_outside(output, each.file.path)
        if named := name_tracks(name, each, tracks[name], alone, ids_are_people):
            tasks.append(RecordingTask(name, named, each, settings))
    store = build_store(output, _plan(tasks, placed, settings), tasks, options, grows=True)
    if empty := [tracklet.key for tracklet in store.tracklets if not tracklet.event_count]:
        _log.warning(
            f"{counted(len(empty), 'tracklet')} of {len(store.tracklets):,} got no events: "
            f"{_some(empty)}. To check the boxes, draw them with the show command."
        )
    return store


def share_in_boxes(store: Store) -> str:
    """How many of the recordings' events lay in boxes, in words. It is empty if that is unknown."""
    notes = {name: note for name, note in store.notes.items() if note.get("events")}
    if not notes:
        return ""
    inside = sum(note["events_in_boxes"] for note in notes.values())
    total = sum(note["events"] for note in notes.values())
    text = f"{inside / total:.1%} of the events ({inside:,} of {total:,})"
    if len(notes) == 1:
        return text
    shares = {name: note["events_in_boxes"] / note["events"] for name, note in notes.items()}
    lowest = min(shares, key=shares.__getitem__)
    return f"{text}; the least is {shares[lowest]:.1%}, in {lowest}"


def _detected(
    named: dict[str, LabelledRecording], alone: bool, output: Path, options: WorkOptions, **how: Any
) -> dict[str, LabelledRecording]:
    from .detect import DetectSettings, detect  # OpenCV is slow to load

    settings = DetectSettings(**how)
    if all(each.boxes for each in named.values()):
        raise InputError("every recording has `boxes` already, so `detect` has nothing to do")
    store = output.resolve() if output.name in ("", "..") else output
    root = store.with_name(f"{store.name}-detections")
    folders = {name: root if alone else root / re.sub(r"[/:]+|^\.", "_", name) for name in named}
    if len({str(folder).casefold() for folder in folders.values()}) < len(folders):
        raise InputError(f"two recordings would share a folder in {root}; rename one of them")
    return {
        name: each
        if each.boxes
        else detect(each, folders[name], settings, options.overwrite, options.progress)
        for name, each in named.items()
    }


def _tracks(name: str, placed: PlacedBoxes, settings: CropSettings) -> list[Track]:
    every = placed.tracks(settings.pad, settings.max_gap_ms)
    kept = [track for track in every if track.end_us - track.start_us >= 1000 * settings.min_ms]
    if len(kept) < len(every):
        short = counted(len(every) - len(kept), "tracklet")
        _log.info(f"{name}: left out {short} of less than {settings.min_ms:g} ms.")
    return kept


def _sized(
    settings: CropSettings, tracks: dict[str, list[Track]], store: Path | None
) -> CropSettings:
    """Without a given size, crops keep that of the boxes, if there is only one."""
    if settings.height:
        return settings
    boxes = np.concatenate([track.boxes for each in tracks.values() for track in each])
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    one_size = not (np.ptp(heights) or np.ptp(widths))
    height, width = (int(heights[0]), int(widths[0])) if one_size else MIXED_SIZE
    with suppress(InputError):
        there = StorePlan.read(store) if store else None
        if there and set(there.settings.get("recordings", tracks)) < set(tracks):
            height, width = there.height, there.width  # new recordings join at the store's size
    return replace(settings, height=height, width=width)


def _plan(
    tasks: list[RecordingTask], placed: dict[str, PlacedBoxes], settings: CropSettings
) -> StorePlan:
    every = [named for task in tasks for named in task.named_tracks]
    labelled = [named.tracklet for named in every if named.is_labelled]
    splits = own_splits(labelled, settings.test_people) if labelled or settings.test_people else []
    record = settings.record() | {"recordings": {name: placed[name].record() for name in placed}}
    return StorePlan(
        "recordings",
        *settings.size,
        settings.windows.channels,
        record,
        splits=splits,
        origin="real",
        unlabelled=[named.tracklet.key for named in every if not named.is_labelled],
    )


def _some(names: list[str]) -> str:
    more = len(names) - _NAMED_IN_A_NOTE
    return listed(names[:_NAMED_IN_A_NOTE] + [f"{more:,} more"] * (more > 0))
