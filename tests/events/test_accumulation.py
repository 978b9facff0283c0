from itertools import pairwise

import numpy as np
import pytest
import tonic
from helpers import IDEAL, events_of, plain_counts, random_events
from hypothesis import given
from hypothesis import strategies as st

from eventreid_data import InputError, accumulate, simulate
from eventreid_data.events.accumulation import Framer
from eventreid_data.events.windows import Windows

streams = st.builds(
    random_events, st.integers(0, 300), st.just(5), st.just(7), st.just(1000), st.integers(0, 99)
)


def test_empty_windows_are_kept():
    events = events_of((100_000, 0, 0, 1), (900_000, 0, 0, 1))
    frames = accumulate(events, 1, 1, window_us=200_000, start_us=0)
    assert frames.sum((1, 2, 3)).tolist() == [1, 0, 0, 0, 1]


def test_a_stream_shorter_than_a_window_gives_one_frame():
    frames = accumulate(random_events(50, 4, 4, 3000), 4, 4, window_us=10_000)
    assert frames.sum((1, 2, 3)).tolist() == [50]


@pytest.mark.parametrize("count", [255, 256, 70_000])
def test_counts_widen_and_never_wrap(count):
    frames = accumulate(events_of(*[(0, 1, 0, 0)] * count), 1, 2, window_us=10)
    assert frames.tolist() == [[[[0, count]], [[0, 0]]]]


@given(streams, st.integers(1, 400), st.booleans())
def test_time_windows_equal_a_plain_count(events, window_us, shuffled):
    given_events = np.random.default_rng(0).permutation(events) if shuffled else events
    frames = accumulate(given_events, 5, 7, window_us=window_us, start_us=0)
    assert frames.sum() == len(events)
    for index, frame in enumerate(frames):
        assert np.array_equal(frame, plain_counts(events[events["t"] // window_us == index], 5, 7))


@given(streams, st.integers(1, 90))
def test_count_windows_and_bins_lose_nothing(events, count):
    frames = accumulate(events, 5, 7, count=count)
    parts = [events[first : first + count] for first in range(0, len(events), count)]
    assert frames.tolist() == [plain_counts(part, 5, 7).tolist() for part in parts]
    binned = accumulate(events, 5, 7, bins=count)
    assert len(binned) == count
    assert np.array_equal(binned.sum(0), plain_counts(events, 5, 7))


@given(streams, st.integers(1, 6))
def test_voxel_grids_equal_the_bilinear_formula(events, bins):
    expected = np.zeros((bins, 5, 7))
    for x, y, t, p in events.tolist():
        for index in range(bins):
            expected[index, y, x] += (2 * p - 1) * max(0, 1 - abs(index - t / 1000 * (bins - 1)))
    grid = accumulate(events, 5, 7, edges_us=[0, 1000], voxel_bins=bins)[0]
    assert np.allclose(grid, expected, atol=1e-4)


@given(
    streams,
    st.sampled_from([{"window_us": 70}, {"count": 11}, {"bins": 4}, {"count": 9, "voxel_bins": 3}]),
    st.lists(st.integers(0, 1000), max_size=5),
)
def test_streaming_equals_accumulating_at_once(events, windows, marks):
    framer, blocks = Framer(5, 7, Windows(**windows), 0), []
    for start, end in pairwise([0, *sorted(marks), 1000]):
        blocks += framer.push(events[(start <= events["t"]) & (events["t"] < end)], end)
    streamed = [frame.tolist() for frames, _ in [*blocks, *framer.finish()] for frame in frames]
    assert streamed == accumulate(events, 5, 7, start_us=0, end_us=1000, **windows).tolist()


def test_frames_equal_tonic():
    events = random_events(5000, 20, 30, 10**5)
    theirs = tonic.transforms.ToFrame((30, 20, 2), event_count=500)(events)
    assert np.array_equal(accumulate(events, 20, 30, count=500), theirs)


def test_a_count_frame_covers_the_whole_height():
    images = np.stack([np.full((128, 64), level, np.uint8) for level in (50, 100)])
    first = accumulate(simulate(images, 25, IDEAL), 128, 64, count=1000)[0]
    assert first.sum((0, 2)).reshape(8, 16).sum(1).min() > 80


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(0, 4, 0, 1)], "x=4"),
        ([(0, 0, -1, 1)], "y=-1"),
        ([(0, 0, 0, 1), (2**60, 0, 0, 1)], "stray timestamp"),
    ],
)
def test_strays_are_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        accumulate(events_of(*rows), 4, 4, window_us=33_300)
