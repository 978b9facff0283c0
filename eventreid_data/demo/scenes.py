"""Recordings of the synthetic figures by fixed cameras, for trying out the way to named people."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from .._support.arrays import Array
from .._support.files import new_folder
from .._support.seeds import random_stream
from .._support.tables import as_csv
from ..formats.writers import write_events
from ..pipeline.simulate import simulate
from .figures import HEIGHT, WIDTH, Figure

NAMES = tuple(f"figure-{letter}" for letter in "ABCDEFGHIJKL")
CAMERAS = ("hall", "stairs", "yard")
FPS = 25
SENSOR_WIDTH = 160

_FIRST_FIGURE = 101  # the demo's own store ends long before, so its run knows none of these
_STEP_PX = 4
_FRAMES_IN_VIEW = (SENSOR_WIDTH - WIDTH) // _STEP_PX
_FRAMES_BETWEEN = 16


def record_scenes(folder: str | Path, overwrite: bool = False) -> None:
    """Write four short recordings, each with a MOT file of boxes.

    Twelve figures pass each of three cameras, which `manifest.csv` lists without names. `names.csv`
    says who they are. Figures A to F and two strangers then pass the fourth camera, `door`.

    Args:
        folder: Where to write them.
        overwrite: Replace what an earlier call wrote there.
    """
    record = {"content": "synthetic figures; no real people"}
    with new_folder(Path(folder), "synthetic.json", record, overwrite) as partial:
        manifest, names = [["recording", "boxes", "camera", "fps"]], [["key", "person"]]
        for camera in CAMERAS:
            order = random_stream(0, "order", camera).permutation(len(NAMES)).tolist()
            _record(partial, camera, order)
            manifest.append([f"{camera}.h5", f"{camera}.txt", camera, str(FPS)])
            names += [[f"{camera}.h5/{track}", NAMES[each]] for track, each in enumerate(order, 1)]
        _record(partial, "door", [*range(6), len(NAMES), len(NAMES) + 1])
        (partial / "manifest.csv").write_text(as_csv(manifest))
        (partial / "names.csv").write_text(as_csv(names))


def _record(folder: Path, camera: str, people: Sequence[int]) -> None:
    """The figures cross from left to right, each setting out while the last is still in view."""
    random = random_stream(0, "scene", camera)
    length = _FRAMES_BETWEEN * (len(people) - 1) + _FRAMES_IN_VIEW
    images = np.repeat(_scenery(random)[None], length, axis=0)
    boxes = []
    for track, person in enumerate(people, 1):
        figure, phase = Figure.random(_FIRST_FIGURE + person), random.uniform(0, 2 * math.pi)
        for step in range(_FRAMES_IN_VIEW):
            frame, left = _FRAMES_BETWEEN * (track - 1) + step, _STEP_PX * step
            figure.draw(images[frame], left + WIDTH / 2, random.normal(0, 0.7), phase + 0.45 * step)
            boxes.append([frame + 1, track, left + 1, 1, WIDTH, HEIGHT, 1])
    events = simulate(images, fps=FPS, upsample=2)
    write_events(folder / f"{camera}.h5", events, height=HEIGHT, width=SENSOR_WIDTH)
    (folder / f"{camera}.txt").write_text(as_csv(sorted(boxes)))


def _scenery(random: np.random.Generator) -> Array:
    blotches = random.uniform(110, 145, (4, 6, 1)).repeat(3, axis=2)
    size = (SENSOR_WIDTH, HEIGHT)
    return cv2.resize(blotches, size, interpolation=cv2.INTER_CUBIC).astype(np.uint8)
