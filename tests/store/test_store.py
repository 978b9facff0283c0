"""What a store says of itself, and what happens to it when it is replaced or grows."""

import json
import pickle
from pathlib import Path

import h5py
import numpy as np
import PIL.Image
import pytest
from helpers import contents, noise, random_events, save_images, save_people
from hypothesis import given
from hypothesis import strategies as st

from eventreid_data import InputError, write_events
from eventreid_data.events.windows import Windows
from eventreid_data.media.video import write_video
from eventreid_data.pipeline.convert import convert
from eventreid_data.pipeline.crop import crop
from eventreid_data.pipeline.reaccumulate import reaccumulate
from eventreid_data.store import schema
from eventreid_data.store.kind import FrameKind
from eventreid_data.store.reader import Store
from eventreid_data.store.timing import Timing, overlapping
from eventreid_data.store.verify import verify
from eventreid_data.tracklets import Tracklet

FIXTURES = Path(__file__).parents[1] / "fixtures"


def converted(root, output, source="folder", **keywords):
    return convert(source, root, output, workers=1, **keywords)


def as_version_1(store):
    """The same store, with only the fields that release 0.1.0 wrote."""
    for path in store.path.rglob("*.json"):
        record = json.loads(path.read_text()) | {"version": 1}
        for name in ("seal", "origin", "unlabelled", "suggested", "notes"):
            record.pop(name, None)
        for tracklet in record.get("tracklets", ()):
            del tracklet["timing"]
        schema._write_record(path, record)
    return Store(store.path)


def written_at(store):
    return {each.name: each.stat().st_mtime_ns for each in store.glob("shards/*.h5")}


def test_the_true_frame_length_is_known_in_every_version(tmp_path):
    (tmp_path / "videos/1/cam1").mkdir(parents=True)
    write_video(tmp_path / "videos/1/cam1/a.mp4", noise(4, 16, 16)[..., None].repeat(3, -1), 10)
    for part in ("train", "query", "gallery"):
        for frame, image in zip((100, 105, 110, 116, 121), noise(5), strict=True):
            name = f"0001_C1_F{frame:04d}_X{frame:05d}.png"
            save_images(tmp_path / f"duke/{part}/0001/0001", [image], name)
    videos = converted(tmp_path / "videos", tmp_path / "of-videos")
    duke = converted(tmp_path / "duke", tmp_path / "of-duke", "duke")
    for store, frame_us in ((videos, 100_000), (duke, 5e6 / 60)):
        assert store.kind.frame_us == pytest.approx(frame_us, abs=1)
        assert store.kind.origin == "simulated"
        assert as_version_1(store).kind == store.kind


def test_differences_of_kind_are_named_and_survive_json():
    trained = FrameKind("simulated", Windows(), 40_000, {"pos_thres": 0.2})
    assert FrameKind.from_record(json.loads(json.dumps(trained.record()))) == trained
    assert FrameKind("simulated", Windows(40_100), 40_100).differences(trained) == []
    assert FrameKind().differences(trained) == []
    assert FrameKind("real", Windows(33_300, voxel_bins=2), 33_300).differences(trained) == [
        "real events, not simulated events",
        "voxel grids of 2 bins, not counts",
        "frames of 33.3 ms, not frames of 40 ms",
    ]
    assert FrameKind("simulated", Windows(count=900), None, {"pos_thres": 0.3}).differences(
        trained
    ) == ["frames of 900 events, not frames of 40 ms", "another sensor (pos_thres 0.3, not 0.2)"]


def test_grey_pictures_are_kept_or_made_from_colour(tmp_path, store):
    save_images(tmp_path / "root/1/cam1", images := noise(4))
    grey = converted(tmp_path / "root", tmp_path / "grey", keep_grey=True, keep_events=True)
    assert np.array_equal(grey.grey("1/cam1", [3, 0]), images[[3, 0]])
    slower = reaccumulate(grey, tmp_path / "slower", window_ms=80, workers=1)
    assert np.array_equal(slower.grey("1/cam1"), images)
    assert slower.kind.frame_us == 80_000
    colour = Store(store)
    by_pillow = [PIL.Image.fromarray(each).convert("L") for each in colour.rgb("1/cam1")]
    assert np.abs(colour.grey("1/cam1") - np.array(by_pillow, int)).max() <= 1


@pytest.mark.parametrize("windows", [{}, {"window_ms": 80}])
def test_cutting_again_keeps_the_empty_frames_of_missing_pictures(tmp_path, windows):
    folder = save_images(tmp_path / "root/1/cam1", noise(12))
    (folder / "0005.png").unlink()
    kept = converted(tmp_path / "root", tmp_path / "kept", keep_events=True)
    direct = converted(tmp_path / "root", tmp_path / "direct", upsample=1, **windows)
    assert len(kept.frames("1/cam1")) == 11
    assert contents(reaccumulate(kept, tmp_path / "again", workers=1, **windows)) == contents(
        direct
    )


def test_a_store_describes_itself_in_plain_words(cli, tmp_path):
    save_images(tmp_path / "root/1/cam1", noise(2))
    converted(tmp_path / "root", tmp_path / "store", fps=29.999999999999996)
    said, short = cli("info", tmp_path / "store"), repr(Store(str(tmp_path / "store")))
    assert "1 tracklet, 1 person, 1 camera" in said
    assert "fps 30," in said
    assert not any(word in said for word in ("False", "None", "[", "{"))
    assert short.count("\n") == 1
    assert "counts in frames of 33.3 ms from simulated events" in short


@given(st.lists(st.tuples(st.sampled_from(["a", "b", None]), *[st.integers(1, 6)] * 3)))
def test_tracklets_seen_together_are_those_that_share_a_moment(spans):
    timings = {
        Tracklet(str(number), 0, camera % 2): Timing(recording, start, start + length, 1)
        for number, (recording, camera, start, length) in enumerate(spans)
    }
    moments = {
        each.key: {(at.recording, each.camera, t) for t in range(at.start_us, at.end_us)}
        for each, at in timings.items()
        if at.recording
    }
    expected = [[a, b] for a in moments for b in moments if a < b and moments[a] & moments[b]]
    assert sorted(map(sorted, overlapping(timings))) == sorted(expected)


def test_an_open_store_that_was_replaced_is_an_error(tmp_path):
    root = save_people(tmp_path / "root")
    old = converted(root, tmp_path / "store")
    frames = old.frames("1/cam1")
    schema.shard_path(old.path, 0).unlink()
    converted(root, old.path)
    assert np.array_equal(old.frames("1/cam1"), frames)  # a repair is no replacement
    converted(root, old.path, pos_thres=0.3, overwrite=True)
    for stale in (old, pickle.loads(pickle.dumps(old))):
        for key in ("1/cam1", "2/cam2"):
            with pytest.raises(InputError, match="was replaced"):
                stale.frames(key)


def test_shards_open_where_locking_fails(store, monkeypatch):
    expected, plain = contents(store), h5py.File

    def without_flock(*arguments, locking=None):
        if locking is not False:
            raise OSError(37, "unable to lock file")
        return plain(*arguments)

    monkeypatch.setattr(h5py, "File", without_flock)
    assert contents(store) == expected


def test_the_old_store_stays_until_its_successor_is_whole(cli, tmp_path):
    root, path = save_people(tmp_path / "root"), tmp_path / "store"
    before = contents(converted(root, path))
    (path / "notes.txt").write_text("mine")
    whole = (broken := root / "2/cam2/0002.png").read_bytes()
    broken.write_text("no picture")
    with pytest.raises(InputError, match=r"0002\.png"):
        converted(root, path, pos_thres=0.3, overwrite=True)
    assert contents(path) == before
    assert "unfinished" in cli("info", path)
    done = written_at(path / ".eventreid-successor")

    broken.write_bytes(whole)
    after = contents(converted(root, path, pos_thres=0.3))
    assert after == contents(converted(root, tmp_path / "direct", pos_thres=0.3)) != before
    assert len(done) == 3
    assert done.items() < written_at(path).items()
    assert sorted(each.name for each in path.iterdir()) == ["manifest.json", "notes.txt", "shards"]


def test_a_store_of_nothing_replaces_none_and_a_failed_retry_spoils_none(tmp_path):
    root, path = save_people(tmp_path / "root", people=[1]), tmp_path / "store"
    (root / "1/cam2/0002.png").write_text("no picture")
    before = contents(converted(root, path, skip_bad=True))
    with pytest.raises(InputError, match="Mend it"):
        converted(root, path)
    (root / "1/cam1/0002.png").write_text("no picture")
    for output in (path, tmp_path / "new"):
        with pytest.raises(InputError, match="no tracklet could be stored"):
            converted(root, output, skip_bad=True, overwrite=True)
    assert contents(path) == before
    assert not (tmp_path / "new").exists()


def test_shards_of_two_releases_are_never_mixed(tmp_path):
    root, path = save_people(tmp_path / "root"), tmp_path / "store"
    before = contents(as_version_1(converted(root, path)))
    assert converted(root, path).manifest.version == 1
    schema.receipt_path(path, 2).unlink()
    assert converted(root, path).manifest.version == schema.VERSION
    assert contents(path) == before


def test_a_recording_added_to_a_manifest_is_the_only_one_cropped(tmp_path):
    def cropped(names, output="store"):
        rows = (f"{name}.h5,1,gt.txt,{'' if name == 'b' else name}\n" for name in names)
        (tmp_path / "list.csv").write_text("recording,camera,boxes,person\n" + "".join(rows))
        return crop(tmp_path / "list.csv", tmp_path / output, fps=10, check_boxes=False, workers=1)

    (tmp_path / "gt.txt").write_text("1,4,11,11,20,10\n10,4,21,11,20,10\n")
    for seed, name in enumerate("abc"):
        write_events(tmp_path / f"{name}.h5", random_events(900, 40, 80, 10**6, seed), 40, 80)
    first, times = cropped("ab"), written_at(tmp_path / "store")
    grown, direct = cropped("cab"), cropped("cab", "direct")
    assert times.items() < written_at(grown.path).items()
    assert contents(grown) == contents(direct)
    assert grown.manifest.splits == direct.manifest.splits
    assert grown.notes == direct.notes
    assert len(contents(first)) == 2  # whoever had it open reads on
    with pytest.raises(InputError, match=r"b\.h5, which is no longer listed"):
        cropped("ac")
    old = as_version_1(direct)
    assert [old.is_labelled(each) for each in old.tracklets] == [True, True, False]
    assert old.timing("b.h5/4") == grown.timing("b.h5/4") == Timing("b.h5", 0, 10**6, 33_300)


def test_version_2_stores_open_whole():
    """Never regenerate these fixtures: what was released must open for ever."""
    folder = FIXTURES / "version-2-stores"
    simulated, real = Store(folder / "simulated"), Store(folder / "real")
    assert verify(simulated.path) == verify(real.path) == []
    with np.load(folder / "expected.npz") as expected:
        assert np.array_equal(simulated.frames("1/cam1"), expected["simulated"])
        assert np.array_equal(real.frames("hall/2"), expected["real"])
    assert np.array_equal(simulated.grey("1/cam1"), noise(3, 8, 6))
    assert len(simulated.events("1/cam1")) == 521
    assert str(simulated.kind) == "counts in frames of 100 ms from simulated events"
    assert real.kind == FrameKind("real", Windows(200_000), 200_000)
    assert real.timing("hall/2") == Timing("hall", 200_000, 1_000_000, 200_000)
    assert (real.is_suggested("hall/1"), real.is_labelled("hall/2")) == (True, False)
    assert real.notes == {"hall": {"events": 600, "events_in_boxes": 67}}
