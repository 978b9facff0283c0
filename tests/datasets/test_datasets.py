from collections import Counter

import numpy as np
import pytest
import tonic
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.data import DataLoader

from eventreid_data import InputError, open_store
from eventreid_data.datasets import MARS, ClipDataset, EventDataset, IdentitySampler
from eventreid_data.datasets.transforms import (
    AUGMENTATIONS,
    Layout,
    RandomFlip,
    RandomReverse,
    RandomShift,
    resize_counts,
)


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


@pytest.mark.parametrize("name", sorted(AUGMENTATIONS.keys() - {"gain", "reverse"}))
def test_a_transform_treats_all_frames_and_channels_alike(name):
    torch.manual_seed(1)
    clip = torch.rand(32, 16).expand(3, 5, 32, 16)
    results = [AUGMENTATIONS[name](Layout())(clip) for _ in range(6)]
    assert all((each == each[0, 0]).all() for each in results)
    assert not all(torch.equal(each, clip) for each in results)


def test_reversing_swaps_polarities_and_leaves_colours():
    clip = torch.rand(3, 5, 4, 4)
    assert torch.equal(RandomReverse(chance=1)(clip), clip.flip(0)[:, [1, 0, 2, 3, 4]])


def test_gain_keeps_counts_whole_and_colours_as_they_are():
    clip = torch.cat([torch.randint(5, (3, 2, 9, 9)), torch.rand(3, 3, 9, 9)], 1)
    result = AUGMENTATIONS["gain"](Layout())(clip)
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
