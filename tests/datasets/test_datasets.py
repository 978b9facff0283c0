from collections import Counter

import numpy as np
import pytest
import tonic
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.data import ConcatDataset, DataLoader, Subset

from eventreid_data import InputError, open_store
from eventreid_data._support.resizing import resize_counts
from eventreid_data.datasets import (
    MARS,
    BatchAugmentation,
    ClipDataset,
    EventDataset,
    IdentitySampler,
)
from eventreid_data.datasets.transforms import (
    RandomErase,
    RandomFlip,
    RandomGain,
    RandomReverse,
    RandomShift,
    RandomZoom,
)
from eventreid_data.datasets.virtual_motion import simulated_clip


def test_an_item_is_consecutive_frames_of_its_tracklet(store):
    item = ClipDataset(store, "train", 0, clip_len=3)[0]
    frames = open_store(store).frames(item["key"])
    assert any(np.array_equal(item["img"], frames[start : start + 3]) for start in range(4))
    assert (item["pid"], item["img"].dtype) == (0, torch.float32)


@pytest.mark.parametrize(
    ("sampling", "clip_len", "expected"),
    [
        ("even", 3, [[1, 3, 5]]),
        ("all", 4, [[0, 1, 2, 3], [2, 3, 4, 5]]),
        ("random", 8, [[0, 1, 2, 3, 4, 5, 0, 1]]),
    ],
)
def test_sampling_and_padding(store, sampling, clip_len, expected):
    opened = open_store(store)
    clips = ClipDataset(opened, opened.tracklets[:1], clip_len=clip_len, sampling=sampling)
    frames = opened.frames(opened.tracklets[0].key)
    assert np.array_equal([clips[index]["img"] for index in range(len(clips))], frames[expected])


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_workers_give_equal_batches_after_a_read(store, context):
    clips = ClipDataset(store, clip_len=2, transform=RandomShift())
    clips[0]

    def batches(**workers):
        sampler = IdentitySampler(clips.pids, 2, 2)
        return torch.cat(
            [each["img"] for each in DataLoader(clips, batch_sampler=sampler, **workers)]
        )

    assert torch.equal(batches(), batches(num_workers=2, multiprocessing_context=context))


@given(st.lists(st.integers(1, 9), min_size=3, max_size=8), st.integers(1, 3), st.integers(1, 4))
def test_batches_hold_p_people_and_an_epoch_every_tracklet(sizes, people, clips):
    pids = [pid for pid, size in enumerate(sizes) for _ in range(size)]
    batches = list(IdentitySampler(pids, people, clips))
    for batch in batches:
        assert list(Counter(pids[index] for index in batch).values()) == [clips] * people
    assert {index for batch in batches for index in batch} == set(range(len(pids)))


def test_resizing_keeps_counts():
    clip = torch.zeros(1, 2, 4, 4)
    clip[0, 1, 1, :3], clip[0, 0, 3, 2:] = 1, 1
    for size in ((2, 2), (3, 7)):
        assert resize_counts(clip, *size).sum((0, 2, 3)).tolist() == pytest.approx([2, 3])


@pytest.mark.parametrize("kind", [RandomFlip, RandomShift, RandomZoom, RandomErase])
def test_a_transform_treats_all_frames_and_channels_alike(kind):
    torch.manual_seed(1)
    clip = torch.rand(32, 16).expand(3, 5, 32, 16)
    results = [kind()(clip) for _ in range(6)]
    assert all((each == each[0, 0]).all() for each in results)
    assert not all(torch.equal(each, clip) for each in results)


def test_reversing_swaps_polarities_and_leaves_colours():
    clip = torch.rand(3, 5, 4, 4)
    assert torch.equal(RandomReverse(chance=1)(clip), clip.flip(0)[:, [1, 0, 2, 3, 4]])


def test_gain_keeps_counts_whole_and_colours_as_they_are():
    clip = torch.cat([torch.randint(5, (3, 2, 9, 9)), torch.rand(3, 3, 9, 9)], 1)
    result = RandomGain()(clip)
    assert torch.equal(result[:, 2:], clip[:, 2:])
    assert not (result[:, :2] % 1).any()
    assert not result[:, :2][clip[:, :2] == 0].any()


def test_rgb_and_events_are_aligned_and_transformed_together(store):
    opened = open_store(store)
    item = ClipDataset(store, "query", clip_len=6, modality="both", transform=RandomFlip(1))[0]
    clip = item["img"].flip(-1)
    assert np.array_equal(clip[:, :2], opened.frames(item["key"]))
    assert np.allclose(clip[:, 2:].permute(0, 2, 3, 1), opened.rgb(item["key"])[:6] / 255)


def test_tonic_transforms_take_the_raw_events(store):
    size = EventDataset(store).sensor_size
    steps = [tonic.transforms.RandomFlipLR(size, p=1), tonic.transforms.ToImage(size)]
    dataset = EventDataset(store, transform=tonic.transforms.Compose(steps))
    expected = open_store(store).frames(dataset.tracklets[0].key).sum(0)
    assert np.array_equal(dataset[0][0], expected[..., ::-1])


def test_a_named_class_refuses_another_dataset(store):
    with pytest.raises(InputError, match="holds folder, not mars"):
        MARS(store)


def test_tonic_voxel_grids_are_signed(store):
    size = EventDataset(store).sensor_size
    grid = EventDataset(store, transform=tonic.transforms.ToVoxelGrid(size, 3))[0][0]
    assert grid.min() < 0 < grid.max()


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize(
    "wrap", [lambda d: d, lambda d: Subset(d, [0, 1, 2]), lambda d: ConcatDataset([d])]
)
def test_every_epoch_draws_afresh_and_a_seed_repeats_them(store, wrap, workers):
    def two_epochs(seed):
        clips = wrap(ClipDataset(store, clip_len=2, transform=RandomShift(0.3), seed=seed))
        loader = DataLoader(clips, shuffle=True, batch_size=None, num_workers=workers)
        return [{each["key"]: each["img"].numpy().tobytes() for each in loader} for _ in range(2)]

    first, second = two_epochs(0)
    assert all(first[key] != second[key] for key in first)
    assert two_epochs(0) == [first, second] != two_epochs(1)


def test_joined_stores_keep_people_apart_and_share_a_size(cli, store, pictures, tmp_path):
    cli(
        "convert", "folder", pictures, "-o", tmp_path, "--height", 32, "--width", 16, "--workers", 1
    )
    joined = ClipDataset([store, tmp_path], clip_len=6)
    assert Counter(joined.pids) == dict.fromkeys(range(8), 2)
    item = joined[len(joined) - 1]
    assert item["img"].shape == (6, 2, 64, 64)
    assert item["img"].sum() == pytest.approx(open_store(tmp_path).frames(item["key"]).sum())
    held = joined.tracklets[0].person
    assert ClipDataset([store, tmp_path], without_people=[held]).num_people == 6


@pytest.mark.parametrize("name", ["flip", "shift", "zoom", "erase"])
def test_a_batch_has_a_draw_for_each_clip(name):
    torch.manual_seed(0)
    clips = torch.rand(32, 16).expand(12, 3, 5, 32, 16)
    result = BatchAugmentation([name])(clips)
    assert (result == result[:, :1, :1]).all()
    assert len(result.unique(dim=0)) > 1


def test_batch_flips_shifts_and_reversals_are_exact():
    torch.manual_seed(0)
    clip = torch.randint(9, (3, 2, 32, 16)).float()
    shifts = [
        torch.nn.functional.pad(clip, (x, -x, y, -y)) for x in (-1, 0, 1) for y in range(-2, 3)
    ]
    allowed = {"flip": [clip, clip.flip(-1)], "reverse": [clip, clip.flip(0, 1)], "shift": shifts}
    for name, forms in allowed.items():
        for result in BatchAugmentation([name])(clip.expand(20, -1, -1, -1, -1)):
            assert any(torch.equal(result, form) for form in forms)


def test_virtual_motion_fires_at_edges_and_follows_its_seed():
    pictures = np.full((4, 128, 64), 40, np.uint8)
    pictures[:, :, 32:] = 200
    counts = simulated_clip(pictures, 40_000, seed=1)
    assert counts.shape == (3, 2, 128, 64)
    assert counts[..., 27:37].sum() > 0.99 * counts.sum() > 100
    assert np.array_equal(counts, simulated_clip(pictures, 40_000, seed=1))
    assert not np.array_equal(counts, simulated_clip(pictures, 40_000, seed=2))
