import numpy as np
import pytest
from helpers import contents, save_people

from eventreid_data import open_store
from eventreid_data.degrade import DEGRADATIONS, AverageBlur, LineBlur, Occlusion, line_kernel
from eventreid_data.demo.figures import walk


def applied(degradation, images, seed=0):
    return np.array(list(degradation.apply(iter(images), np.random.default_rng(seed))))


@pytest.mark.parametrize("name", DEGRADATIONS)
def test_every_degradation_repeats_keeps_shape_and_spares_its_input(name):
    images = walk(1, 1, 5)
    result = applied(DEGRADATIONS[name](), images)
    assert (result.shape, result.dtype) == (images.shape, np.uint8)
    assert np.array_equal(result, applied(DEGRADATIONS[name](), images))
    assert np.array_equal(images, walk(1, 1, 5))
    assert not np.array_equal(result, images)


@pytest.mark.parametrize("angle", np.linspace(0, np.pi, 7))
def test_a_line_kernel_has_its_length_in_any_direction(angle):
    line = line_kernel(21, angle)
    y, x = np.indices(line.shape) - np.array(line.shape)[:, None, None] // 2
    assert line.sum() == pytest.approx(1)
    assert (12 * (line * (x**2 + y**2)).sum()) ** 0.5 == pytest.approx(21, rel=0.02)


def test_a_tracklet_has_one_direction_unless_asked():
    still = walk(1, 1, 1)[[0, 0]]
    assert np.array_equal(*applied(LineBlur(), still))
    assert not np.array_equal(*applied(LineBlur(per_image=True), still))


@pytest.mark.parametrize(("frames", "count"), [(3, 6), (4, 6), (5, 2), (1, 3)])
def test_averaging_is_centred(frames, count):
    levels = np.arange(count) ** 2 * 10
    before, after = (frames - 1) // 2, frames // 2
    expected = [levels[max(0, at - before) : at + after + 1].mean() for at in range(count)]
    images = np.broadcast_to(levels[:, None, None, None], (count, 2, 2, 3)).astype(np.uint8)
    assert applied(AverageBlur(frames), images)[:, 0, 0, 0] == pytest.approx(expected, abs=0.5)


def test_occlusion_is_a_grey_square_below_mid_height():
    rows, columns = np.nonzero(applied(Occlusion(), np.zeros((1, 128, 64, 3), np.uint8))[0, ..., 0])
    assert (np.ptp(rows), np.ptp(columns), len(rows)) == (25, 25, 26 * 26)
    assert rows.min() >= 64


def test_events_come_from_the_blurred_images_unless_asked(cli, tmp_path):
    root = save_people(tmp_path / "root")
    cli("convert", "folder", root, "-o", tmp_path / "sharp", "--keep-rgb")
    assert "degraded RGB" in cli("blur", "folder", root, "-o", tmp_path / "blurred")
    cli("blur", "folder", root, "-o", tmp_path / "sdcl", "--preset", "sdcl")
    sharp, blurred, sdcl = (open_store(tmp_path / name) for name in ("sharp", "blurred", "sdcl"))
    assert blurred.frames("1/cam1").sum() < 0.9 * sharp.frames("1/cam1").sum()
    assert np.array_equal(sdcl.frames("1/cam1"), sharp.frames("1/cam1"))
    assert (sdcl.rgb("1/cam1").min(), sdcl.rgb("1/cam1").max()) == (0, 255)
    assert contents(sdcl) != contents(sharp)


def test_low_light_darkens_and_makes_the_sensor_noisy(cli, tmp_path):
    root = save_people(tmp_path / "root")
    cli("blur", "folder", root, "-o", tmp_path / "dark", "--kernel", 0, "--low-light", 0.1)
    store = open_store(tmp_path / "dark")
    assert store.settings["degradations"] == {"low_light": {"gain": 0.1}}
    assert store.settings["sensor"]["shot_noise_rate_hz"] == 5
    assert np.allclose(store.rgb("1/cam1"), walk(0, 0, 4) * 0.1, atol=0.51)
