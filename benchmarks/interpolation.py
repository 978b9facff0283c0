"""How far 5 ms frames lie from the truth when only every eighth image is known."""

from itertools import pairwise

import cv2
import numpy as np
from simulation import ward_clips
from timing import header, row

from eventreid_data import Sensor, accumulate, simulate


def frames(images, fps, upsample=1):
    events = simulate(images, fps, Sensor.preset("ideal"), upsample=upsample)
    return accumulate(events, 256, 128, window_us=5000, start_us=0, end_us=400_000).astype(int)


def moved(picture, px):
    """It slides by `px` and turns a little, so that the flow differs from place to place."""
    matrix = cv2.getRotationMatrix2D((64, 128), px / 8, 1)
    matrix[:, 2] += 0.9 * px, 0.44 * px
    return cv2.warpAffine(picture, matrix, (128, 256), borderMode=cv2.BORDER_REFLECT)


def blended(known):
    """Each known image fades into the next in eight steps."""
    fades = [
        (1 - step / 8) * before + step / 8 * after
        for before, after in pairwise(known)
        for step in range(8)
    ]
    return np.rint([*fades, known[-1]]).astype(np.uint8)


if __name__ == "__main__":
    header("Pixels of motion between images", "No interpolation", "Blending", "Flow")
    pictures = [clip[0] for clip in ward_clips(256, 128)]
    for speed in (2, 4, 8):
        errors, events = np.zeros(3), 0
        for picture in pictures:
            scene = np.stack([moved(picture, step * speed / 8) for step in range(81)])
            truth, known = frames(scene, 200), scene[::8]
            guesses = frames(known, 25), frames(blended(known), 200), frames(known, 25, upsample=8)
            errors += [np.abs(guess - truth).sum() for guess in guesses]
            events += truth.sum()
        row(speed, *(f"{each / events:.2f}" for each in errors))
