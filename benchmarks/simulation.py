"""The pixel model and accumulation, in memory."""

from functools import partial
from importlib.util import find_spec

import eventcv
import numpy as np
import tonic
from evutils.dense import histogram
from evutils.types import Event_dtype
from timing import SHARED, compare, race

from eventreid_data import Sensor, accumulate, simulate
from eventreid_data.media.footage import ImageFiles
from eventreid_data.media.images import resize
from eventreid_data.simulation.upstream import emulator_class


def ward_clips(height, width, people=range(30, 34)):
    """A person's crops from all cameras make one clip, about as long as a MARS tracklet."""
    folders = sorted(each for each in (SHARED / "data/ward").iterdir() if each.is_dir())
    for person in people:
        cameras = map(ImageFiles.in_folder, sorted(folders[person].iterdir()))
        pictures = (picture for camera in cameras for _, picture in camera.play(25))
        yield np.stack([resize(picture.grey(), height, width) for picture in pictures])


def by_eventcv(images):
    return eventcv.simulate(images, fps=25, upsample="off")


def by_v2e(images):
    emulator = emulator_class()(**vars(Sensor()), device="cpu")
    for index, image in enumerate(images):
        emulator.generate_events(image.astype(np.float32), index / 25)


def simulation(height, width):
    clips = list(ward_clips(height, width))
    peers = {"eventcv": by_eventcv} | ({"v2e's emulator": by_v2e} if find_spec("v2ecore") else {})

    def on_every_clip(engine):
        for clip in clips:
            engine(clip)

    engines = (partial(simulate, fps=25), *peers.values())
    times = race(*(partial(on_every_clip, engine) for engine in engines), rounds=2)
    ours, *theirs = (each / sum(map(len, clips)) for each in times)
    for peer, seconds in zip(peers, theirs, strict=True):
        compare(f"`simulate`, an image of {height}×{width}", ours, peer, seconds)


def accumulation(count, height, width, window_us=40_000):
    events = simulate(np.concatenate(list(ward_clips(height, width, range(8)))), 25)[:count].copy()
    assert len(events) == count
    columns = {name: events[name] for name in "xytp"}
    for_evutils = np.empty(count, Event_dtype)
    for name, column in columns.items():
        for_evutils[name] = column
    table = np.stack(list(columns.values()), 1)
    stream = eventcv.from_numpy(table, sensor_size=(width, height), time_unit="us")
    edges = np.arange(0, events["t"][-1] + window_us + 1, window_us)
    cuts = columns["t"].searchsorted(edges)  # not timed, in evutils' favour
    to_frame = tonic.transforms.ToFrame((width, height, 2), window_us, include_incomplete=True)
    peers = {
        "tonic": lambda: to_frame(events),
        "evutils": lambda: [histogram(p, width, height) for p in np.split(for_evutils, cuts[1:-1])],
        "eventcv": lambda: [
            stream.time_window(t, t + window_us).flatten().numpy() for t in edges[:-1].tolist()
        ],
    }
    ours, *theirs = race(
        partial(accumulate, events, height, width, window_us=window_us),
        *peers.values(),
        rounds=2 if count > 10**6 else 20,
    )
    for peer, seconds in zip(peers, theirs, strict=True):
        compare(f"`accumulate`, {count:,} events", ours, peer, seconds)


def run(work):
    simulation(256, 128)
    simulation(128, 64)
    accumulation(200_000, 128, 64)
    accumulation(10_000_000, 256, 128)
