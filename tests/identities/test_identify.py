"""Naming the tracks of a store, a recording and a live stream."""

import csv
import itertools
import tracemalloc

import numpy as np
import pytest

from eventreid_data import InputError, open_store, read_events
from eventreid_data.demo.scenes import NAMES
from eventreid_data.evaluation.embedded import embed
from eventreid_data.evaluation.embeddings import Embedder
from eventreid_data.events.windows import Windows
from eventreid_data.identities.identifying import identify
from eventreid_data.identities.live import LiveTrack, embed_new_clips
from eventreid_data.media.video import read_video

SENSOR = (128, 160)


@pytest.fixture(scope="module")
def gallery(scenes, tmp_path_factory):
    embed(scenes.run, scenes.named, path := tmp_path_factory.mktemp("gallery") / "known.npz")
    return path


@pytest.fixture(scope="module")
def passage(scenes):
    """Figure A at the door, before the next figure comes."""
    events = read_events(scenes.lab / "door.h5").events
    return events[events["t"] < 600_000]


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def one_figure(picture):
    """A detector for a scene with at most one figure in it."""
    weights = (255 - picture.min(axis=2)).sum(axis=0)
    if weights.sum() < 100_000:
        return np.empty((0, 5))
    middle = np.average(np.arange(len(weights)), weights=weights)
    return np.array([[middle - 32, 0, middle + 32, 128, 0.9]])


def camera(passage, times):
    """The passage again and again, four seconds apart, with a stray event every 50 ms between."""
    for start_us in range(0, 4_000_000 * times, 4_000_000):
        events = passage.copy()
        events["t"] += start_us
        yield from np.array_split(events, 7)
        for t_us in range(start_us + 650_000, start_us + 4_000_000, 50_000):
            stray = passage[:1].copy()
            stray["t"] = t_us
            yield stray


def test_a_recording_is_named_as_its_cropped_store_is(cli, scenes, gallery, tmp_path):
    boxes, door = ("--boxes", scenes.lab / "door.txt", "--fps", 25), scenes.lab / "door.h5"
    known, video = ("--gallery", gallery), tmp_path / "door.mp4"
    cli("identify", scenes.run, door, *boxes, *known, "-o", tmp_path / "a.csv", "--overlay", video)
    cli("crop", door, *boxes, "-o", tmp_path / "door", "--workers", 1)
    cli(
        "identify",
        scenes.run,
        tmp_path / "door",
        "--gallery",
        scenes.named,
        "-o",
        tmp_path / "b.csv",
    )

    streamed, stored = rows_of(tmp_path / "a.csv"), rows_of(tmp_path / "b.csv")
    assert list(streamed[0]) == ["key", "person", "similarity", "start_us", "end_us"]
    for rows in (streamed, stored):
        assert [row["key"] for row in rows] == [f"door/{track}" for track in range(1, 9)]
        assert all(row["person"] in (name, "") for row, name in zip(rows, NAMES[:6], strict=False))
        assert sum(bool(row["person"]) for row in rows[:6]) >= 4
        assert "" in (rows[6]["person"], rows[7]["person"])
        assert [(int(row["start_us"]), int(row["end_us"])) for row in rows[:7]] == [
            (640_000 * place, 640_000 * place + 960_000) for place in range(7)
        ]
    for live, kept in zip(streamed[:7], stored, strict=False):  # the events end within track 8
        assert float(live["similarity"]) == pytest.approx(float(kept["similarity"]), abs=0.001)
    assert len(list(read_video(video))) == 54


def test_a_live_track_embeds_as_its_events_do_whole(scenes, passage):
    embedder, events = Embedder(scenes.run), passage[passage["x"] < 64]
    events["t"] -= events["t"][0]
    track = LiveTrack((128, 64), Windows(window_us=33_300), embedder.run.settings.clip_len, 0)
    for start_us, end_us in itertools.pairwise([0, 70_000, 310_000, events["t"][-1] + 1]):
        track.push(events[(start_us <= events["t"]) & (events["t"] < end_us)], start_us, end_us)
        embed_new_clips(embedder, [track])
    track.finish()
    embed_new_clips(embedder, [track])
    whole = embedder.events(events, 128, 64)
    assert track.total / np.linalg.norm(track.total) == pytest.approx(
        whole / np.linalg.norm(whole), abs=1e-4
    )


def test_sightings_come_while_the_camera_runs_and_memory_stays_level(scenes, gallery, passage):
    live = {"detect": one_figure, "sensor": SENSOR, "threshold": 0.3, "updates": True}
    sightings = identify(scenes.run, camera(passage, 10**6), gallery, **live)
    first = next(sightings)
    assert (first.key, first.final) == ("live/1", False)
    assert first.end_us < 600_000
    finals = (each for each in sightings if each.final)
    once, again = next(finals), next(finals)
    assert (again.key, again.start_us) == ("live/2", once.start_us + 4_000_000)
    assert once.person == again.person in NAMES

    tracemalloc.start()
    held = [tracemalloc.get_traced_memory()[0] for _ in itertools.islice(finals, 8)]
    tracemalloc.stop()
    assert held[-1] - held[1] < 100_000


def test_a_gallery_of_training_people_gives_no_threshold(cli, scenes, tmp_path):
    tested = [each.key for each in open_store(scenes.named).split(0).query]
    (tmp_path / "p.csv").write_text(
        "key,person,status\n" + "".join(f"{k},,discarded\n" for k in tested)
    )
    cli("relabel", scenes.named, tmp_path / "p.csv", "-o", tmp_path / "trained")
    command = ("identify", scenes.run, scenes.store, "-o", tmp_path / "s.csv", "--gallery")
    assert "pass --threshold" in cli(*command, tmp_path / "trained", fails=True)
    assert "names nobody" in cli(*command, scenes.store, fails=True)
    assert "36 named" in cli(*command, tmp_path / "trained", "--threshold", -1)
    assert "36 unknown" in cli(*command, tmp_path / "trained", "--threshold", 1, "--overwrite")


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("lab/door.h5", {}, "needs either `boxes` or `detect`"),
        ("lab/door.h5", {"detect": one_figure, "offset_ms": 5}, "`offset_ms` has no use"),
        ("lab/door.h5", {"detect": one_figure, "overlay": "a.avi"}, "must end in .mp4"),
        ("lab/none.h5", {"detect": one_figure}, "no such store or recording"),
        ("tracks", {"overlay": "a.mp4"}, "is a store"),
        (None, {"detect": one_figure}, "needs both `detect` and `sensor`"),
    ],
)
def test_a_wrong_request_is_refused_at_once(scenes, gallery, source, options, cause):
    with pytest.raises(InputError, match=cause):
        identify(scenes.run, scenes.lab.parent / source if source else [], gallery, **options)
