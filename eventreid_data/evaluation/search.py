"""Finding the tracklets that look most like one, in its own store or in others."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import require_range
from ..metrics import cosine_distances, require_distinct
from ..store.reader import Store, open_store
from ..store.schema import StoredTracklet
from .embedded import embedded_stores
from .protocols import Module, RunSource, StoreSource, as_embedder
from .rerank import reranked_distances
from .unseen import note_other_frames


@dataclass(frozen=True)
class Match:
    """A tracklet that was found, the store that holds it, and its distance from the query."""

    tracklet: StoredTracklet
    distance: float
    store: Store = field(repr=False)


def search(
    run: RunSource,
    store: StoreSource,
    query: str,
    gallery: StoreSource | Sequence[StoreSource] = (),
    *,
    top: int = 10,
    rerank: bool = False,
    embeddings: str | Path | Sequence[str | Path] = (),
    module: Module = None,
    device: str = "auto",
    progress: bool = False,
) -> list[Match]:
    """List the tracklets that look most like one, the nearest first.

    Args:
        run: A run's folder or checkpoint, a `Run`, or an `Embedder`.
        store: The store that holds the query.
        query: The key of a tracklet.
        gallery: The stores to search. By default it is `store` itself.
        top: How many matches to give.
        rerank: Apply k-reciprocal re-ranking.
        embeddings: Files that `embed` wrote for any of the searched stores, to save time.
        module: For a run of your own network, that network again: a module, or "FILE.py:NAME".
        device: "auto", "cpu" or "cuda".
        progress: Show progress bars.

    Example:
        >>> search("my-run", "monday", "hall/3", gallery=["tuesday", "wednesday"], top=5)
    """
    require_range("top", top, 1)
    store = open_store(store)
    wanted = store.tracklet(query)
    named = [gallery] if isinstance(gallery, str | Path | Store) else gallery
    by_place = {each.path.resolve(): each for each in map(open_store, named or [store])}
    searched = list(by_place.values())
    files = [embeddings] if isinstance(embeddings, str | Path) else embeddings

    embedder = as_embedder(run, device, module, progress)
    rows = [each.embeddings for each in embedded_stores(embedder, searched, files)]
    entries = [(each, tracklet) for each in searched for tracklet in each.tracklets]
    if own := by_place.get(store.path.resolve()):
        query_row = entries.index((own, wanted))
    else:
        note_other_frames(embedder.run, store)
        query_row = len(entries)
        rows.append(embedder.tracklets(store, [wanted]))
    vectors = np.concatenate(rows)

    distances = cosine_distances(vectors[[query_row]], vectors)
    require_distinct(distances)
    if rerank:
        distances = reranked_distances(vectors, np.array([query_row]), progress=progress)
    order = np.argsort(distances[0], kind="stable")
    return [
        Match(entries[row][1], float(distances[0, row]), entries[row][0])
        for row in order[order != query_row][:top]
    ]
