"""Real event files: cropping against decoding, and text against a Python loop."""

import numpy as np
from evutils.io import EventReader
from timing import SHARED, command, compare, race

from eventreid_data import read_events, stream_events, write_events
from eventreid_data.boxes.manifest import LabelledRecording
from eventreid_data.pipeline.crop import crop
from eventreid_data.pipeline.settings import WorkOptions

ROAD = SHARED / "data/recordings/road-evt3.raw"


def long_recording(work, count):
    """A real 1280×720 clip, repeated at ten million events a second, with 20 people in view."""
    recording, boxes = work / f"road-{count}.raw", work / f"road-{count}.txt"
    if not boxes.exists():
        events = read_events(ROAD).events

        def parts():
            for first in range(0, count, len(events)):
                part = events.copy()
                part["t"] = (first + np.arange(len(part))) // 10
                yield part[: count - first]

        write_events(recording, parts(), 720, 1280, overwrite=True)
        boxes.write_text(
            "".join(
                f"{frame + 1},{person},{(61 * person + frame) % 1200},{25 * person},64,160\n"
                for frame in range(count // 333_000)
                for person in range(20)
            )
        )
    return recording, boxes


def cropping(work, count):
    recording, boxes = long_recording(work, count)
    store, options = work / "cropped", WorkOptions(overwrite=True)

    def by_evutils():
        with EventReader(recording, n_events=1 << 18) as reader:
            return sum(map(len, reader))

    ours, decoding, bare, whole, info = race(
        lambda: crop(LabelledRecording(recording, boxes), store, options=options),
        lambda: sum(map(len, stream_events(recording))),
        by_evutils,
        command("crop", recording, "--boxes", boxes, "-o", store, "--overwrite"),
        command("info", recording),
        rounds=1,
    )
    job = f"`crop()`, {count:,} EVT3 events to a store"
    compare(job, ours, "only decoding, `stream_events`", decoding)
    compare(job, ours, "only decoding, evutils", bare)
    compare("the same as a command", whole, "`eventreid info`, which decodes", info)


def text(work):
    path, recording = work / "events.txt", read_events(SHARED / "data/recordings/spinner-evt2.raw")
    write_events(path, recording.events, recording.height, recording.width, overwrite=True)

    def by_line():
        with path.open() as file:
            rows = (line.split() for line in file if line[0] != "#")
            return [(float(t), int(x), int(y), int(p)) for t, x, y, p in rows]

    ours, loop, numpy = race(lambda: read_events(path), by_line, lambda: np.loadtxt(path), rounds=3)
    job = f"`read_events`, {len(recording.events):,} lines of text"
    compare(job, ours, "a Python loop", loop)
    compare(job, ours, "`np.loadtxt`", numpy)


def run(work):
    cropping(work, 10_000_000)
    cropping(work, 100_000_000)
    text(work)
