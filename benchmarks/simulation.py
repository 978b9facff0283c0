"""The pixel model and accumulation, in memory."""

from functools import partial
from importlib.util import find_spec

import eventcv
import numpy as np
from evutils.dense import histogram
from evutils.types import Event_dtype
from timing import SHARED, compare, duration, race, row

from eventreid_data import Sensor, accumulate, simulate
from eventreid_data.media.footage import ImageFiles
from eventreid_data.media.images import resize
from eventreid_data.simulation.upstream import emulator_class

FPS = 25
SENSORS = {
    "quiet": Sensor(),
    "busy": Sensor(pos_thres=0.09, neg_thres=0.09),
    "noisy": Sensor(leak_rate_hz=1, shot_noise_rate_hz=10),
}


def ward_clips(height, width, people=range(30, 34)):
    """A person's crops from all cameras make one clip, about as long as a MARS tracklet."""
    folders = sorted(each for each in (SHARED / "data/ward").iterdir() if each.is_dir())
    for person in people:
        cameras = map(ImageFiles.in_folder, sorted(folders[person].iterdir()))
        pictures = (picture for camera in cameras for _, picture in camera.play(FPS))
        yield np.stack([resize(picture.grey(), height, width) for picture in pictures])


def by_eventcv(images, scale, sensor, upsample="off", fps=FPS):
    """With our sensor's settings, but for thresholds that are `scale` times ours."""
    return eventcv.simulate(
        images,
        fps=fps,
        upsample=upsample,
        pos_thres=scale * sensor.pos_thres,
        neg_thres=scale * sensor.neg_thres,
        sigma_thres=scale * sensor.sigma_thres,
        refractory_us=round(sensor.refractory_period_s * 1e6),
        cutoff_hz=sensor.cutoff_hz,
        leak_rate_hz=sensor.leak_rate_hz,
        shot_noise_rate_hz=sensor.shot_noise_rate_hz,
    )


def by_eventify(images, scale):
    """It only subtracts each image from the next: no memory, no noise, and no time order."""
    from eventify import frame_to_event_tuples

    return np.concatenate(
        [
            frame_to_event_tuples(images[at], images[at + 1], at * 40_000, (at + 1) * 40_000, scale)
            for at in range(len(images) - 1)
        ]
    )


def by_v2e(images):
    emulator = emulator_class()(**vars(Sensor()), device="cpu")
    steps = (
        emulator.generate_events(image.astype(np.float32), index / FPS)
        for index, image in enumerate(images)
    )
    return np.concatenate([events for events in steps if events is not None])


def with_as_many_events(peer, scale, clips, ours):
    """The peer, with its thresholds scaled until it makes about as many events as we do."""
    wanted = sum(len(ours(clip)) for clip in clips)
    for _ in range(4):
        excess = sum(len(peer(clip, scale)) for clip in clips) / wanted
        if abs(excess - 1) < 0.03:
            break
        scale *= excess
    return partial(peer, scale=scale)


def against(job, clips, ours, peers):
    """A row for each peer, with the time and the events for one image."""
    images, events = sum(map(len, clips)), {}

    def on_every_clip(engine):
        events[engine] = sum(len(engine(clip)) for clip in clips) / images

    engines = (ours, *peers.values())
    our_s, *their_s = race(*(partial(on_every_clip, each) for each in engines), rounds=3)

    def cell(engine, seconds):
        return f"{duration(seconds / images)}, {round(events[engine], -2):,.0f} events"

    for (name, peer), seconds in zip(peers.items(), their_s, strict=True):
        row(job, cell(ours, our_s), name, cell(peer, seconds), f"{seconds / our_s:.2f}")


def simulation(height, width):
    clips = list(ward_clips(height, width))
    for name, sensor in SENSORS.items():
        ours = partial(simulate, fps=FPS, sensor=sensor)
        matched = partial(with_as_many_events, clips=clips, ours=ours)
        # eventcv linearises sRGB first, which makes contrasts about 2.2 times as large.
        peers = {"eventcv": matched(partial(by_eventcv, sensor=sensor), 2.2)}
        if name == "quiet" and find_spec("eventify"):
            peers["eventify-dvs"] = matched(by_eventify, sensor.pos_thres)
        if name == "quiet" and find_spec("v2ecore"):
            peers["v2e's emulator"] = by_v2e
        against(f"`simulate`, {name} sensor, an image of {height}×{width}", clips, ours, peers)


def noisy_preset(height, width):
    noisy, default = (partial(simulate, fps=FPS, sensor=each) for each in ("noisy", "default"))
    job = f"`simulate`, the `noisy` preset, an image of {height}×{width}"
    against(job, list(ward_clips(height, width)), noisy, {"the default preset": default})


def accumulation(count, height, width, window_us=40_000):
    """Only we have to find the windows: evutils and eventcv are given theirs ready cut."""
    clip = np.concatenate(list(ward_clips(height, width, range(8))))
    events = simulate(clip, FPS)[:count].copy()
    assert len(events) == count
    cuts = events["t"].searchsorted(np.arange(window_us, events["t"][-1] + 1, window_us))
    in_their_layout = np.empty(count, Event_dtype)
    for name in "xytp":
        in_their_layout[name] = events[name]
    for_evutils = np.split(in_their_layout, cuts)
    for_eventcv = [
        eventcv.from_numpy(table, sensor_size=(width, height), time_unit="us")
        for table in np.split(np.stack([events[name] for name in "xytp"], 1), cuts)
    ]
    peers = {
        "evutils, given cut windows": lambda: [histogram(w, width, height) for w in for_evutils],
        "eventcv, given cut windows": lambda: [each.flatten().numpy() for each in for_eventcv],
    }
    if find_spec("tonic"):
        from tonic.transforms import ToFrame

        to_frame = ToFrame((width, height, 2), window_us, include_incomplete=True)
        peers["tonic"] = lambda: to_frame(events)
    ours = partial(accumulate, events, height, width, window_us=window_us)
    for name, peer in peers.items():
        our_s, their_s = race(ours, peer, rounds=3 if count > 10**6 else 20)
        compare(f"`accumulate`, {count:,} events", our_s, name, their_s)


def run(work):
    simulation(256, 128)
    simulation(128, 64)
    noisy_preset(256, 128)
    accumulation(200_000, 128, 64)
    accumulation(10_000_000, 256, 128)
