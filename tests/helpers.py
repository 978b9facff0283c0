"""Small inputs that many tests build."""

import sys
from pathlib import Path

import numpy as np
import PIL.Image

from eventreid_data import Sensor, open_store
from eventreid_data.demo.figures import walk
from eventreid_data.events.array import make_events

IDEAL = Sensor.preset("ideal")
EVENTREID = [sys.executable, "-c", "from eventreid_cli.main import main; main()"]
TINY_TRAINING = ("--clip-len", 2, "--people-per-batch", 2, "--clips-per-person", 2)


def save_images(folder, images, name="{:04d}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(images, 1):
        PIL.Image.fromarray(image).save(folder / name.format(number))
    return folder


def save_people(root, people=(1, 2), cameras=("cam1", "cam2"), length=4):
    for number, person in enumerate(people):
        for place, camera in enumerate(cameras):
            save_images(root / str(person) / camera, walk(number, place, length))
    return root


def noise(count, height=16, width=12, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, height, width), np.uint8)


def events_of(*rows):
    """From `(t, x, y, p)` rows."""
    t, x, y, p = np.array(rows, np.int64).reshape(-1, 4).T
    return make_events(x, y, t, p)


def random_events(count, height, width, span_us, seed=0, start_us=0):
    random = np.random.default_rng(seed)
    times = np.sort(random.integers(0, span_us, count)) + start_us
    x, y, p = (random.integers(0, side, count) for side in (width, height, 2))
    return make_events(x, y, times, p)


def plain_counts(events, height, width):
    frame = np.zeros((2, height, width), int)
    np.add.at(frame, (events["p"].astype(int), events["y"], events["x"]), 1)
    return frame


def contents(store):
    """Everything that a store holds, in a form that `==` compares."""
    store = open_store(store)
    readers = [store.frames, store.edges_us]
    readers += [store.events] * store.has_events + [store.rgb] * store.has_rgb
    return {
        (each.key, each.person, each.camera, each.event_count): [
            read(each.key).tobytes() for read in readers
        ]
        for each in store.tracklets
    }


def flip_byte(path: Path, place=None):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if place is None else place] ^= 0x10
    path.write_bytes(data)
