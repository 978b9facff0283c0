import cv2
import numpy as np
import pytest
from helpers import IDEAL, noise

from eventreid_data import accumulate, simulate
from eventreid_data.simulation.interpolation import interpolate
from eventreid_data.simulation.warping import Warp


def timed(images):
    return [(40_000 * index, image) for index, image in enumerate(images)]


def test_nine_images_doubled_are_seventeen():
    assert [t for t, _ in interpolate(timed(noise(9)), 2)] == list(range(0, 320_001, 20_000))


def test_a_cut_takes_two_steps():
    images = [np.full((64, 64), level, np.uint8) for level in (0, 255)]
    assert len(list(interpolate(timed(images), "auto"))) == 3


@pytest.mark.parametrize(("shift_px", "steps"), [(5, range(5, 9)), (24, [16]), (40, [16])])
def test_auto_takes_a_step_for_each_pixel_of_motion_but_at_most_16(shift_px, steps):
    scene = cv2.resize(noise(1, 16, 24)[0], (384, 256), interpolation=cv2.INTER_CUBIC)
    images = [scene[:, :320], scene[:, shift_px : 320 + shift_px]]
    assert len(list(interpolate(timed(images), "auto"))) - 1 in steps


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (200, 3), (31, 33), (17, 700)])
def test_any_size_can_be_interpolated(size):
    assert [each.shape for _, each in interpolate(timed(noise(2, *size)), 3)] == [size] * 4


def test_flow_halves_the_error_of_short_frames():
    y, x = np.mgrid[:96, :96]
    scene = [
        (128 + 50 * np.sin((x - step / 2) / 5) + 50 * np.cos((y + step / 4) / 7 + x / 20))
        for step in range(41)
    ]
    scene = np.array(scene, np.uint8)

    def frames(images, fps, upsample=1):
        events = simulate(images, fps, IDEAL, upsample=upsample)
        return accumulate(events, 96, 96, window_us=5000, start_us=0, end_us=200_000).astype(int)

    truth = frames(scene, 200)
    plain, flowed = (np.abs(frames(scene[::8], 25, steps) - truth).sum() for steps in (1, 8))
    assert flowed < plain / 2


@pytest.mark.parametrize("white", [255, 65535])
def test_warping_equals_opencv(white):
    before, after = noise(2, 37, 45).astype(np.min_scalar_type(white)) * (white // 255)
    flow = np.random.default_rng(0).integers(-9, 9, (37, 45, 2)).astype(np.float32)
    flow[:24] = 0
    places = np.dstack(np.indices((37, 45), np.float32)[::-1])
    early, late = (
        cv2.remap(
            np.float32(image),
            places + part * flow,
            None,
            cv2.INTER_LINEAR,
            None,
            cv2.BORDER_REPLICATE,
        )
        for image, part in ((before, -0.25), (after, 0.75))
    )
    assert np.abs(Warp(before, after, flow).at(0.25) - (0.75 * early + 0.25 * late)).max() <= 0.51
