import json

import numpy as np
import pytest
from helpers import TINY_TRAINING, random_events

from eventreid_data import open_store
from eventreid_data.datasets import EventReID

FRAMES = 11


def text_of(events, unit_us):
    return "".join(f"{t / unit_us:.6f} {x} {y} {int(p)}\n" for x, y, t, p in events.tolist())


def save_dataset(root, layout, unit_us=100.0, start_us=7_000_000_000, first_frame=1):
    """Each person moves ten pixels a frame, with 1,000 events inside each box."""
    for person in (1, 2, 3, 5):
        for camera in (1, 3):
            folder = root / f"{person:03d}/cam{camera:02d}"
            (folder / "labels" if layout == "raw" else folder).mkdir(parents=True)
            chunks = []
            for frame in range(FRAMES):
                seed, begin_us = 100 * person + 20 * camera + frame, start_us + 33_300 * frame
                events = random_events(1000, 90, 40, 33_300, seed, begin_us)
                events["x"] += 10 * frame
                events[0]["t"] = begin_us
                chunks.append(text_of(events, unit_us))
                if layout == "raw":
                    label = [[10 * frame, 0, 10 * frame + 40, 90], frame + first_frame]
                    (folder / f"labels/{frame}.json").write_text(json.dumps(label))
                elif layout == "chunks":
                    (folder / f"{person:03d}_c{camera}_{frame + 1:03d}.txt").write_text(chunks[-1])
            if layout != "chunks":
                (folder / "events.txt").write_text("640 480\n" + "".join(chunks))
    return root


@pytest.mark.parametrize("layout", ["raw", "chunks"])
@pytest.mark.parametrize("unit_us", [1.0, 100.0, 1e6])
def test_the_unit_is_derived_and_no_event_is_lost(cli, tmp_path, layout, unit_us):
    cli(
        "convert",
        "event-reid",
        save_dataset(tmp_path / "root", layout, unit_us),
        "-o",
        tmp_path / "s",
    )
    store = open_store(tmp_path / "s")
    assert store.settings["time_unit_us"] == unit_us
    assert store.frames("002/cam03").sum((1, 2, 3)).tolist() == [1000] * FRAMES
    split = store.split(0)
    assert ({each.person for each in split.query}, split.official) == ({2, 5}, True)
    assert EventReID(store)[0]["img"].shape == (8, 2, 128, 64)


def save_release(root, people=(1, 2, 3, 5), missing=(4, 9, 10)):
    """One label.json, frames from 1 and from the first event, and milliseconds with fractions."""
    for person in people:
        for camera in (1, 3):
            folder = root / f"Event_ReId/{person:03d}/cam{camera:02d}"
            (folder / "labels").mkdir(parents=True)
            text, boxes, start_us = "640 480\n", [], 66_000_000_123 + person
            for frame in range(FRAMES):
                seed, begin_us = 100 * person + 20 * camera + frame, start_us + 33_300 * frame
                events = random_events(1000, 91, 41, 33_300, seed, begin_us)
                events["x"] += 3 * frame**2
                events[0]["t"] = begin_us
                text += text_of(events, 1000)
                if frame not in missing:
                    boxes.append([[3 * frame**2, 0, 3 * frame**2 + 40, 90], frame + 1])
            (folder / "events.txt").write_text(text)
            (folder / "labels/label.json").write_text(json.dumps({"bounding_boxes": boxes}))
    return root


@pytest.mark.parametrize("missing", [(), (4, 9, 10), (0, 1)])
def test_the_release_converts_with_no_options_and_keeps_unlabelled_frames(cli, tmp_path, missing):
    cli(
        "convert",
        "event-reid",
        save_release(tmp_path / "root", missing=missing),
        "-o",
        tmp_path / "s",
    )
    store = open_store(tmp_path / "s")
    assert (store.settings["time_unit_us"], store.kind.frame_us) == (1000, 33_300)
    for tracklet in store.tracklets:
        assert store.frames(tracklet.key).sum((1, 2, 3)).tolist() == [1000] * FRAMES
    assert store.edges_us("002/cam01")[0] == 66_000_000_125


def test_a_stream_with_a_background_keeps_only_what_is_in_its_boxes(cli, tmp_path):
    root = save_release(tmp_path / "root", people=(1,), missing=(9, 10))
    path = root / "Event_ReId/001/cam01/events.txt"
    background = random_events(5000, 50, 640, 33_300 * FRAMES, start_us=66_000_000_124)
    background["y"] += 91
    rows = (path.read_text() + text_of(background, 1000)).splitlines()[1:]
    path.write_text("\n".join(sorted(rows, key=lambda row: float(row.split()[0]))))
    cli("convert", "event-reid", root, "-o", tmp_path / "s")
    counts = open_store(tmp_path / "s").frames("001/cam01").sum((1, 2, 3))
    assert len(counts) == 9
    assert 940 < counts.min() <= counts.max() < 1000  # without the row and column past the box


def test_a_bad_passage_can_be_skipped(cli, tmp_path):
    root = save_release(tmp_path / "root")
    (root / "Event_ReId/001/cam01/labels/label.json").write_text("{")
    command = ("convert", "event-reid", root, "-o", tmp_path / "s", "--workers", 1)
    assert "001/cam01/labels/label.json" in cli(*command, fails=True)
    cli(*command, "--skip-bad")
    assert len(open_store(tmp_path / "s").tracklets) == 7


def test_a_text_export_cannot_bring_training_people_into_a_test(cli, store, run, tmp_path):
    cli("export", store, "--format", "text", "--split", 1, "-o", tmp_path / "text")
    cli("convert", "event-reid", tmp_path / "text", "-o", tmp_path / "back")
    before, back = open_store(store), open_store(tmp_path / "back")
    assert (back.kind, back.manifest.splits) == (before.kind, before.manifest.splits)
    for tracklet in before.tracklets:
        assert np.array_equal(back.frames(tracklet.key), before.frames(tracklet.key))
    assert "trained on" in cli("evaluate", run, tmp_path / "back", "--split", 1, fails=True)

    record = json.loads((path := tmp_path / "text/export.json").read_text())
    path.write_text(json.dumps({name: record[name] for name in ("format", "height", "width")}))
    cli("convert", "event-reid", tmp_path / "text", "-o", tmp_path / "old")
    old = open_store(tmp_path / "old")
    assert old.split_count == 1
    assert {t.person for t in old.split(0).query} == {t.person for t in before.split(1).query}


def test_an_unknown_unit_is_asked_for(cli, tmp_path):
    command = (
        "convert",
        "event-reid",
        save_dataset(tmp_path / "root", "bare"),
        "-o",
        tmp_path / "s",
    )
    assert "--time-unit" in cli(*command, fails=True)
    cli(*command, "--time-unit", "100us")
    assert open_store(tmp_path / "s").frames("001/cam01").sum((1, 2, 3)).tolist() == [1000] * FRAMES


@pytest.mark.parametrize("layout", ["raw", "chunks"])
@pytest.mark.parametrize(
    "options", [("--count", 5000), ("--event_time=False", "--event_count=5000")]
)
def test_count_frames(cli, tmp_path, layout, options):
    cli(
        "convert",
        "event-reid",
        save_dataset(tmp_path / "root", layout),
        "-o",
        tmp_path / "s",
        *options,
    )
    assert open_store(tmp_path / "s").frames("001/cam01").sum((1, 2, 3)).tolist() == [
        5000,
        5000,
        1000,
    ]


def test_both_protocols(cli, tmp_path):
    cli("convert", "event-reid", save_release(tmp_path / "root"), "-o", tmp_path / "s")
    cli(
        "train",
        tmp_path / "s",
        "-o",
        tmp_path / "run",
        "--model",
        "resnet18",
        "--epochs",
        0,
        *TINY_TRAINING,
    )
    for unit, expected in (("tracklets", [4, 4, "step"]), ("frames", [4, 8, "trapezoid"])):
        figures = json.loads(cli("evaluate", tmp_path / "run", "--protocol", unit, "--json"))
        assert [figures[name] for name in ("queries", "gallery", "ap")] == expected
        assert ("single frames" in figures["protocol"]) == (unit == "frames")


def test_the_sample_converts_whole_trains_and_evaluates(cli, shared, tmp_path):
    sample = shared / "data/event-reid-sample"
    cli("convert", "event-reid", sample, "-o", tmp_path / "s")
    store = open_store(tmp_path / "s")
    for tracklet in store.tracklets:
        polarities = np.loadtxt(sample / f"{tracklet.key}.txt")[:, 3].astype(int)
        assert store.frames(tracklet.key).sum((2, 3)).tolist() == [np.bincount(polarities).tolist()]
    split = store.split(0)
    assert (len(split.train), len(split.query), len(split.gallery)) == (30, 13, 20)
    assert not {each.person for each in split.train} & {each.person for each in split.gallery}
    cli("train", tmp_path / "s", "-o", tmp_path / "run", "--epochs", 1, *TINY_TRAINING)
    assert json.loads(cli("evaluate", tmp_path / "run", "--json"))["queries"] == 13
