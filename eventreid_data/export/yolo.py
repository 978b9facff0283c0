"""Recordings and their boxes as a dataset for fine-tuning YOLO on event frames."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from .._support.arrays import Array
from .._support.files import new_folder, require_outside
from .._support.progress import progress_bar
from ..boxes.frames import count_frame, frame_events
from ..boxes.manifest import Recordings, given_recordings
from ..boxes.placement import PlacedBoxes, place_boxes
from ..errors import InputError, require_range
from ..events.render import render
from ..sources.event_reid import EXPORT_RECORD
from .stores import EARLIER_FILES

_DATA_YAML = "train: images/train\nval: images/val\nnames:\n  0: person\n"
_FOLDERS = ("images/train", "images/val", "labels/train", "labels/val")


def export_yolo(
    recordings: Recordings,
    output: str | Path,
    val_fraction: float = 0.2,
    trim: bool = False,
    overwrite: bool = False,
    progress: bool = False,
    **keywords: Any,
) -> None:
    """Write event frames, rendered as detection renders them, with a label file for each.

    Args:
        recordings: A recording or a manifest, as `crop` takes them.
        output: The dataset's folder. Point ultralytics to the `data.yaml` in it.
        val_fraction: The share of each recording that is kept for validation. It is the end, since
            neighbouring frames are nearly alike.
        trim: Drop boxes outside a recording's time span.
        overwrite: Replace an earlier export. Files that were added to it stay.
        progress: Show a progress bar.
        **keywords: Any field of `LabelledRecording` or `ReadOptions`, such as `boxes` and `fps`.

    Example:
        ```python
        export_yolo("hall.raw", "frames", boxes="hall.txt", fps=30)
        ```
    """
    require_range("val_fraction", val_fraction, 0, 1)
    output, named = Path(output), given_recordings(recordings, keywords)
    if keywords:
        raise InputError(f"`{min(keywords)}` is not a setting here")
    for labelled in named.values():
        if labelled.boxes is None:
            raise InputError(f"{labelled.recording}: has no `boxes` to export")
        require_outside(output, Path(labelled.boxes))
    placed = {name: place_boxes(labelled, trim) for name, labelled in named.items()}
    boxes = {name: _boxes_by_frame(each) for name, each in placed.items()}
    total = sum(max(frames) + 1 - min(frames) for frames in boxes.values())
    with (
        new_folder(output, EXPORT_RECORD, {"format": "yolo"}, overwrite, EARLIER_FILES) as folder,
        progress_bar("Frames", total, shown=progress) as advance,
    ):
        (folder / "data.yaml").write_text(_DATA_YAML)
        for place in _FOLDERS:
            (folder / place).mkdir(parents=True)
        for number, name in enumerate(placed, 1):
            plain = re.sub(r"\W+", "_", Path(name).stem)
            prefix = f"{number}-{plain}-" if len(placed) > 1 else ""
            _write_frames(placed[name], boxes[name], folder, prefix, val_fraction, advance)


def _boxes_by_frame(placed: PlacedBoxes) -> dict[int, list[Array]]:
    """Short gaps in a track are filled, or the person would be taught as background there."""
    boxes = defaultdict(list)
    for track in placed.tracks():
        for frame, box in enumerate(track.boxes, placed.clock.frame_at(track.start_us)):
            boxes[frame].append(box)
    return dict(boxes)


def _write_frames(
    placed: PlacedBoxes,
    boxes: dict[int, list[Array]],
    folder: Path,
    prefix: str,
    val_fraction: float,
    advance: Callable[[int], None],
) -> None:
    stream = placed.labelled.open()
    first, last = min(boxes), max(boxes)
    first_val = last + 1 - round(val_fraction * (last + 1 - first))
    sides = np.array([stream.width, stream.height] * 2)
    for frame, events in frame_events(placed.events(stream), placed.clock, stream.path):
        if not first <= frame <= last:
            continue  # nobody labelled the people here
        name = f"{'train' if frame < first_val else 'val'}/{prefix}{frame + 1:06d}"
        image = render(count_frame(events, (stream.height, stream.width)))
        PIL.Image.fromarray(image).save(folder / f"images/{name}.png", compress_level=1)
        rows = (_row(*(box / sides).clip(0, 1)) for box in boxes.get(frame, []))
        (folder / f"labels/{name}.txt").write_text("".join(rows))
        advance(1)


def _row(left: float, top: float, right: float, bottom: float) -> str:
    """A label, or nothing for a box that lies outside the image."""
    if right <= left or bottom <= top:
        return ""
    values = ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
    return "0 " + " ".join(f"{value:.6f}" for value in values) + "\n"
