"""Real event files: cropping against decoding, the check of the boxes, and text against polars."""

import numpy as np
import polars
from evutils.io import EventReader
from timing import SHARED, command, compare, race

from eventreid_data import read_events, stream_events, write_events
from eventreid_data.pipeline.crop import crop

ROAD = SHARED / "data/recordings/road-evt3.raw"
EVENTS_A_FRAME = 333_333  # ten million a second, at 30 frames a second


def long_recording(work, count):
    """A real 1280×720 clip, repeated at ten million events a second, with 20 boxes in view."""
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
                for frame in range(count // EVENTS_A_FRAME)
                for person in range(20)
            )
        )
    return recording, boxes


def cropping(work, count):
    recording, boxes = long_recording(work, count)
    store, how = work / "cropped", {"boxes": boxes, "fps": 30, "overwrite": True}

    def by_evutils():
        with EventReader(recording, n_events=1 << 18) as reader:
            return sum(map(len, reader))

    ours, unchecked, decoding, bare, whole, info = race(
        lambda: crop(recording, store, **how),
        lambda: crop(recording, store, **how, check_boxes=False),
        lambda: sum(map(len, stream_events(recording))),
        by_evutils,
        command("crop", recording, "--boxes", boxes, "--fps", 30, "-o", store, "--overwrite"),
        command("info", recording),
        rounds=1,
    )
    job = f"`crop()`, {count:,} EVT3 events to a store"
    compare(job, ours, "only decoding, `stream_events`", decoding)
    compare(job, ours, "only decoding, evutils", bare)
    compare(job, ours, "the same without checking the boxes", unchecked)
    compare("the same as a command", whole, "`eventreid info`, which decodes", info)


def text(work):
    path, recording = work / "events.txt", read_events(SHARED / "data/recordings/spinner-evt2.raw")
    write_events(path, recording.events, recording.height, recording.width, overwrite=True)
    schema = {"t": polars.Float64, "x": polars.Int16, "y": polars.Int16, "p": polars.Int8}
    layout = {"separator": " ", "comment_prefix": "#", "has_header": False, "schema": schema}
    ours, theirs = race(lambda: read_events(path), lambda: polars.read_csv(path, **layout))
    compare(f"`read_events`, {len(recording.events):,} lines of text", ours, "polars", theirs)


def run(work):
    cropping(work, 10_000_000)
    cropping(work, 100_000_000)
    text(work)
