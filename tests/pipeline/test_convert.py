import json
import shutil
import subprocess
import sys

import h5py
import numpy as np
import PIL.Image
import pytest
from helpers import EVENTREID, IDEAL, contents, noise, save_images, save_people

from eventreid_data import InputError, Sensor, accumulate, open_store, simulate
from eventreid_data.events.windows import Windows
from eventreid_data.pipeline.convert import convert
from eventreid_data.pipeline.settings import ConvertSettings, WorkOptions


@pytest.fixture
def converted(cli, tmp_path):
    """Convert one tracklet, saved by `save` or given as images, and open the store."""

    def run(images, *options, name="store"):
        folder = tmp_path / f"{name}-source/1/cam1"
        images(folder) if callable(images) else save_images(folder, images)
        cli("convert", "folder", folder.parents[1], "-o", tmp_path / name, *options)
        return open_store(tmp_path / name)

    return run


@pytest.mark.parametrize("fps", [25, 30, 29.97])
def test_twenty_images_give_nineteen_even_frames(converted, fps):
    images = np.full((20, 8, 40), 20, np.uint8)
    for index, image in enumerate(images):
        image[:, : index + 1] = 200
    sums = converted(images, "--fps", fps, "--sensor", "ideal").frames("1/cam1").sum((1, 2, 3))
    assert sums.tolist() == [8 * 11] * 19


def test_a_uniform_size_is_kept(converted):
    store = converted(noise(3, 37, 91))
    assert (store.height, store.width) == store.frames("1/cam1").shape[2:] == (37, 91)


def test_equal_images_give_empty_frames(converted):
    frames = converted(noise(1)[[0] * 20], "--sensor", "clean").frames("1/cam1")
    assert (len(frames), frames.sum()) == (19, 0)


def test_images_go_in_numeric_order_and_litter_is_ignored(converted):
    def save(folder):
        folder.mkdir(parents=True)
        for name, image in zip(("1.png", "2.PNG", "10.png"), noise(3), strict=True):
            PIL.Image.fromarray(image).save(folder / name)
        for name in (".DS_Store", "._1.png", "Thumbs.db"):
            (folder / name).write_bytes(b"litter")

    expected = accumulate(simulate(noise(3), 25, IDEAL), 16, 12, window_us=40_000)
    assert np.array_equal(converted(save, "--sensor", "ideal").frames("1/cam1"), expected)


@pytest.mark.parametrize(
    "saved",
    [
        lambda grey: np.stack([grey] * 3, -1),
        lambda grey: np.stack([grey] * 3 + [np.full_like(grey, 255)], -1),
        lambda grey: grey.astype(np.uint16) * 257,
    ],
)
def test_rgb_rgba_and_16_bits_read_as_grey_does(converted, saved):
    assert contents(converted(saved(noise(3)), name="ü 人")) == contents(converted(noise(3)))


def test_workers_and_kept_events_do_not_change_the_frames(cli, pictures, store, tmp_path):
    size = ("--height", 64, "--width", 64)
    for workers in (1, 2):
        cli(
            "convert",
            "folder",
            pictures,
            "-o",
            tmp_path / f"{workers}",
            *size,
            "--workers",
            workers,
        )
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    counted, listed = open_store(tmp_path / "1"), open_store(store)
    for tracklet in listed.tracklets:
        expected = accumulate(listed.events(tracklet.key), 64, 64, window_us=40_000, start_us=0)
        assert np.array_equal(counted.frames(tracklet.key), expected)


def test_recorded_settings_reproduce_a_store(cli, tmp_path):
    root = save_people(tmp_path / "root")
    options = ("--seed", 7, "--count", 900, "--occlusion", "--low-light", "--pos_thres", 0.3)
    cli("blur", "folder", root, "-o", tmp_path / "first", *options)
    settings = ConvertSettings.from_record(open_store(tmp_path / "first").settings)
    assert contents(convert("folder", root, tmp_path / "again", settings)) == contents(
        tmp_path / "first"
    )


def test_other_settings_are_refused_by_name(cli, tmp_path):
    command = ("convert", "folder", save_people(tmp_path / "root"), "-o", tmp_path / "store")
    cli(*command)
    before = contents(tmp_path / "store")
    assert "pos_thres was 0.2, not 0.3" in cli(*command, "--pos-thres", 0.3, fails=True)
    assert contents(tmp_path / "store") == before
    cli(*command, "--pos-thres", 0.3, "--overwrite")
    assert contents(tmp_path / "store") != before


def test_a_cut_jpeg_stops_the_run_until_it_is_skipped_or_mended(cli, tmp_path):
    root = save_people(tmp_path / "root")
    broken = save_images(root / "3/cam1", noise(3, 128, 64), "{}.JPG") / "2.JPG"
    whole = broken.read_bytes()
    broken.write_bytes(whole[: len(whole) // 2])
    command = ("convert", "folder", root, "-o", tmp_path / "store", "--workers", 1)
    assert str(broken) in cli(*command, fails=True)
    assert json.loads(cli("info", tmp_path / "store", "--json"))["tracklets"] == 4
    assert "unfinished" in cli("train", tmp_path / "store", "-o", tmp_path / "run", fails=True)
    assert "left out     3/cam1" in cli(*command, "--skip-bad")
    broken.write_bytes(whole)
    cli(*command)
    assert len(open_store(tmp_path / "store").tracklets) == 5


def test_a_single_image_does_not_stop_a_run(converted):
    assert converted(noise(1), "--keep-events").frames("1/cam1").shape == (0, 2, 16, 12)


def test_nothing_of_the_user_is_written_over(cli, tmp_path):
    root = save_people(tmp_path / "root")
    assert "apart" in cli("convert", "folder", root, "-o", root / "store", fails=True)
    other = shutil.copytree(root, tmp_path / "other")
    assert "other files" in cli("convert", "folder", root, "-o", other, "--overwrite", fails=True)


def test_plain_h5py_reads_a_store_in_the_layout_of_dsec(store):
    opened = open_store(store)
    tracklet = opened.tracklets[0]
    events = opened.events(tracklet.key)
    with h5py.File(store / "shards/00000.h5") as file:
        group = file["1%2Fcam1"]
        assert np.array_equal(group["frames"], opened.frames(tracklet.key))
        times = group["events/t"][:]
        assert np.array_equal(times + group["t_offset"][()], events["t"])
        marks = np.arange(len(group["ms_to_idx"])) * 1000
        assert np.array_equal(group["ms_to_idx"], np.searchsorted(times, marks))


def test_help_and_conversion_need_neither_torch_nor_a_network(tmp_path):
    script = f"""
import sys
from eventreid_cli.main import main
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(3))
main(["--help"], standalone_mode=False)
assert not {{"torch", "numba", "cv2", "h5py"}} & set(sys.modules)
root, store = {str(save_people(tmp_path / "root"))!r}, {str(tmp_path / "store")!r}
main(["blur", "folder", root, "-o", store, "--workers", "1"], standalone_mode=False)
assert "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_v2e_engine_says_how_to_install_it(cli, pictures, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "v2ecore.emulator", None)
    error = cli("convert", "folder", pictures, "-o", tmp_path / "s", "--engine", "v2e", fails=True)
    assert "pip install --no-deps git+https://github.com/SensorsINI/v2e" in error


def test_the_v2e_engine_gives_the_same_frames(converted):
    pytest.importorskip("v2ecore.emulator")
    theirs = converted(noise(5), "--sensor", "ideal", "--engine", "v2e", name="v2e")
    assert contents(theirs) == contents(converted(noise(5), "--sensor", "ideal"))


@pytest.mark.parametrize(
    "windows", [(), ("--window-ms", 15), ("--count", 700), ("--bins", 3, "--voxel-bins", 4)]
)
def test_accumulating_kept_events_equals_converting_again(cli, tmp_path, windows):
    command = ("convert", "folder", save_people(tmp_path / "root"), "--upsample", 4, "--keep-rgb")
    cli(*command, "-o", tmp_path / "kept", "--keep-events", "--count", 5000)
    cli(*command, "-o", tmp_path / "direct", *windows)
    cli("accumulate", tmp_path / "kept", "-o", tmp_path / "again", *windows)
    assert contents(tmp_path / "again") == contents(tmp_path / "direct")


def test_uninterpolated_events_fill_only_windows_on_the_image_grid(cli, store, tmp_path):
    command = ("accumulate", store, "-o", tmp_path / "again")
    for windows in (("--window-ms", 10), ("--count", 500), ("--voxel-bins", 3)):
        assert "--upsample auto" in cli(*command, *windows, fails=True)
    cli(*command, "--window-ms", 80)
    pairs = open_store(store).frames("1/cam1").reshape(3, 2, 2, 64, 64).sum(1)
    assert np.array_equal(open_store(tmp_path / "again").frames("1/cam1"), pairs)


def test_ward_converts(cli, shared, tmp_path):
    cli("convert", "folder", shared / "data/ward", "-o", tmp_path / "ward")
    facts = json.loads(cli("info", tmp_path / "ward", "--json"))
    assert [facts[n] for n in ("tracklets", "frames", "height", "width")] == [150, 3343, 128, 64]
    assert len(facts["splits"]) == 10


def test_keywords_do_what_settings_do(tmp_path):
    root = save_people(tmp_path / "root", [1])
    settings = ConvertSettings(
        windows=Windows(window_us=20_000), sensor=Sensor.preset("noisy", pos_thres=0.3), seed=2
    )
    spelled_out = convert("folder", root, tmp_path / "a", settings, WorkOptions(workers=1))
    keywords = {"window_ms": 20, "sensor": "noisy", "pos_thres": 0.3, "workers": 1}
    base = ConvertSettings(windows=Windows(count=5), seed=2)
    assert (
        convert("folder", root, tmp_path / "b", base, **keywords).settings == spelled_out.settings
    )
    with pytest.raises(InputError, match="did you mean `keep_events`"):
        convert("folder", root, tmp_path / "c", keep_event=True)


def test_kept_grey_is_what_the_sensor_saw(converted):
    assert np.array_equal(converted(noise(3), "--keep-grey").grey("1/cam1", range(3)), noise(3))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on memory")
def test_the_largest_pictures_under_a_memory_cap_give_one_line(tmp_path):
    images = [np.full((8192, 8192), level, np.uint8) for level in (50, 150)]
    folder = save_images(tmp_path / "root/1/c1", images, "{}.jpg")
    command = [*EVENTREID, "simulate", folder, "--fps", "25", "-o", tmp_path / "e.h5"]
    capped = ["sh", "-c", 'ulimit -v 3000000; exec "$@"', "sh", *command]
    result = subprocess.run(capped, capture_output=True, text=True)
    assert result.stderr.startswith("Error: out of memory")
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
