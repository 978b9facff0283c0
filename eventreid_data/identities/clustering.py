"""Average-linkage clustering in memory that grows only with the input.

SciPy's linkage wants every pairwise distance, which for MARS is 1.7 GB, and cannot keep pairs
apart. Here the mean similarity of two groups is the dot product of their mean vectors.
"""

import itertools
from collections.abc import Collection, Iterable

import numpy as np

from .._support.arrays import Array
from .._support.progress import progress_bar
from ..store.reader import Store

_BLOCK_ROWS = 256


def group_alike(
    vectors: Array,
    threshold: float,
    apart: Iterable[tuple[int, int]] = (),
    progress: bool = False,
) -> Array:
    """Join the two most alike groups for as long as their mean similarity is above `threshold`.

    Args:
        vectors: `(N, D)`, of about length 1. The similarity of two is their dot product.
        threshold: A similarity.
        apart: Pairs of rows that must never share a group.
        progress: Show a progress bar.

    Returns:
        Each row's group. Groups are numbered from 0 in the order of their first rows.
    """
    groups = _Groups(vectors, apart)
    with progress_bar("Tracklets grouped", len(vectors), shown=progress) as advance:
        while open_before := np.count_nonzero(groups.is_open):
            groups.find_partners()
            # Joining others only averages their similarities, so no better partner can appear.
            groups.is_open &= groups.similarity > threshold
            for first, second in groups.pairs_to_join():
                groups.join(first, second)
            advance(int(open_before - np.count_nonzero(groups.is_open)))
    return groups.numbers()


class _Groups:
    """A group is known by its first row. It is open until it is absorbed, or has no partner."""

    def __init__(self, vectors: Array, apart: Iterable[tuple[int, int]]):
        count = len(vectors)
        self.is_open = np.ones(count, bool)
        self.similarity = np.full(count, -np.inf)
        self._partner = np.arange(count)
        self._changed = np.ones(count, bool)
        self._means = np.array(vectors, np.float32)
        self._sizes = np.ones(count)
        self._absorbed_by = np.arange(count)
        self._apart: list[set[int]] = [set() for _ in range(count)]
        for first, second in apart:
            self._apart[first].add(second)
            self._apart[second].add(first)

    def find_partners(self) -> None:
        """Find the most alike other group, for each whose last answer may no longer hold."""
        candidates = np.flatnonzero(self.is_open)
        means, column_of = self._means[candidates], np.cumsum(self.is_open) - 1
        outdated = self._changed | self._changed[self._partner] | ~self.is_open[self._partner]
        asking = np.flatnonzero(self.is_open & outdated)
        for first in range(0, len(asking), _BLOCK_ROWS):
            block = asking[first : first + _BLOCK_ROWS]
            similarities = self._means[block] @ means.T
            for row, group in zip(similarities, block, strict=True):
                barred = [other for other in self._apart[group] if self.is_open[other]]
                row[column_of[[group, *barred]]] = -np.inf
            self._partner[block] = candidates[similarities.argmax(1)]
            self.similarity[block] = similarities.max(1)
        self._changed[:] = False

    def pairs_to_join(self) -> list[tuple[int, int]]:
        """Groups that are each other's partners can all be joined at once, in any order."""
        groups = np.flatnonzero(self.is_open & self.is_open[self._partner])
        partners = self._partner[groups]
        chosen = groups[(self._partner[partners] == groups) & (groups < partners)]
        if len(groups) and not len(chosen):  # ties can leave a ring of partners
            chosen = groups[[self.similarity[groups].argmax()]]
        return [(min(each, self._partner[each]), max(each, self._partner[each])) for each in chosen]

    def join(self, first: int, second: int) -> None:
        """Let group `first` absorb the later group `second`."""
        both = [first, second]
        self._means[first] = np.average(self._means[both], axis=0, weights=self._sizes[both])
        self._sizes[first] += self._sizes[second]
        self._absorbed_by[second], self.is_open[second] = first, False
        self._changed[both] = True
        for other in self._apart[second]:
            self._apart[other].remove(second)
            self._apart[other].add(first)
        self._apart[first] |= self._apart[second]

    def numbers(self) -> Array:
        first_rows = self._absorbed_by.copy()
        for row, earlier in enumerate(self._absorbed_by):
            first_rows[row] = first_rows[earlier]
        return np.unique(first_rows, return_inverse=True)[1]


def rows_seen_together(store: Store) -> list[tuple[int, int]]:
    """The places in `store.tracklets` of each two that one camera saw at once."""
    row_of = {each.key: row for row, each in enumerate(store.tracklets)}
    return [(row_of[first], row_of[second]) for first, second in store.seen_together()]


def made_up_names(groups: Array, taken: Collection[str] = ()) -> list[str]:
    """The name of each row's group: "person-1", "person-2" and so on, skipping those `taken`."""
    free = (name for number in itertools.count(1) if (name := f"person-{number}") not in taken)
    names = list(itertools.islice(free, groups.max() + 1))
    return [names[group] for group in groups]
