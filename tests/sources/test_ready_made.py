"""Datasets whose events are already made, in trees built to their authors' descriptions."""

import shutil

import numpy as np
import PIL.Image
import pytest
from helpers import noise, plain_counts, random_events, save_images
from scipy.io import savemat
from test_sources import ilids, mars

from eventreid_data import open_store, write_events
from eventreid_data.datasets import ClipDataset
from eventreid_data.sources.prid import PEOPLE

WHITE, BLUE, RED = (255, 255, 255), (30, 30, 200), (220, 30, 30)
FRAMES = 3


def marks(*seed):
    """For each pixel of each frame: 0 for nothing, 1 for OFF and 2 for ON."""
    return np.random.default_rng(seed).choice(3, (FRAMES, 16, 12), p=(0.8, 0.1, 0.1))


def painted(marked, palette=(WHITE, BLUE, RED)):
    jitter = np.random.default_rng(0).integers(-20, 20, (*marked.shape, 3))
    return (np.array(palette)[marked] + jitter).clip(0, 255).astype(np.uint8)


def as_frames(marked):
    return np.stack([marked == 1, marked == 2], axis=1)


def evreid(root, people=((1, 3), (4, 7)), queries=(0, 2)):
    (info := root / "rgb_degrade/info").mkdir(parents=True)
    for part, members in zip(("train", "test"), people, strict=True):
        names, rows = [], []
        for person in members:
            for camera in (1, 2):
                name = f"{person:04d}C{camera}T0001F{{:03d}}.bmp"
                save_images(
                    root / f"event/{part}/{person:04d}", painted(marks(person, camera)), name
                )
                save_images(
                    root / f"rgb_degrade/{part}/{person:04d}", noise(FRAMES, seed=person), name
                )
                rows.append((len(names), len(names) + FRAMES - 1, person, camera))
                names += [name.format(number + 1) for number in range(FRAMES)]
        (info / f"{part}_name.txt").write_text("\r\n".join(names))
        columns = ("start_frame", "end_frame", "person_id", "cam_id")
        savemat(info / f"tracks_{part}_info.mat", dict(zip(columns, np.array(rows).T, strict=True)))
    savemat(info / "query_IDX.mat", {"query_IDX": queries})
    return 4, 2, 2


def mars_events(root):
    sizes = mars(root / "rgb")
    (root / "rgb/info").rename(root / "info")
    for path in root.glob("rgb/*/*/*.jpg"):
        target = root / "event" / path.relative_to(root / "rgb")
        target.parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(painted(marks(1))[0]).save(target, quality=100, subsampling=0)
    return sizes


def save_mat_frames(folder, seed, first_pixel=1, frames=FRAMES):
    """Times in a unit of their own, and events on every edge of the frame."""
    folder.mkdir(parents=True)
    saved = []
    for number in range(frames):
        events = random_events(50, 128, 64, 1000, seed + number)
        events["x"][:2], events["y"][:2] = (0, 63), (0, 127)
        columns = {"x": events["x"] + first_pixel, "y": events["y"] + first_pixel}
        columns |= {"timestamp": 5 + number + events["t"] / 1000, "polarity": 2 * events["p"] - 1}
        variables = {f"section_event_{name}": column for name, column in columns.items()}
        savemat(folder / f"{number + 1:03d}.mat", variables | {"start_timestamp": 5 + number})
        saved.append(events)
    return saved


def sdcl_ilids(root, first_pixel=1):
    sizes = ilids(root / "i-LIDS-VID")
    (root / "i-LIDS-VID/train_test_splits_ilidsvid.mat").rename(
        root / "train_test_splits_ilidsvid.mat"
    )
    for place in root.glob("i-LIDS-VID/sequences/*/*"):
        save_mat_frames(root / "events" / place.relative_to(root / "i-LIDS-VID"), 0, first_pixel)
    return sizes


def sdcl_prid(root):
    first = root / "prid_event_divide/cam_a/person_0001"
    save_mat_frames(first, 0, frames=1)
    (root / "prid_event_divide/cam_b").mkdir()
    for place in (f"cam_{camera}/person_{person:04d}" for camera in "ab" for person in PEOPLE):
        if not (folder := root / "prid_event_divide" / place).exists():
            folder.symlink_to(first)
    savemat(root / "train_test_splits_prid.mat", {"ls_set": [range(1, 179)]})
    return 178, 89, 89


def event_pictures(root, palette=(WHITE, BLUE, RED)):
    for person in (1, 2, 3, 4):
        for camera in (1, 2):
            save_images(root / f"{person}/cam{camera}", painted(marks(person, camera), palette))
    return 4, 4, 4


def test_evreid_gives_its_pixels_its_protocol_and_its_colour_pictures(cli, tmp_path):
    evreid(tmp_path / "root")
    said = cli("convert", "evreid", tmp_path / "root", "-o", tmp_path / "s", "--keep-rgb")
    store = open_store(tmp_path / "s")
    assert (store.kind.origin, "true counts" in said) == ("pictures", True)
    split = store.split(0)
    assert [(each.person, each.camera) for each in split.query] == [(4, 1), (7, 1)]
    assert [(each.person, each.camera) for each in split.gallery] == [(4, 2), (7, 2)]
    assert split.official
    for each in store.tracklets:
        assert np.array_equal(store.frames(each.key), as_frames(marks(each.person, each.camera)))
    clip = ClipDataset(store, "query", clip_len=FRAMES, modality="both")[0]["img"].numpy()
    order = [
        np.corrcoef(picture.ravel(), frame[2].ravel())[0, 1]
        for picture, frame in zip(noise(FRAMES, seed=4), clip, strict=True)
    ]
    assert min(order) > 0.99


def test_evreid_trees_that_differ(cli, tmp_path):
    command = ("convert", "evreid", root := tmp_path / "root", "-o", tmp_path / "s", "--overwrite")
    evreid(root, people=((1, 2), (1, 2)), queries=(2, 4))
    PIL.Image.new("RGB", (20, 30), WHITE).save(root / "event/test/0001/0001C1T0001F001.bmp")
    cli(*command)
    split = (store := open_store(tmp_path / "s")).split(0)
    assert (store.height, store.width) == (256, 128)
    assert {each.person for each in split.train} == {"train-1", "train-2"}
    assert [(each.person, each.camera) for each in split.query] == [(1, 2), (2, 2)]

    info = root / "rgb_degrade/info"
    savemat(info / "tracks_test_info.mat", {"track_test_info": [[1, 3, 1, 1]]})
    assert "named start_frame; it holds track_test_info" in cli(*command, fails=True)
    shutil.rmtree(info)
    assert "holds event/ and rgb_degrade/" in cli(*command, fails=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--pos-thres", 0.3), "--pos-thres does not apply"),
        (("--keep-events",), "--keep-events does not apply"),
        (("--window-ms", 10), "hold no times"),
        (("--time-unit", "s"), "no use for --time-unit"),
        (("--keep-rgb",), "colour pictures"),
    ],
)
def test_options_without_effect_are_refused(cli, tmp_path, options, cause):
    event_pictures(tmp_path / "root")
    command = ("convert", "event-pictures", tmp_path / "root", "-o", tmp_path / "s")
    assert cause in cli(*command, *options, fails=True)


def test_pictures_in_other_colours_are_refused_until_they_are_named(cli, tmp_path):
    event_pictures(tmp_path / "root", [(128,) * 3, (0,) * 3, WHITE])
    command = ("convert", "event-pictures", tmp_path / "root", "-o", tmp_path / "s")
    assert "--background-colour" in cli(*command, fails=True)
    colours = ("--background-colour", "128,128,128", "--off-colour", "0,0,0")
    cli(*command, *colours, "--on-colour", "255,255,255", "--fps", 10)
    store = open_store(tmp_path / "s")
    assert np.array_equal(store.frames("3/cam2"), as_frames(marks(3, 2)))
    assert store.kind.frame_us == 100_000


@pytest.mark.parametrize("first_pixel", [0, 1])
def test_sdcl_keeps_every_event_in_its_place(cli, tmp_path, first_pixel):
    sdcl_ilids(tmp_path / "root", first_pixel)
    keep = ("--keep-events", "--keep-rgb")
    cli("convert", "sdcl-ilids", tmp_path / "root", "-o", tmp_path / "s", *keep)
    store, saved = open_store(tmp_path / "s"), save_mat_frames(tmp_path / "again", 0)
    expected = [plain_counts(events, 128, 64) for events in saved]
    assert np.array_equal(store.frames("cam2/person005"), expected)
    expected_us = np.concatenate([40 * each["t"] + 40_000 * n for n, each in enumerate(saved)])
    assert np.array_equal(store.events("cam2/person005")["t"], expected_us)
    assert len(store.rgb("cam2/person005")) == FRAMES


def test_folders_of_event_files_in_any_format(cli, tmp_path):
    saved = {}
    for person, ending in enumerate(("h5", "raw", "npz", "csv")):
        for camera in (1, 2):
            key = f"{person}/cam{camera}/walk.{ending}"
            saved[key] = random_events(2000, 32, 16, 10 * 33_300 - 500, person + camera, 10**6)
            write_events(tmp_path / "root" / key, saved[key], 32, 16)
    cli("convert", "folder", tmp_path / "root", "-o", tmp_path / "s")
    store = open_store(tmp_path / "s")
    assert (store.kind.origin, store.kind.frame_us) == ("real", 33_300)
    for key, events in saved.items():
        assert len(frames := store.frames(key)) == 10
        assert np.array_equal(frames.sum(0), plain_counts(events, 32, 16))


def test_short_event_files_are_the_frames_of_one_tracklet(cli, tmp_path):
    frames = [random_events(200, 32, 16, 30_000, seed) for seed in range(11)]
    for place in ("1/cam1", "1/cam2/first"):
        (tmp_path / "root" / place).mkdir(parents=True)
        for number, events in enumerate(frames):
            np.save(tmp_path / f"root/{place}/{number}.npy", events)
    command = ("convert", "folder", tmp_path / "root", "-o", tmp_path / "s")
    assert "--sensor-height" in cli(*command, fails=True)
    cli(*command, "--sensor-height", 32, "--sensor-width", 16, "--keep-events")
    store = open_store(tmp_path / "s")
    assert [each.key for each in store.tracklets] == ["1/cam1", "1/cam2/first"]
    assert np.array_equal(store.frames("1/cam1"), [plain_counts(each, 32, 16) for each in frames])
    assert np.all(np.diff(store.events("1/cam1")["t"]) >= 0)
