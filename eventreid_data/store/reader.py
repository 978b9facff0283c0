"""Reading a store."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from statistics import median_low
from typing import Any

import h5py
import numpy as np
from numpy.typing import DTypeLike

from .._support.arrays import Array, Events
from .._support.files import settle
from .._support.words import counted
from ..errors import InputError
from ..events.array import join_events
from ..events.windows import Windows
from ..tracklets import Split, Tracklet
from . import schema, version_1
from .chunks import read_chunks
from .dsec import read_event_parts
from .kind import FrameKind
from .schema import Receipt, StoredTracklet, StorePlan
from .shards import REPAIR, ShardFiles, stamp
from .timing import Timing, overlapping

Indices = Sequence[int] | Array | None


class Store:
    """A folder of event frames, opened for reading. It is safe to fork and to pickle.

    Args:
        path: The store's folder.
        allow_unfinished: Open it even if its conversion was stopped, to see what is there.

    Attributes:
        tracklets: One record for each tracklet, with its `key`, `person`, `camera`, `frame_count`
            and `event_count`. The methods that read arrays take the key.
        skipped: The tracklets that were left out as unreadable, each with the reason.
        source: The name of the dataset that it was made from.
        settings: Every setting that it was made with.
        height: The height of a frame in pixels. `width` and `channels` go with it.

    Example:
        >>> store = Store("eventreid-demo/store")
        >>> tracklet = store.split(0).query[0]
        >>> frames = store.frames(tracklet.key)  # (T, 2, H, W)
    """

    def __init__(self, path: str | Path, allow_unfinished: bool = False):
        self.path = path = Path(path)
        settle(path)
        opened = stamp(path / schema.MANIFEST)
        self.manifest = manifest = StorePlan.read(path)
        self.source, self.settings = manifest.source, manifest.settings
        self.height, self.width, self.channels = manifest.height, manifest.width, manifest.channels
        self.receipts = [Receipt.read(path, shard) for shard in range(len(manifest.shards))]
        self._files = ShardFiles(path, self.receipts)
        if stamp(path / schema.MANIFEST) != opened:
            raise InputError(f"{path}: was replaced while it was being opened; open it again")

        finished = [receipt for receipt in self.receipts if receipt]
        self.finished = len(finished) == len(self.receipts)
        if not allow_unfinished:
            self._require_whole(len(finished))
        self._by_key = {each.key: each for receipt in finished for each in receipt.tracklets}
        planned = (each.key for shard in manifest.shards for each in shard)
        self.tracklets = [self._by_key[key] for key in planned if key in self._by_key]
        self.skipped = [skipped for receipt in finished for skipped in receipt.skipped]
        self._unlabelled, self._suggested = set(manifest.unlabelled), set(manifest.suggested)

    def _require_whole(self, finished: int) -> None:
        if not self.finished:
            shards = counted(len(self.receipts), "shard")
            raise InputError(f"{self.path}: unfinished, with {finished} of {shards}; {REPAIR}")
        self._files.require_whole()

    def __repr__(self) -> str:
        size = f"{self.height} high and {self.width} wide"
        return f"<Store {self.path}: {self.census()};\n {self.kind}, {size}>"

    def census(self) -> str:
        """Such as "16 tracklets, 8 people, 2 cameras"."""
        labelled = [each for each in self.tracklets if self.is_labelled(each)]
        unlabelled = len(self.tracklets) - len(labelled)
        parts = [counted(len(self.tracklets), "tracklet")]
        if unlabelled:
            parts[0] += f" ({unlabelled:,} unlabelled)" if labelled else " (unlabelled)"
        if labelled:
            parts.append(counted(len({each.person for each in labelled}), "person"))
        parts.append(counted(len({each.camera for each in self.tracklets}), "camera"))
        return ", ".join(parts)

    # What it holds

    @cached_property
    def kind(self) -> FrameKind:
        """What the frames are: their origin, windows, true length and sensor."""
        windows = Windows(**self.settings["windows"])
        frame_us = self._median_frame_us() if windows.per_image else windows.window_us
        sensor = self.settings.get("sensor") if self.is_simulated else None
        return FrameKind(self.manifest.origin, windows, frame_us, sensor)

    def _median_frame_us(self) -> int | None:
        tracklets = [each for each in self.tracklets if each.frame_count]
        if self.manifest.version == 1:
            tracklets = version_1.timed_sample(tracklets)
        lengths_us = [length for each in tracklets if (length := self.timing(each.key).frame_us)]
        return median_low(lengths_us) if lengths_us else None

    @property
    def is_simulated(self) -> bool:
        """Whether its events were simulated from video."""
        return self.manifest.origin == "simulated"

    @property
    def has_events(self) -> bool:
        """Whether the events were kept beside the frames."""
        return bool(self.settings.get("keep_events"))

    @property
    def has_rgb(self) -> bool:
        """Whether colour pictures were kept."""
        return bool(self.settings.get("keep_rgb"))

    @property
    def has_grey(self) -> bool:
        """Whether grey pictures were kept as such."""
        return bool(self.settings.get("keep_grey"))

    @property
    def has_pictures(self) -> bool:
        """Whether `grey` works, which it does with grey or colour pictures."""
        return self.has_grey or self.has_rgb

    @cached_property
    def notes(self) -> dict[str, dict[str, Any]]:
        """What was measured while it was written, by the name of the recording."""
        return {name: facts for each in self.receipts if each for name, facts in each.notes.items()}

    def require_events(self) -> None:
        """Raise `InputError` unless the events were kept."""
        if not self.has_events:
            raise InputError(f"{self.path}: holds no events; make it with `keep_events=True`")

    def require_rgb(self) -> None:
        """Raise `InputError` unless colour pictures were kept."""
        if not self.has_rgb:
            raise InputError(f"{self.path}: holds no RGB; convert with `keep_rgb=True`")

    def require_pictures(self) -> None:
        """Raise `InputError` unless grey or colour pictures were kept."""
        if not self.has_pictures:
            raise InputError(f"{self.path}: holds no pictures; convert with `keep_grey=True`")

    def digest(self) -> str:
        """Equal for stores of the same settings, footage and splits, wherever they lie."""
        tracklets = [
            (each.key, each.person, each.camera, each.fingerprint) for each in self.tracklets
        ]
        contents = json.dumps([self.settings, tracklets, self.manifest.splits], default=vars)
        return hashlib.sha256(contents.encode()).hexdigest()

    # Who is who

    @property
    def split_count(self) -> int:
        """How many ways of parting people into training and test it has."""
        return len(self.manifest.splits)

    def split(self, number: int = 0) -> Split[StoredTracklet]:
        """The `train`, `query` and `gallery` tracklets of a split.

        Args:
            number: Which split, from 0. One that lost a skipped tracklet is no longer official.
        """
        if not 0 <= number < self.split_count:
            known = {0: "no splits", 1: "only split 0"}.get(
                self.split_count, f"splits 0 to {self.split_count - 1}"
            )
            raise InputError(f"{self.path}: has {known}, not split {number}")
        split = self.manifest.splits[number]
        parts = (split.train, split.query, split.gallery)
        train, query, gallery = (
            [self._by_key[key] for key in keys if key in self._by_key] for keys in parts
        )
        whole = len(train) + len(query) + len(gallery) == sum(map(len, parts))
        return Split(train, query, gallery, split.official and whole)

    def tracklet(self, key: str) -> StoredTracklet:
        """The record of the tracklet with this key."""
        if key not in self._by_key:
            example = f"; keys look like {self.tracklets[0].key}" if self.tracklets else ""
            raise InputError(f"{self.path}: has no tracklet {key}{example}")
        return self._by_key[key]

    def is_labelled(self, tracklet: str | Tracklet) -> bool:
        """Whether it is known who this tracklet or key is. If not, its `person` is made up."""
        return _key_of(tracklet) not in self._unlabelled

    def is_suggested(self, tracklet: str | Tracklet) -> bool:
        """Whether the person of this tracklet or key is a guess that nobody has confirmed."""
        return _key_of(tracklet) in self._suggested

    def timing(self, key: str) -> Timing:
        """The recording that a tracklet comes from, and when it begins and ends there."""
        if recorded := self.tracklet(key).timing:
            return recorded
        recording = version_1.recording_of(key, self.source)
        return Timing.of_edges(self.edges_us(key).tolist(), recording)

    def seen_together(self) -> list[tuple[str, str]]:
        """The keys of each two tracklets that one camera saw at once, and so show two people."""
        timed = [
            each
            for each in self.tracklets
            if each.timing or version_1.recording_of(each.key, self.source)
        ]
        return overlapping({each: self.timing(each.key) for each in timed})

    # Arrays

    def frames(self, key: str, indices: Indices = None, dtype: DTypeLike | None = None) -> Array:
        """A tracklet's frames, `(T, C, H, W)`. Counts have OFF in channel 0 and ON in channel 1.

        Args:
            key: The tracklet.
            indices: The frames to read, in any order and with repeats. All by default.
            dtype: The type of the result. By default it is the stored one: the narrowest
                unsigned integer that holds the counts, or float32 for voxel grids.
        """
        record = self.tracklet(key)
        rows = _checked(indices, record.frame_count)
        shape = (self.channels, self.height, self.width)
        return self._rows(record, schema.FRAMES, rows, shape, record.dtype, dtype)

    def rgb(self, key: str, indices: Indices = None) -> Array:
        """The kept colour pictures, `(N, H, W, 3)` uint8, as they were simulated or degraded.

        Args:
            key: The tracklet.
            indices: The pictures to read. All by default.
        """
        self.require_rgb()
        record = self.tracklet(key)
        rows = _checked(indices, record.image_count)
        return self._rows(record, schema.RGB, rows, (self.height, self.width, 3), np.uint8)

    def grey(self, key: str, indices: Indices = None) -> Array:
        """The kept grey pictures, `(N, H, W)` uint8, or else the kept colour ones made grey.

        Args:
            key: The tracklet.
            indices: The pictures to read. All by default.
        """
        self.require_pictures()
        if self.has_grey:
            record = self.tracklet(key)
            rows = _checked(indices, record.image_count)
            return self._rows(record, schema.GREY, rows, (self.height, self.width), np.uint8)
        import cv2  # slow to load, and reading needs it nowhere else

        rgb = self.rgb(key, indices)
        if not len(rgb):
            return rgb[..., 0]
        one_tall_picture = rgb.reshape(-1, self.width, 3)
        return cv2.cvtColor(one_tall_picture, cv2.COLOR_RGB2GRAY).reshape(rgb.shape[:3])

    def events(self, key: str) -> Events:
        """A tracklet's kept events, in time order."""
        return join_events(list(self.event_parts(key)))

    def event_parts(self, key: str) -> Iterator[Events]:
        """A tracklet's kept events, about a million at a time."""
        self.require_events()
        record, start_us = self.tracklet(key), int(self.edges_us(key)[0])
        with self._files.reading(record) as (file, group):
            yield from read_event_parts(file[group], start_us, record.event_count)

    def edges_us(self, key: str) -> Array:
        """The `T + 1` times that bound a tracklet's frames: `i` covers `[edges[i], edges[i+1])`."""
        return self._times(key, schema.EDGES, self.tracklet(key).frame_count + 1)

    def image_times_us(self, key: str) -> Array:
        """When each of a tracklet's pictures was shown. Real events have none."""
        return self._times(key, schema.IMAGE_TIMES, self.tracklet(key).image_count)

    def image_of_frame(self, key: str) -> Array:
        """For each frame, the picture that was showing at the middle of its window."""
        edges = self.edges_us(key)
        middles = (edges[:-1] + edges[1:]) // 2
        return np.asarray(self.image_times_us(key).searchsorted(middles, "right") - 1).clip(0)

    def copy_arrays(self, key: str, into: h5py.Group) -> None:
        """Copy all of a tracklet's arrays into an HDF5 group, without unpacking them."""
        with self._files.reading(self.tracklet(key)) as (file, group):
            arrays = dict(file[group])
        for name, array in arrays.items():
            into.copy(array, name)

    def _rows(
        self,
        record: StoredTracklet,
        name: str,
        rows: Sequence[int],
        row_shape: tuple[int, ...],
        stored_type: DTypeLike,
        as_type: DTypeLike | None = None,
    ) -> Array:
        with self._files.reading(record) as (file, group):
            dataset = h5py.h5d.open(file.id, f"{group}/{name}".encode())
            return read_chunks(dataset, rows, (1, *row_shape), stored_type, as_type)

    def _times(self, key: str, name: str, count: int) -> Array:
        with self._files.reading(self.tracklet(key)) as (file, group):
            dataset = h5py.h5d.open(file.id, f"{group}/{name}".encode())
            return read_chunks(dataset, [0] if count else [], (count,), np.int64)


def _key_of(tracklet: str | Tracklet) -> str:
    return tracklet if isinstance(tracklet, str) else tracklet.key


def _checked(indices: Indices, count: int) -> Sequence[int]:
    """Rows counted from the start. One out of range raises `IndexError`, as a list would."""
    rows = range(count)
    return rows if indices is None else [rows[index] for index in indices]


def open_store(path: str | Path | Store) -> Store:
    """Open a finished store for reading.

    Args:
        path: The store's folder. A store that is already open is returned as it is.
    """
    return path if isinstance(path, Store) else Store(path)
