from fractions import Fraction

import av
import faery
import numpy as np
import pytest
from evutils.io import EventReader
from helpers import IDEAL, noise, save_images

from eventreid_data import InputError, Sensor, open_store, read_events, simulate
from eventreid_data.media.times import read_times_us


def save_video(path, images, times_ms):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", 25, pix_fmt="gray")
        stream.codec_context.height, stream.codec_context.width = images.shape[1:]
        stream.codec_context.time_base = Fraction(1, 25 if path.suffix == ".avi" else 1000)
        for image, t_ms in zip(images, times_ms, strict=True):
            frame = av.VideoFrame.from_ndarray(image, "gray")
            frame.pts, frame.time_base = t_ms, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("ending", ["h5", "txt", "csv", "aedat4", "raw"])
def test_every_format_holds_what_simulate_gives(cli, tmp_path, ending):
    images, output = noise(4, 40, 50), tmp_path / f"events.{ending}"
    cli("simulate", save_images(tmp_path / "images", images), "-o", output, "--fps", 30)
    recording, expected = read_events(output), simulate(images, 30, upsample="auto")
    assert (recording.height, recording.width) == (40, 50)
    assert np.array_equal(recording.events, expected)
    if ending in ("csv", "aedat4", "raw"):
        theirs = faery.events_stream_from_file(output).to_array()
    elif ending == "txt":
        t, x, y, p = np.loadtxt(output).T
        theirs = {"t": np.rint(t * 1e6), "x": x, "y": y, "p": p}
    else:
        theirs = EventReader(output).read_all().to_aos()
    assert all(np.array_equal(theirs[name], expected[name]) for name in "xyp")


def test_the_flags_of_v2e_work(cli, tmp_path):
    flags = ("--dvs_params", "noisy", "--pos_thres", 0.3, "--refractory_period", 0.004)
    flags += (
        "--cutoff_hz=20",
        "--input_frame_rate",
        50,
        "--dvs_emulator_seed",
        4,
        "--disable_slomo",
    )
    cli("simulate", save_images(tmp_path / "images", noise(4)), "-o", tmp_path / "e.h5", *flags)
    sensor = Sensor.preset("noisy", pos_thres=0.3, refractory_period_s=0.004, cutoff_hz=20)
    assert np.array_equal(read_events(tmp_path / "e.h5").events, simulate(noise(4), 50, sensor, 4))


def test_uneven_times_are_kept(cli, tmp_path):
    times_ms, options = [0, 40, 130, 150], ("--sensor", "ideal", "--upsample", 1)
    expected = simulate(noise(4), times_us=np.array(times_ms) * 1000, sensor=IDEAL)
    video = save_video(tmp_path / "root/1/cam1/walk.mkv", noise(4), times_ms)
    cli("simulate", video, "-o", tmp_path / "video.h5", *options)
    assert np.array_equal(read_events(tmp_path / "video.h5").events, expected)

    (tmp_path / "times.txt").write_bytes(b"seconds\r\n0\r\n0,04\r\n\r\n0,13\r\n0,15\r\n")
    images = save_images(tmp_path / "images", noise(4))
    cli(
        "simulate",
        images,
        "-o",
        tmp_path / "images.h5",
        "--times",
        tmp_path / "times.txt",
        *options,
    )
    assert np.array_equal(read_events(tmp_path / "images.h5").events, expected)

    cli("convert", "folder", tmp_path / "root", "-o", tmp_path / "store")
    assert (open_store(tmp_path / "store").edges_us("1/cam1/walk.mkv") / 1000).tolist() == times_ms


@pytest.mark.parametrize("ending", ["avi", "mkv"])
@pytest.mark.parametrize("kept", [0.001, 0.6])
def test_a_cut_video_is_named_and_leaves_no_output(cli, tmp_path, ending, kept):
    video = save_video(tmp_path / f"cut.{ending}", noise(40, 48, 48), range(0, 1600, 40))
    video.write_bytes(video.read_bytes()[: int(kept * video.stat().st_size)])
    assert str(video) in cli(
        "simulate", video, "-o", tmp_path / "e.h5", "--upsample", 1, fails=True
    )
    assert list(tmp_path.iterdir()) == [video]


def test_an_existing_output_stays(cli, tmp_path):
    (output := tmp_path / "e.txt").write_text("mine")
    command = ("simulate", save_images(tmp_path / "images", noise(2)), "-o", output, "--fps", 25)
    assert "--overwrite" in cli(*command, fails=True)
    assert output.read_text() == "mine"


def test_a_part_is_chosen_as_v2e_chooses_it(cli, tmp_path):
    video = save_video(tmp_path / "walk.mkv", noise(8), range(0, 320, 40))
    part = ("--start_time", 0.07, "--stop_time", 0.2, "--crop", "(1, 2, 3, 4)", "--disable_slomo")
    cli("simulate", video, "-o", tmp_path / "e.h5", *part)
    recording = read_events(tmp_path / "e.h5")
    assert (recording.height, recording.width) == (9, 9)
    assert np.array_equal(recording.events, simulate(noise(8)[2:6, 3:-4, 1:-2], 25))
    command = ("simulate", video, "-o", tmp_path / "none.h5")
    assert "it ends at 0.28 s" in cli(*command, "--start_time", 5, fails=True)
    assert "leaves nothing" in cli(*command, "--crop", "6,6,0,0", fails=True)
    assert not (tmp_path / "none.h5").exists()


@pytest.mark.parametrize(
    "text",
    ["0\n0.04\n0.13", "0,00\n0,04\n0,13", "Take 2\n\ntime (ms)\n0\n40\n130", "t_ns\n0\n4e7\n13e7"],
)
def test_times_are_read_as_people_write_them(tmp_path, text):
    (tmp_path / "times.txt").write_text(text)
    assert read_times_us(tmp_path / "times.txt") == [0, 40_000, 130_000]


@pytest.mark.parametrize(
    "text",
    [
        "0,0\n1,40\n2,80",
        "0 0\n1 40\n2 80",
        "1;0,04\n2;0,08",
        "1,0.04\n2,0.08",
        "frame,ms\n5,0\n10,200",
    ],
)
def test_two_columns_are_never_read_as_one_time(tmp_path, text):
    (tmp_path / "times.txt").write_text(text)
    with pytest.raises(InputError, match=r"times\.txt, line \d: seems to have 2 columns"):
        read_times_us(tmp_path / "times.txt")


def test_no_events_are_made_across_a_gap_in_the_numbers(cli, tmp_path):
    folder = save_images(tmp_path / "images", noise(4))
    (folder / "0004.png").rename(folder / "0200.png")
    cli("simulate", folder, "-o", tmp_path / "e.h5", "--fps", 25, "--upsample", 1)
    assert np.array_equal(read_events(tmp_path / "e.h5").events, simulate(noise(3), 25))
