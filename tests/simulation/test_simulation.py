import json

import numpy as np
import pytest
from helpers import IDEAL, noise
from hypothesis import given
from hypothesis import strategies as st

from eventreid_data import InputError, Sensor, Simulator, accumulate, simulate
from eventreid_data.events.array import join_events
from eventreid_data.simulation.sensor import PRESETS


@pytest.fixture(scope="module")
def v2e(shared):
    folder = shared / "data/v2e"
    return json.loads((folder / "reference.json").read_text()), np.load(folder / "reference.npz")


def sensor_of(case):
    return Sensor(**{name: case[name] for name in vars(Sensor()) if name in case})


@pytest.mark.parametrize("name", ["ideal", "uneven", "lowpass", "refractory"])
def test_events_are_those_of_v2e(v2e, name):
    case, arrays = v2e[0]["exact"][name], v2e[1]
    events = simulate(arrays["images"], case["fps"], sensor_of(case))
    edges_us = np.arange(16) * 1_000_000 // case["fps"]
    assert np.array_equal(accumulate(events, 128, 64, edges_us=edges_us), arrays[f"{name}_counts"])
    t, x, y, p = arrays[f"{name}_events"].T
    ours = events[np.lexsort([events[field] for field in "tpxy"])]
    assert np.abs(ours["t"] + 1 - t[np.lexsort([t, p, x, y])]).max() <= 2


@pytest.mark.parametrize("scene", ["images", "first_image_400_times"])
@pytest.mark.parametrize("preset", ["default", "clean", "noisy"])
def test_presets_have_the_statistics_of_v2e(v2e, preset, scene):
    expected, images = v2e[0]["statistical"][preset][scene], v2e[1]["images"]
    images = images if scene == "images" else images[[0] * 400]
    runs = [simulate(images, 25, Sensor.preset(preset), seed)["p"] for seed in range(12)]
    for name, polarity in (("off", False), ("on", True)):
        mean, deviation = expected[f"{name}_mean"], expected[f"{name}_std"]
        ours = np.mean([(each == polarity).sum() for each in runs])
        assert abs(ours - mean) <= 3 * max(deviation, mean**0.5)


def test_a_step_falls_between_its_two_images():
    images = np.full((10, 4, 4), 30, np.uint8)
    images[5:] = 200
    times = simulate(images, 25, IDEAL)["t"]
    assert 160_000 <= times.min() <= times.max() < 200_000


def test_images_may_have_their_own_times():
    images = np.array([30, 30, 200], np.uint8).reshape(3, 1, 1)
    times = simulate(images, times_us=[0, 40_000, 120_000], sensor=IDEAL)["t"]
    assert 40_000 <= times.min() <= times.max() < 120_000


def test_doubling_a_pixel_gives_three_on_events():
    images = np.full((2, 3, 3), 50, np.uint8)
    images[1, 1, 2] = 100
    assert simulate(images, 25, IDEAL)[["x", "y", "p"]].tolist() == [(2, 1, True)] * 3


@pytest.mark.parametrize("chunk", [1, 7, 30])
def test_chunks_leave_no_trace(chunk):
    images, sensor = noise(30), Sensor.preset("noisy")
    timed = [(40_000 * index, image) for index, image in enumerate(images)]
    simulator = Simulator(16, 12, sensor, seed=3)
    parts = [simulator.events(timed[first : first + chunk]) for first in range(0, 30, chunk)]
    assert np.array_equal(join_events(parts), simulate(images, 25, sensor, seed=3))


def test_time_never_decreases_under_noise():
    assert np.diff(simulate(noise(50), 25, Sensor.preset("noisy"))["t"]).min() >= 0


def test_every_seed_repeats_and_seeds_differ():
    first, again, other = (simulate(noise(5), 25, seed=seed).tobytes() for seed in (0, 0, 1))
    assert first == again != other


@given(
    preset=st.sampled_from(list(PRESETS)),
    threshold=st.sampled_from([0.01, 0.2, 1]),
    refractory_s=st.sampled_from([0, 0.0005, 0.01, 0.1]),
    fps=st.sampled_from([1, 25, 29.97, 1000, 1e6]),
    size=st.tuples(st.integers(1, 9), st.integers(1, 9)),
)
def test_counting_equals_listing(preset, threshold, refractory_s, fps, size):
    sensor = Sensor.preset(preset, pos_thres=threshold, refractory_period_s=refractory_s)
    images, times = noise(4, *size), np.rint(np.arange(4) * 1e6 / fps).astype(int)
    counting = Simulator(*size, sensor)
    frames = [counting.counts([timed]) for timed in zip(times, images, strict=True)][1:]
    events = simulate(images, fps, sensor)
    assert np.array_equal(frames, accumulate(events, *size, edges_us=times))
    assert np.sum(frames) == len(events)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: simulate(noise(3) / 255, 25), "uint8"),
        (lambda: simulate(noise(3)), "`fps` or `times_us`"),
        (lambda: simulate(noise(3), times_us=[0, 5, 5]), "must rise"),
        (lambda: Sensor(pos_thres=0), "pos_thres"),
        (lambda: Sensor(cutoff_hz=float("nan")), "cutoff_hz"),
        (lambda: Simulator(9000, 10), "8,192"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize("rate_hz", [0.05, 2, 30])
def test_shot_noise_has_its_rate_and_no_pattern(rate_hz):
    """The rates lie on both sides of the switch between the two ways of drawing it."""
    images = np.zeros((201, 64, 64), np.uint8)
    images[:, 32:] = 255
    events = simulate(images, 25, Sensor.preset("ideal", shot_noise_rate_hz=rate_hz))
    frames = accumulate(events, 64, 64, window_us=40_000, start_us=0, end_us=8_000_000)
    for half, brightness in ((frames[..., :32, :], 20 / 275), (frames[..., 32:, :], 1)):
        chance = rate_hz / 2 * 0.04 * (1 - 0.75 * brightness)
        off, on = half[:, 0], half[:, 1]
        pairs = (off * on, on[1:] * on[:-1], on[..., 1:] * on[..., :-1])
        for hits, expected in ((off, chance), (on, chance), *((pair, chance**2) for pair in pairs)):
            assert abs(hits.sum() - expected * hits.size) < 5 * (expected * hits.size) ** 0.5 + 1


@given(refractory_us=st.sampled_from([500, 3000, 17_000]), seed=st.integers(0, 99))
def test_no_pixel_fires_within_its_refractory_period(refractory_us, seed):
    sensor = Sensor.preset("ideal", pos_thres=0.02, refractory_period_s=refractory_us / 1e6)
    events = simulate(noise(5, 9, 11, seed), 25, sensor)
    assert np.diff(events["t"]).min() >= 0
    by_pixel = events[np.lexsort([events[name] for name in "txy"])]
    same_pixel = (np.diff(by_pixel["x"]) == 0) & (np.diff(by_pixel["y"]) == 0)
    assert np.diff(by_pixel["t"])[same_pixel].min() >= refractory_us - 1


def test_a_clip_that_grows_busier_outgrows_its_room_and_loses_nothing():
    images = np.concatenate([noise(1)[[0] * 3], noise(6)])
    sensor, timed = Sensor(pos_thres=0.03), zip(range(0, 360_000, 40_000), images, strict=True)
    assert np.array_equal(simulate(images, 25, sensor), Simulator(16, 12, sensor).events(timed))
