import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import contents, save_people

from eventreid_data import InputError, open_store
from eventreid_data.degrade import (
    DEGRADATIONS,
    AverageBlur,
    LineBlur,
    Occlusion,
    degraded,
    line_kernel,
    register_degradation,
)
from eventreid_data.demo.figures import walk
from eventreid_data.pipeline.convert import convert
from eventreid_data.pipeline.settings import ConvertSettings


@dataclass(frozen=True)
class Grain:
    """As a user would write one."""

    name = "grain"
    share: float = 0.1

    def apply(self, images, random):
        return (image * (random.random(image.shape) > self.share) for image in images)


@pytest.fixture
def with_grain():
    register_degradation(Grain)
    yield
    del DEGRADATIONS["grain"]


def applied(degradation, images, seed=0):
    return np.array(list(degraded(iter(images), degradation, np.random.default_rng(seed))))


@pytest.mark.usefixtures("with_grain")
@pytest.mark.parametrize("name", [*DEGRADATIONS, "grain"])
def test_every_degradation_keeps_the_contract(name):
    """It changes the images, repeats, spares its input, takes 16 bits and survives the record."""
    settings, images = ConvertSettings(degradations=[name]), walk(1, 1, 5)
    (degradation,) = settings.degradations
    result = applied(degradation, images)
    assert not np.array_equal(result, images)
    assert np.array_equal(result, applied(degradation, images))
    assert np.array_equal(images, walk(1, 1, 5))
    assert np.abs(applied(degradation, images.astype(np.uint16) * 257) / 257 - result).max() <= 1
    assert ConvertSettings.from_record(settings.record()) == settings


@pytest.mark.usefixtures("with_grain")
def test_a_registered_degradation_is_a_choice_of_the_command(cli, tmp_path):
    root = save_people(tmp_path / "root", [1])
    cli("blur", "folder", root, "-o", tmp_path / "a", "--degrade", "grain", "--workers", 1)
    store = convert("folder", root, tmp_path / "b", degradations=Grain(), keep_rgb=True, workers=1)
    assert contents(tmp_path / "a") == contents(store)
    assert store.settings["degradations"] == {"grain": {"share": 0.1}}


def test_a_degradation_from_a_script_reaches_spawned_workers(tmp_path):
    (script := tmp_path / "mine.py").write_text(f"""
import multiprocessing
from dataclasses import dataclass
from eventreid_data.degrade import register_degradation
from eventreid_data.pipeline.convert import convert

@register_degradation
@dataclass
class Flat:
    name = "flat"
    level: int = 0

    def apply(self, images, random):
        assert multiprocessing.parent_process() and __name__ == "__mp_main__"
        return (image * 0 + self.level for image in images)

if __name__ == "__main__":
    spawn = multiprocessing.get_context("spawn")
    multiprocessing.get_context = lambda *_: spawn
    root = {str(save_people(tmp_path / "root", [1]))!r}
    convert("folder", root, "store", degradations=[Flat(7), "occlusion"], keep_rgb=True, workers=2)
""")
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True)
    assert np.unique(open_store(tmp_path / "store").rgb("1/cam2")).tolist() == [7]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda images: (image / 2 for image in images), "not float64"),
        (lambda images: (image[1:] for image in images), "of shape"),
        (lambda images: [next(images)], "fewer"),
        (lambda images: list(images) * 2, "more"),
    ],
)
def test_a_degradation_that_breaks_the_contract_is_named(change, cause):
    class Broken(Grain):
        def apply(self, images, random):
            return change(images)

    with pytest.raises(InputError, match=f"grain must yield one image.*{cause}"):
        applied(Broken(), walk(1, 1, 3))


def test_only_a_new_name_on_a_dataclass_can_be_registered():
    with pytest.raises(InputError, match="not a degradation"):
        register_degradation(dict)
    with pytest.raises(InputError, match="built-in"):
        register_degradation(type("Mine", (Grain,), {"name": "occlusion"}))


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
