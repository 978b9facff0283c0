"""A recording and its boxes as a dataset for fine-tuning YOLO on event frames."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import PIL.Image

from .._support.arrays import Array
from .._support.files import new_folder, require_outside
from .._support.progress import progress_bar
from ..boxes.alignment import time_boxes
from ..boxes.frames import sensor_frames, time_span_us
from ..boxes.manifest import LabelledRecording
from ..errors import require_range
from ..events.render import render
from ..sources.event_reid import EXPORT_RECORD

_DATA_YAML = "train: images/train\nval: images/val\nnames:\n  0: person\n"


def export_yolo(
    labelled: LabelledRecording,
    output: str | Path,
    val_fraction: float = 0.2,
    trim: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> None:
    """Frames look as `crop --detect` renders them. The last ones are kept for validation."""
    require_range("val_fraction", val_fraction, 0, 1)
    for source in (labelled.recording, labelled.boxes):
        require_outside(Path(output), Path(source))
        require_outside(Path(source), Path(output))
    stream, timed = labelled.open(), time_boxes(labelled, trim=trim)
    timed.require_end(*time_span_us(stream))
    boxes: dict[int, list[Array]] = defaultdict(list)
    for track in timed.tracks:
        first = round((track.start_us - timed.clock.offset_us) / timed.clock.period_us)
        for frame, box in enumerate(track.boxes, first):
            boxes[frame].append(box)
    first, last = min(boxes), max(boxes)
    first_val = last + 1 - round(val_fraction * (last + 1 - first))
    size = np.array([stream.width, stream.height] * 2)
    with (
        new_folder(Path(output), EXPORT_RECORD, {"format": "yolo"}, overwrite) as folder,
        progress_bar("Frames", last + 1 - first, shown=progress) as advance,
    ):
        (folder / "data.yaml").write_text(_DATA_YAML)
        for place in ("images/train", "images/val", "labels/train", "labels/val"):
            (folder / place).mkdir(parents=True)
        for frame, counts in sensor_frames(stream, timed.clock):
            # Outside the labelled stretch, people would be taught as background.
            if first <= frame <= last:
                name = f"{'train' if frame < first_val else 'val'}/{frame + 1:06d}"
                image = PIL.Image.fromarray(render(counts))
                image.save(folder / f"images/{name}.png", compress_level=1)
                rows = (_row(*(box / size).clip(0, 1)) for box in boxes[frame])
                (folder / f"labels/{name}.txt").write_text("".join(rows))
                advance(1)


def _row(left: float, top: float, right: float, bottom: float) -> str:
    values = ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
    return "0 " + " ".join(f"{value:.6f}" for value in values) + "\n" if all(values[2:]) else ""
