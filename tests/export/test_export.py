import csv
import io
import json

import cv2
import numpy as np
import PIL.Image
import pytest
from helpers import noise, random_events, save_images, save_people

from eventreid_data import open_store, write_events
from eventreid_data.events.render import render
from eventreid_data.export import export_store, layouts
from eventreid_data.export.png import frame_as_png
from eventreid_data.media.video import read_video
from eventreid_data.pipeline.convert import convert
from eventreid_data.store import dsec


def index_of(folder):
    return list(csv.DictReader((folder / "tracklets.csv").read_text().splitlines()))


def test_png_trees_follow_the_split_in_the_layout_of_duke(cli, store, tmp_path):
    cli("export", store, "--format", "png", "-o", tmp_path / "out")
    opened = open_store(store)
    for part, tracklets in list(vars(opened.split(0)).items())[:3]:
        firsts = sorted((tmp_path / "out" / part).glob("*/*/*F0001*"))
        found = [(int(path.parts[-3]), f"cam{path.name[6]}") for path in firsts]
        assert found == [(each.person, each.camera) for each in tracklets]
        assert np.array_equal(PIL.Image.open(firsts[0]), render(opened.frames(tracklets[0].key)[0]))


@pytest.mark.parametrize(("channels", "dtype"), [(2, np.uint8), (2, np.uint16), (5, np.float32)])
def test_pillow_and_libpng_read_our_pictures(channels, dtype):
    frame = np.random.default_rng(0).geometric(0.1, (channels, 7, 13)).astype(dtype)
    encoded = frame_as_png(frame)
    assert np.array_equal(PIL.Image.open(io.BytesIO(encoded)), render(frame))
    by_libpng = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR)
    assert np.array_equal(by_libpng[..., ::-1], render(frame))


def test_npz_holds_the_exact_arrays(cli, store, tmp_path):
    cli("export", store, "--format", "npz", "-o", tmp_path / "out")
    row, opened = index_of(tmp_path / "out")[3], open_store(store)
    with np.load(tmp_path / "out" / row["path"]) as file:
        for name in ("frames", "events", "rgb"):
            assert np.array_equal(file[name], getattr(opened, name)(row["key"]))


def test_the_text_layout_converts_back_to_the_same_frames(cli, store, tmp_path):
    cli("export", store, "--format", "text", "-o", tmp_path / "out")
    assert np.loadtxt(tmp_path / "out/ID003/cam_2/ID003_c2_006.txt").shape[1] == 4
    cli("convert", "event-reid", tmp_path / "out", "-o", tmp_path / "back")
    back, original = open_store(tmp_path / "back"), open_store(store)
    assert np.array_equal(back.frames("3/cam2"), original.frames("3/cam2"))
    assert (back.kind, back.manifest.splits) == (original.kind, original.manifest.splits)


@pytest.mark.parametrize("windows", [{}, {"count": 9000}])
def test_long_tracklets_are_exported_in_parts(tmp_path, monkeypatch, windows):
    monkeypatch.setattr(dsec, "_PART_EVENTS", 1 << 15)
    monkeypatch.setattr(layouts, "_BLOCK_CELLS", 10_000)
    for name, length in (("a", 9), ("b", 1), ("c", 3)):
        save_images(tmp_path / f"root/1/cam1/{name}", noise(length, 48, 32))
    how = {"keep_events": True, "keep_grey": True, "upsample": 2, "workers": 1}
    store = convert("folder", tmp_path / "root", tmp_path / "store", **how, **windows)
    assert store.tracklets[0].event_count > 1 << 15
    export_store(store, tmp_path / "npz", "npz")
    export_store(store, tmp_path / "text", "text")

    listed = json.loads((tmp_path / "text/export.json").read_text())["tracklets"]
    for number, (tracklet, entry) in enumerate(zip(store.tracklets, listed, strict=True), 1):
        with np.load(tmp_path / f"npz/{number:05d}.npz") as file:
            for name in ("frames", "events", "grey", "edges_us"):
                assert np.array_equal(file[name], getattr(store, name)(tracklet.key))
        assert entry["fingerprint"] == tracklet.fingerprint
        for chunk, frame in enumerate(store.frames(tracklet.key), entry["first"]):
            path = tmp_path / "text" / entry["folder"] / f"ID001_c1_{chunk:03d}.txt"
            _, x, y, p = np.loadtxt(path, int, ndmin=2).T
            counts = np.zeros_like(frame)
            np.add.at(counts, (p, y, x), 1)
            assert np.array_equal(counts, frame)


def test_another_split_replaces_the_old_one_and_spares_the_user(store, tmp_path):
    def exported():
        return {path.relative_to(tmp_path) for path in tmp_path.glob("[tqg]*/*/*/*.png")}

    export_store(store, tmp_path, "png", split=1)
    expected = exported()
    (tmp_path / "train/best.pt").write_text("trained")
    export_store(store, tmp_path, "png", split=0, overwrite=True)
    assert exported() != expected
    (tmp_path / ".eventreid-files").unlink()  # as release 0.1.0 would have left it
    export_store(store, tmp_path, "png", split=1, overwrite=True)
    assert exported() == expected
    assert (tmp_path / "train/best.pt").read_text() == "trained"


def test_a_recording_is_exported_by_its_ending(cli, tmp_path):
    write_events(tmp_path / "r.h5", events := random_events(900, 40, 80, 10**6), 40, 80)
    command = ("export", tmp_path / "r.h5", "-o", tmp_path / "r.npy")
    assert "does not apply" in cli(*command, "--split", 1, fails=True)
    cli(*command, "--stop-s", 0.5)
    assert np.array_equal(np.load(tmp_path / "r.npy")["t"], events["t"][events["t"] < 500_000])


def test_names_stay_text_and_folders_of_the_user_stay(cli, tmp_path):
    root = save_people(tmp_path / "root", ("=1+1", "b"))
    cli("convert", "folder", root, "-o", tmp_path / "store")
    command = ("export", tmp_path / "store", "--format", "npz", "-o")
    assert "other files" in cli(*command, root, "--overwrite", fails=True)
    cli(*command, tmp_path / "out")
    assert index_of(tmp_path / "out")[0]["person"] == "'=1+1"
    assert "--overwrite" in cli(*command, tmp_path / "out", fails=True)
    cli(*command, tmp_path / "out", "--overwrite")


def test_yolo_labels_are_the_boxes(cli, tmp_path):
    write_events(tmp_path / "r.h5", random_events(9000, 40, 80, 10**6), 40, 80)
    (tmp_path / "gt.txt").write_text("1,4,11,11,20,10\n10,4,71,11,20,10\n")
    boxes = ("--boxes", tmp_path / "gt.txt", "--fps", 10, "--no-check-boxes")
    cli("export", tmp_path / "r.h5", "--format", "yolo", *boxes, "-o", tmp_path / "out")
    labels = tmp_path / "out/labels"
    assert np.loadtxt(labels / "train/000001.txt").tolist() == [0, 0.25, 0.375, 0.25, 0.25]
    assert np.loadtxt(labels / "val/000010.txt").tolist() == [0, 0.9375, 0.375, 0.125, 0.25]
    assert [len(list(labels.parent.glob(f"images/{part}/*"))) for part in ("train", "val")] == [
        8,
        2,
    ]


def test_on_is_red_and_off_is_blue():
    on, off, none = render(np.array([[[0, 9, 0]], [[300, 0, 0]]]))[0].tolist()
    assert (on, off, none) == ([255, 0, 0], [1, 1, 255], [255, 255, 255])


@pytest.mark.parametrize("ending", ["png", "gif", "mp4"])
def test_stores_and_recordings_can_be_shown(cli, store, tmp_path, ending):
    write_events(tmp_path / "r.h5", random_events(9000, 41, 81, 333_000), 41, 81)
    for source, frames in ((store, 6), (tmp_path / "r.h5", 10)):
        cli("show", source, "-o", output := tmp_path / f"{frames}.{ending}")
        if ending == "mp4":
            assert len(list(read_video(output))) == frames
        else:
            assert PIL.Image.open(output).n_frames == (1 if ending == "png" else frames)


def test_the_demo_is_labelled_and_runs_again(cli, tmp_path):
    for _ in range(2):
        assert "synthetic" in cli("demo", "-o", tmp_path, "--epochs", 0)
    assert (tmp_path / "preview.png").exists()
