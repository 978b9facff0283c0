"""Made-up recordings in which we know where everyone is."""

import logging
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from eventreid_data import write_events
from eventreid_data.events.array import join_events, make_events, sort_events

HEIGHT, WIDTH, BOX_HEIGHT, BOX_WIDTH = 240, 320, 50, 20
EVENTS_A_BOX = 20


@dataclass
class Scene:
    """`places[frame, person]` is the left and the top of a box, which holds 20 events."""

    places: np.ndarray
    starts_us: np.ndarray

    @classmethod
    def walking(cls, frames=120, people=2, fps=30, start_us=0, speed=4, seed=0):
        """Each walks in a lane of their own, at a changing pace, and turns at the walls."""
        random = np.random.default_rng(seed)
        paces = speed * np.repeat(random.uniform(0.5, 1.5, (frames // 10 + 1, people)), 10, 0)
        walked = random.uniform(0, 600, people) + paces[:frames].cumsum(0)
        lefts = np.abs(walked % 580 - 290).astype(int) + 5
        tops = np.broadcast_to(10 + 75 * np.arange(people), lefts.shape)
        starts_us = start_us + np.rint(np.arange(frames + 1) * 1e6 / fps).astype(int)
        return cls(np.stack([lefts, tops], -1), starts_us)

    @property
    def event_count(self):
        return self.places[..., 0].size * EVENTS_A_BOX

    def events(self, noise=0):
        """With one event in a corner at the very start, and `noise` more all over."""
        random = np.random.default_rng(1)
        frames, people, _ = self.places.shape
        shape = (frames, people, EVENTS_A_BOX)
        x = self.places[..., :1] + random.integers(0, BOX_WIDTH, shape)
        y = self.places[..., 1:] + random.integers(0, BOX_HEIGHT, shape)
        t = random.integers(self.starts_us[:-1, None, None], self.starts_us[1:, None, None], shape)
        stray = [random.integers(0, side, noise + 1) for side in (WIDTH, HEIGHT)]
        stray.append(random.integers(*self.starts_us[[0, -1]], noise + 1))
        stray[0][0], stray[1][0], stray[2][0] = 0, 0, self.starts_us[0]
        parts = [(x.ravel(), y.ravel(), t.ravel()), stray]
        return sort_events(join_events([make_events(*part, part[2] % 2) for part in parts]))

    def record(self, path, noise=0):
        write_events(path, self.events(noise), HEIGHT, WIDTH)
        return path

    def boxes(self, first_frame=0):
        """Frame, person, left and top, all counted from 0."""
        for frame, person in np.ndindex(self.places.shape[:2]):
            if frame >= first_frame:
                yield frame, person, *self.places[frame, person].tolist()

    def mot(self, path, scale=1, first_frame=0, first_number=1, only=None):
        path.parent.mkdir(exist_ok=True)
        path.write_text(
            "".join(
                f"{frame + first_number},{person + 1},{left * scale + 1},{top * scale + 1},"
                f"{BOX_WIDTH * scale},{BOX_HEIGHT * scale},1,-1,-1,-1\n"
                for frame, person, left, top in self.boxes(first_frame)
                if only in (None, person)
            )
        )
        return path

    def yolo(self, folder, name, first_frame=0):
        """`name` turns a frame that counts from 0 into a file's name."""
        folder.mkdir(parents=True)
        for frame, _, left, top in self.boxes(first_frame):
            centre = (left + BOX_WIDTH / 2) / WIDTH, (top + BOX_HEIGHT / 2) / HEIGHT
            with (folder / name(frame)).open("a") as file:
                print(0, *centre, BOX_WIDTH / WIDTH, BOX_HEIGHT / HEIGHT, file=file)
        return folder


def events_in(store):
    return sum(tracklet.event_count for tracklet in store.tracklets)


@contextmanager
def said():
    """Yield a list that gathers what the library logs, whatever a command did to its logger."""
    lines, logger = [], logging.getLogger("eventreid_data")
    handler, level = logging.Handler(), logger.level
    handler.emit = lambda record: lines.append(record.getMessage())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield lines
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
