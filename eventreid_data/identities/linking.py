"""Grouping a store's tracklets into people, without labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._support.arrays import Array
from .._support.files import new_file, require_new
from .._support.tables import as_csv
from ..errors import InputError, require_range
from ..evaluation.embedded import Embedded, GallerySource, embedded_stores
from ..evaluation.protocols import Module, RunSource, StoreSource, as_embedder
from ..metrics import cosine_distances, require_distinct
from ..store.reader import Store, open_store
from .clustering import group_alike, made_up_names, rows_seen_together
from .linking_space import linking_vectors
from .thresholds import linking_threshold


def link(
    run: RunSource,
    store: StoreSource,
    output: str | Path | None = None,
    *,
    threshold: float | None = None,
    gallery: GallerySource | None = None,
    embeddings: str | Path | None = None,
    overwrite: bool = False,
    **network: Any,
) -> dict[str, str]:
    """Group a store's tracklets into people, across cameras and recordings.

    Any labels that the store has are ignored. Two tracklets that one camera saw at once are never
    one person.

    Args:
        run: A run's folder or checkpoint, a `Run`, or an `Embedder`.
        store: The store whose tracklets are to be grouped.
        output: A CSV file to write, with the columns key, person and status, for `relabel`.
        threshold: The mean similarity above which two groups are one person. By default it is
            learned from `gallery`, or else from the run's validation people.
        gallery: A labelled store, or its embeddings, with people that the run was not trained on.
        embeddings: A file that `embed` wrote for `store`, to save time.
        overwrite: Replace `output` if it exists.
        **network: `module`, `device` or `progress`, as in `evaluate`.

    Returns:
        A made-up name for each tracklet, by key: "person-1", "person-2" and so on.

    Example:
        >>> link("my-run", "unlabelled-store", "people.csv")
    """
    if output:
        require_new(Path(output), overwrite)
    store = open_store(store)
    linker = Linker(run, store, threshold, gallery, embeddings, **network)
    names = made_up_names(linker.groups(range(len(store.tracklets))))
    people = {each.key: name for each, name in zip(store.tracklets, names, strict=True)}
    if output:
        rows = [(key, person, "suggested") for key, person in people.items()]
        with new_file(Path(output), overwrite) as partial:
            text = as_csv([("key", "person", "status"), *rows])
            partial.write_text(text, "utf-8", errors="replace", newline="")
    return people


class Linker:
    """A store's tracklets as vectors, and a threshold. `link` explains the arguments."""

    def __init__(
        self,
        run: RunSource,
        store: Store,
        threshold: float | None = None,
        gallery: GallerySource | None = None,
        embeddings: str | Path | None = None,
        module: Module = None,
        device: str = "auto",
        progress: bool = False,
    ):
        if threshold is not None and gallery is not None:
            raise InputError("`gallery` only serves to learn a `threshold`; give one of them")
        if threshold is not None:
            require_range("threshold", threshold, -1, 1)
        if not store.tracklets:
            raise InputError(f"{store.path}: has no tracklets")
        self._store, self._progress = store, progress
        embedder = as_embedder(run, device, module, progress)
        if threshold is None:
            known = None if gallery is None else Embedded.open(gallery, embedder)
            threshold = linking_threshold(embedder, known, len(store.tracklets))
        self.threshold = threshold

        (embedded,) = embedded_stores(embedder, [store], [embeddings] if embeddings else [])
        require_distinct(cosine_distances(embedded.embeddings[:1], embedded.embeddings))
        # The network gives one vector for all empty boxes, which would make a person of them.
        has_events = np.array([each.event_count > 0 for each in store.tracklets])
        self.vectors = np.zeros_like(embedded.embeddings)
        self.vectors[has_events] = linking_vectors(
            embedded.embeddings[has_events], embedded.cameras[has_events]
        )

    def groups(self, rows: Sequence[int]) -> Array:
        """The group of each of these places in `store.tracklets`, numbered from 0."""
        place_of = {row: place for place, row in enumerate(rows)}
        apart = [
            (place_of[first], place_of[second])
            for first, second in rows_seen_together(self._store)
            if first in place_of and second in place_of
        ]
        return group_alike(self.vectors[list(rows)], self.threshold, apart, self._progress)
