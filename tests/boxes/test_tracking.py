import numpy as np
import pytest
from helpers import random_events
from hypothesis import given
from hypothesis import strategies as st

from eventreid_data.boxes.appearance import Looks
from eventreid_data.boxes.box import Box, by_frame, by_track
from eventreid_data.boxes.files import read_boxes
from eventreid_data.boxes.joining import whole_tracks
from eventreid_data.boxes.tracker import Tracker, as_detections, link
from eventreid_data.boxes.tracks import Clock
from eventreid_data.events.array import join_events, sort_events

SENSOR, FPS = (400, 900), 10


def walker(frames, left, pace, top=100, confidence=0.9, track=None):
    lefts = left + pace * (np.array(frames) - frames[0])
    return [
        Box(n, track, x, top, x + 20, top + 60, confidence)
        for n, x in zip(frames, lefts.tolist(), strict=True)
    ]


def tracked(boxes, confidence=0.45):
    tracker, frames = Tracker(FPS, confidence), by_frame(boxes)
    return [box for n in frames for box in tracker.update(n, as_detections(frames[n]))]


def frames_of_tracks(boxes):
    return [[box.frame for box in track] for track in by_track(boxes).values()]


@pytest.mark.parametrize(("confidence", "tracks"), [(0.1, 1), (0.2, 0)])
def test_the_confidence_decides_what_starts_a_track(confidence, tracks):
    faint = walker(range(20), 50, 5, confidence=0.15)
    assert len(by_track(tracked(faint, confidence))) == tracks


def test_a_dip_in_confidence_splits_no_track():
    boxes = [
        b._replace(confidence=0.12) if 9 < b.frame < 40 else b for b in walker(range(50), 50, 5)
    ]
    assert frames_of_tracks(tracked(boxes)) == [list(range(50))]


def test_a_second_box_on_one_person_starts_nothing():
    boxes = walker(range(30), 50, 5) + walker(range(5, 30), 81, 5, top=110, confidence=0.5)
    assert frames_of_tracks(tracked(boxes)) == [list(range(30))]


@pytest.mark.parametrize(
    ("first", "second", "tracks"),
    [
        (walker(range(20), 300, 2), walker(range(220, 240), 340, -2), 1),
        (walker(range(20), 100, 6), walker(range(40, 60), 340, 6), 1),
        (walker(range(20), 100, 6), walker(range(40, 60), 340, 6, top=300), 2),
        (walker(range(20), 95, -5), walker(range(80, 100), 0, 5), 2),
    ],
    ids=["stops for 20 s", "passes behind something", "someone else", "leaves the picture"],
)
def test_pieces_are_joined_by_their_motion(first, second, tracks):
    flicker = walker(range(3), 800, 0)
    whole = whole_tracks(tracked(first + second + flicker), FPS, SENSOR)
    assert (len(by_track(whole)), len(whole)) == (tracks, 40)


@given(st.lists(st.tuples(*[st.integers(0, 40)] * 3, st.integers(-6, 6)), min_size=1, max_size=8))
def test_no_track_has_two_boxes_at_once(specs):
    walkers = [walker(range(at, at + count + 1), 9 * x, pace) for at, count, x, pace in specs]
    boxes = [box for each in walkers for box in each]
    for result in (whole_tracks(tracked(boxes), FPS, SENSOR), link(boxes, FPS)):
        assert all(len(set(frames)) == len(frames) for frames in frames_of_tracks(result))
    assert len(result) == len(set(boxes))


def test_two_who_meet_and_turn_back_are_told_apart_by_their_looks():
    """By motion alone they pass each other. One gives only ON events, the other only OFF."""
    on = walker(range(90), 40, 4) + walker(range(90, 180), 400, -4)
    off = walker(range(90), 760, -4, top=102) + walker(range(90, 180), 400, 4, top=102)
    parts = []
    for box in on + off:
        events = random_events(30, 60, 20, 10**5, box.frame, box.frame * 10**5)
        events["x"] += int(box.left)
        events["y"] += int(box.top)
        events["p"] = box.top == 100
        parts.append(events)
    events, pieces = sort_events(join_events(parts)), tracked(on + off)

    def tops(embed):
        looks = embed and Looks(pieces, Clock(10**5), np.array_split(events, 9), SENSOR, embed)
        tracks = by_track(whole_tracks(pieces, FPS, SENSOR, looks)).values()
        return sorted((round(track[0].top), round(track[-1].top)) for track in tracks)

    assert tops(None) == tops(lambda *_: np.ones(2)) == [(100, 102), (102, 100)]
    assert tops(lambda events, *_: np.bincount(events["p"], minlength=2)) == [
        (100, 100),
        (102, 102),
    ]


def test_a_real_detectors_boxes_become_about_as_many_tracks_as_people(shared):
    found, truth = (read_boxes(shared / f"data/tud/{n}.txt", 480, 640).boxes for n in ("det", "gt"))
    assert len(by_track(truth)) <= len(by_track(link(found, 25))) <= 1.5 * len(by_track(truth))
