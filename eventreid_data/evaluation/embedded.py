"""A store's embeddings with its labels, in memory and as the file that `embed` writes."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from .._support.arrays import Array
from .._support.files import checksum, new_file, require_new
from .._support.words import listed
from ..errors import InputError
from ..store.reader import Store, open_store
from ..tracklets import JUNK
from .embeddings import Embedder
from .protocols import Module, RunSource, StoreSource, as_embedder
from .ranks import is_first_rank
from .unseen import note_other_frames, trained_people


@dataclass(frozen=True, repr=False)
class Embedded:
    """A row for each tracklet of a store. The npz file has an array of each of these names.

    Attributes:
        embeddings: `(N, D)` float32.
        keys: The tracklets' keys.
        people: Their people, as text.
        cameras: Their cameras, as text.
        origin: The checksum of the run's checkpoint, and the digest of the store.
        size: The height and width of the store's frames.
        labelled: Whether the person is known, and not a placeholder or junk.
        held_out: Whether the label is confirmed, and of a person that the run was not trained on.
    """

    embeddings: Array
    keys: Array
    people: Array
    cameras: Array
    origin: Array
    size: Array
    labelled: Array
    held_out: Array

    @classmethod
    def of(cls, embedder: Embedder, store: Store) -> "Embedded":
        """Embed every tracklet of the store."""
        run, tracklets = embedder.run, store.tracklets
        note_other_frames(run, store)
        labelled = np.array([each.person != JUNK and store.is_labelled(each) for each in tracklets])
        trained = trained_people(run, store)
        trained |= {
            person for person in {t.person for t in tracklets} if run.knows_name(store, person)
        }
        unfit = np.array([each.person in trained or store.is_suggested(each) for each in tracklets])
        return cls(
            embeddings=embedder.tracklets(store),
            keys=np.array([each.key for each in tracklets]),
            people=np.array([str(each.person) for each in tracklets]),
            cameras=np.array([str(each.camera) for each in tracklets]),
            origin=np.array([checksum(run.checkpoint), store.digest()]),
            size=np.array([store.height, store.width]),
            labelled=labelled,
            held_out=labelled & ~unfit,
        )

    @classmethod
    def read(cls, path: Path, embedder: Embedder) -> "Embedded":
        """Load a file that `embed` wrote with the same run."""
        try:
            with np.load(path, allow_pickle=False) as file:
                arrays = dict(file)
            # Release 0.1.0 did not record these. Nobody counts as unseen without evidence.
            arrays.setdefault("size", np.array(embedder.model.size))
            arrays.setdefault("labelled", arrays["people"] != str(JUNK))
            arrays.setdefault("held_out", np.zeros(len(arrays["keys"]), bool))
            embedded = cls(**{field.name: arrays[field.name] for field in fields(cls)})
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path}: is not a file that eventreid embed wrote") from error
        if embedded.origin[0] != checksum(embedder.run.checkpoint):
            raise InputError(f"{path}: was made with another run than {embedder.run.path}")
        return embedded

    @classmethod
    def open(cls, source: "GallerySource", embedder: Embedder) -> "Embedded":
        """From a file that `embed` wrote, or else by embedding a store."""
        if isinstance(source, Embedded):
            return source
        if isinstance(source, Store) or not Path(source).is_file():
            return cls.of(embedder, open_store(source))
        return cls.read(Path(source), embedder)

    def is_of(self, store: Store) -> bool:
        """Whether these are the embeddings of that store."""
        return bool(self.origin[1] == store.digest())

    def __repr__(self) -> str:
        return "<Embedded: {:,} tracklets, {} numbers each>".format(*self.embeddings.shape)


GallerySource = StoreSource | Embedded
"""A store, a file that `embed` wrote, or what `embed` returned."""


def embed(
    run: RunSource,
    store: StoreSource,
    output: str | Path | None = None,
    *,
    module: Module = None,
    device: str = "auto",
    precision: str = "auto",
    overwrite: bool = False,
    progress: bool = False,
) -> Embedded:
    """Turn every tracklet of a store into a vector.

    Args:
        run: A run's folder or checkpoint, a `Run`, or an `Embedder`.
        store: The store to embed.
        output: An npz file to write, which `search`, `link` and `identify` can reuse.
        module: For a run of your own network, that network again: a module, or "FILE.py:NAME".
        device: "auto", "cpu" or "cuda".
        precision: "no" for float32, "bf16" or "fp16". By default it is as in `Embedder`.
        overwrite: Replace `output` if it exists.
        progress: Show a progress bar.

    Example:
        >>> embed("my-run", "my-store").embeddings.shape
    """
    if output:
        require_new(Path(output), overwrite)
    store = open_store(store)
    embedded = Embedded.of(as_embedder(run, device, module, progress, precision), store)
    if output and is_first_rank():
        with new_file(Path(output), overwrite) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **vars(embedded))
    return embedded


def embedded_stores(
    embedder: Embedder, stores: Sequence[Store], files: Sequence[str | Path] = ()
) -> list[Embedded]:
    """The embeddings of each store: from whichever of `files` holds them, or else made now."""
    saved = {file: Embedded.read(Path(file), embedder) for file in files}
    for file, each in saved.items():
        if not any(each.is_of(store) for store in stores):
            names = listed((store.path for store in stores), "or")
            raise InputError(f"{file}: was made with another store than {names}")
    found = []
    for store in stores:
        matching = [each for each in saved.values() if each.is_of(store)]
        if matching:
            note_other_frames(embedder.run, store)
        found.append(matching[0] if matching else Embedded.of(embedder, store))
    return found
