"""Batches of P people with K clips each, as the triplet loss needs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from torch.utils.data import Sampler

from .._support.seeds import random_stream
from ..errors import InputError, require_range


class Draw(int):
    """An index that carries its own seed, so that a tracklet drawn twice gives two clips."""

    seed: int


class IdentitySampler(Sampler[list[int]]):
    """A `batch_sampler`. An epoch holds each tracklet once, and at least K clips of each person.

    Every pass moves on to the next epoch by itself; `set_epoch` jumps to one.

    Args:
        pids: The person of each item, as in `ClipDataset.pids`.
        people: P, the people in a batch.
        clips: K, the clips of each of them.
        seed: Seeds the order.
    """

    def __init__(self, pids: Sequence[int], people: int = 4, clips: int = 4, seed: int = 0):
        require_range("people", people, 1)
        require_range("clips", clips, 1)
        members = defaultdict(list)
        for index, pid in enumerate(pids):
            members[pid].append(index)
        if len(members) < people:
            raise InputError(
                f"a batch takes {people} people, and there are {len(members)} to train on"
            )
        self._members = list(members.values())
        self._people, self._clips, self._seed, self._epoch = people, clips, seed, 0
        self._groups = [math.ceil(len(indices) / clips) for indices in self._members]

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass that of this epoch."""
        self._epoch = epoch

    def __len__(self) -> int:
        return max(math.ceil(sum(self._groups) / self._people), *self._groups)

    def __iter__(self) -> Iterator[list[int]]:
        random = random_stream(self._seed, "batches", self._epoch)
        self._epoch += 1
        shuffled = [random.permutation(indices).tolist() for indices in self._members]
        owed, taken = np.array(self._groups), np.zeros(len(self._groups), int)
        for batches_left in range(len(self), 0, -1):
            batch = []
            for person in self._choose(np.maximum(owed - taken, 0), batches_left, random):
                own, first = shuffled[person], int(taken[person]) * self._clips
                batch += [Draw(own[(first + k) % len(own)]) for k in range(self._clips)]
                taken[person] += 1
            seeds = random.integers(1 << 62, size=len(batch)).tolist()
            for draw, seed in zip(batch, seeds, strict=True):
                draw.seed = seed
            yield list(batch)

    def _choose(
        self, owed: np.ndarray, batches_left: int, random: np.random.Generator
    ) -> list[int]:
        """In proportion to what each is owed, but first those who could not otherwise finish."""
        priority = random.random(len(owed)) ** (1 / np.maximum(owed, 1))
        priority += (owed > 0) + 2.0 * (owed >= batches_left)
        chosen: list[int] = np.argsort(-priority)[: self._people].tolist()
        return chosen
