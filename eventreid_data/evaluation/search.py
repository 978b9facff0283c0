"""Saving a store's embeddings, and finding the tracklets most like one of them."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._support.arrays import Array
from .._support.files import checksum, new_file
from ..errors import InputError
from ..metrics import cosine_distances, require_distinct
from ..store.reader import Store
from ..store.schema import StoredTracklet
from ..training.runs import CHECKPOINT
from .embeddings import Embedder
from .rerank import reranked_distances


@dataclass(frozen=True)
class Match:
    tracklet: StoredTracklet
    distance: float


def search(
    store: Store, embeddings: Array, key: str, top: int = 10, rerank: bool = False
) -> list[Match]:
    """The nearest other tracklets. `embeddings` has a row for each of the store's."""
    query = store.tracklets.index(store.tracklet(key))
    distances = cosine_distances(embeddings[[query]], embeddings)[0]
    require_distinct(distances[None])
    if rerank:
        distances = reranked_distances(embeddings, np.array([query]))[0]
    order = [place for place in np.argsort(distances, kind="stable") if place != query]
    return [Match(store.tracklets[place], float(distances[place])) for place in order[:top]]


def save_embeddings(path: Path, embedder: Embedder, store: Store, overwrite: bool = False) -> None:
    """An npz file of `embeddings`, `keys`, `people` and `cameras`."""
    labels = {
        plural: np.array([str(getattr(tracklet, name)) for tracklet in store.tracklets])
        for name, plural in (("key", "keys"), ("person", "people"), ("camera", "cameras"))
    }
    with new_file(path, overwrite) as partial, partial.open("wb") as file:
        arrays = {"embeddings": embedder.tracklets(store), "origin": _origin(embedder, store)}
        np.savez(file, allow_pickle=False, **arrays, **labels)


def load_embeddings(path: Path, embedder: Embedder, store: Store) -> Array:
    try:
        with np.load(path, allow_pickle=False) as file:
            embeddings, origin = np.asarray(file["embeddings"]), file["origin"]
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not a file that `eventreid embed` wrote ({error})") from error
    if not np.array_equal(origin, _origin(embedder, store)):
        raise InputError(f"{path}: was made with another run or store")
    return embeddings


def _origin(embedder: Embedder, store: Store) -> Array:
    return np.array([checksum(embedder.run.path / CHECKPOINT), store.digest()])
