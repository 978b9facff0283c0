"""Videos as the ffmpeg program writes them."""

import shutil
import subprocess

import numpy as np
import pytest

from eventreid_data import InputError, read_events
from eventreid_data.media.clock import Clock
from eventreid_data.media.video import frame_times_us, read_video, write_video
from eventreid_data.pipeline.convert import convert

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")

SOUND = ("-f", "lavfi", "-i", "sine=duration=3")


def ffmpeg(*arguments):
    line = ["ffmpeg", "-v", "error", "-nostdin", *map(str, arguments)]
    return subprocess.run(line, check=True, capture_output=True).stdout


def film(path, *options, rate=25, seconds=2):
    path.parent.mkdir(parents=True, exist_ok=True)
    ffmpeg("-f", "lavfi", "-i", f"testsrc=48x32:rate={rate}:duration={seconds}", *options, path)
    return path


def converted(root, **keywords):
    return convert("folder", root, root.with_suffix(".store"), workers=1, **keywords)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.avi", ("-c:v", "libx264")),
        ("a.avi", ("-c:v", "mpeg4", "-bf", 2)),
        ("a.avi", (*SOUND, "-c:v", "libx264")),
        ("a.mp4", SOUND),
        ("a.mkv", SOUND),
        ("a.ts", ("-c:v", "libx264")),
        ("a.m2ts", SOUND),
        ("a.flv", ("-c:v", "libx264")),
        ("a.wmv", ()),
        ("a.mpg", ("-bf", 2)),
        ("a.h264", ()),
    ],
)
def test_frames_come_evenly_whatever_their_order_in_the_file(tmp_path, name, options):
    video = film(tmp_path / name, *options)
    assert [t_us for t_us, _ in read_video(video)] == list(range(0, 2_000_000, 40_000))
    assert Clock.of(frame_times_us(video)) == Clock(50, 25, steady=True, gap_us=1_000_000)


@pytest.mark.parametrize("ending", ["mkv", "avi", "mp4", "flv", "ts", "wmv"])
@pytest.mark.parametrize("sound", [(), SOUND])
def test_a_cut_video_is_refused(tmp_path, ending, sound):
    index_first = ("-movflags", "faststart") * (ending == "mp4")
    video = film(tmp_path / f"cut.{ending}", *sound, *index_first, seconds=3)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3 | 1])
    with pytest.raises(InputError, match=rf"cut\.{ending}: "):
        list(read_video(video))


def test_a_clip_that_was_trimmed_without_encoding_is_whole(tmp_path):
    ffmpeg("-ss", 0.8, "-i", film(tmp_path / "a.mp4"), "-c", "copy", tmp_path / "b.mp4")
    assert (
        len(list(read_video(tmp_path / "b.mp4"))) == len(frame_times_us(tmp_path / "b.mp4")) == 30
    )


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_turned_and_mirrored_video_is_shown_as_ffmpeg_shows_it(tmp_path, degrees, mirrored):
    video = film(tmp_path / "a.mp4", seconds=0.04)
    # The matrix is the last identity in the track's header. Older ffmpeg has no option to set it.
    cos, sin = (round(each(np.radians(degrees))) for each in (np.cos, np.sin))
    flip = -1 if mirrored else 1
    identity, matrix = (
        (np.array([a, b, 0, c, d, 0, 0, 0, 1 << 14]) << 16).astype(">i4").tobytes()
        for a, b, c, d in ((1, 0, 0, 1), (flip * cos, sin, -flip * sin, cos))
    )
    video.write_bytes(matrix.join(video.read_bytes().rsplit(identity, 1)))
    ((_, picture),) = read_video(video)
    assert picture.size() == ((48, 32) if degrees % 180 else (32, 48))
    shown = np.frombuffer(ffmpeg("-i", video, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"), np.uint8)
    assert np.abs(picture.rgb().ravel().astype(int) - shown).mean() < 1


@pytest.mark.parametrize("layout", ["yuv420p10le", "gray16le"])
def test_deep_video_keeps_its_depth(tmp_path, layout):
    film(tmp_path / "deep/1/c1/a.mkv", "-c:v", "ffv1", "-pix_fmt", layout, seconds=0.2)
    _, picture = next(read_video(tmp_path / "deep/1/c1/a.mkv"))
    assert (picture.pixels(False, 16) % 257).any()
    assert converted(tmp_path / "deep").settings["bit_depth"] == (10 if "10" in layout else 16)


def test_a_store_has_one_true_frame_length(tmp_path):
    root = tmp_path / "root"
    film(root / "1/c1/slow.mp4", rate=10, seconds=0.6)
    store = converted(root)
    assert (store.settings["fps"], store.kind.frame_us) == (10, 100_000)

    film(root / "1/c2/fast.mp4", rate=60, seconds=0.52)
    with pytest.raises(InputError, match=r"fast\.mp4: has 60 frames a second.*`fps=10`"):
        converted(root, overwrite=True)
    with pytest.raises(InputError, match="`fps=30` would have no effect"):
        converted(root, fps=30, count=500, overwrite=True)
    store = converted(root, fps=20, overwrite=True)
    assert (store.settings["fps"], store.kind.frame_us) == (20, 50_000)
    for tracklet in store.tracklets:
        assert store.edges_us(tracklet.key)[:11].tolist() == list(range(0, 500_001, 50_000))


@pytest.mark.parametrize("kept", ["lt(n,20)+not(mod(n,5))", "mod(n,4)"])
def test_a_video_that_changes_its_rate_gives_frames_of_one_length(tmp_path, kept):
    slower = ("-vf", f"select='{kept}'", "-fps_mode", "vfr")
    film(tmp_path / "root/1/c1/a.mkv", *slower)
    store = converted(tmp_path / "root")
    assert set(np.diff(store.edges_us("1/c1/a.mkv"))[:-1]) == {store.kind.frame_us}


def test_no_events_are_made_while_a_recording_pauses(cli, tmp_path):
    video = film(tmp_path / "a.mkv", "-vf", "select='lt(n,5)+gt(n,44)'", "-fps_mode", "vfr")
    cli("simulate", video, "-o", tmp_path / "e.h5")
    times = read_events(tmp_path / "e.h5").events["t"]
    assert times.min() < 160_000 < 1_800_000 < times.max()
    assert not ((times >= 160_000) & (times < 1_800_000)).any()


def test_ffmpeg_reads_what_we_write(tmp_path):
    write_video(tmp_path / "a.mp4", [np.full((31, 47, 3), 50 * n, np.uint8) for n in range(4)], 10)
    raw = ffmpeg("-i", tmp_path / "a.mp4", "-f", "rawvideo", "-pix_fmt", "gray", "-")
    levels = np.frombuffer(raw, np.uint8).reshape(4, 32 * 48).mean(1)
    assert levels == pytest.approx([0, 50, 100, 150], abs=2)
