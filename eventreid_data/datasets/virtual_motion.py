"""Training clips that are simulated afresh from a store's pictures, by a random sensor."""

import numpy as np

from .._support.arrays import Array
from ..simulation.sensor import Sensor
from ..simulation.simulator import Simulator
from ..simulation.virtual_motion import moved

_REACH = np.array([0.055, 0.008])  # how far a picture strays, as shares of its width and height
_THRESHOLDS = (0.12, 0.35)
_STILL_SHARE = 0.5


def simulated_clip(pictures: Array, frame_us: int, seed: int) -> Array:
    """`(T, 2, H, W)` counts from `(T + 1, H, W)` grey pictures, each moved a little at random.

    In half the clips the person holds the pose of the last picture, and only the movement shows.
    """
    random = np.random.default_rng(seed)
    count, height, width = pictures.shape
    if random.random() < _STILL_SHARE:
        pictures = pictures[[-1] * count]
    poses = np.tile(np.eye(2, 3), (count, 1, 1))
    poses[:, :, 2] = random.uniform(-1, 1, (count, 2)) * _REACH * (width, height)
    threshold = random.uniform(*_THRESHOLDS)
    camera = Simulator(height, width, Sensor(pos_thres=threshold, neg_thres=threshold), seed)
    frames = [
        camera.counts([(step * frame_us, moved(picture, pose))])
        for step, (picture, pose) in enumerate(zip(pictures, poses, strict=True))
    ]
    return np.stack(frames[1:])  # the first picture only sets the pixels' levels
