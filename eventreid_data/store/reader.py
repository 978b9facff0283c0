"""Reading a store."""

import hashlib
import json
import os
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from statistics import median_low
from typing import Any

import deflate
import h5py
import numpy as np
from numpy.typing import DTypeLike

from .._support.arrays import Array, Events
from ..errors import InputError
from ..events.array import join_events
from ..events.windows import Windows
from ..tracklets import Split, Tracklet
from . import schema
from .chunks import read_chunks
from .dsec import read_event_parts
from .kind import FrameKind
from .schema import Receipt, StoredTracklet, StorePlan, Timing

REPAIR = "run the command that made the store again, and it redoes only what is needed"
_OPEN_SHARDS = 160  # all of MARS, and within macOS's default of 256 open files
_TIMED_SAMPLE = 256  # tracklets of a version-1 store that are opened to learn its frame length

Indices = Sequence[int] | Array | None


class Store:
    """Safe to fork and to pickle: each process opens its own files, on first use."""

    def __init__(self, path: str | Path, allow_unfinished: bool = False):
        self.path = path = Path(path)
        self.manifest = manifest = StorePlan.read(path)
        self.source, self.settings = manifest.source, manifest.settings
        self.height, self.width, self.channels = manifest.height, manifest.width, manifest.channels
        self.receipts = [Receipt.read(path, shard) for shard in range(len(manifest.shards))]
        finished = [receipt for receipt in self.receipts if receipt]
        self.finished = len(finished) == len(self.receipts)
        if not allow_unfinished:
            self._require_whole(len(finished))
        self._by_key = {each.key: each for receipt in finished for each in receipt.tracklets}
        planned = (each.key for shard in manifest.shards for each in shard)
        self.tracklets = [self._by_key[key] for key in planned if key in self._by_key]
        self.skipped = [skipped for receipt in finished for skipped in receipt.skipped]
        self._files: OrderedDict[int, h5py.File] = OrderedDict()
        self._process = os.getpid()

    def _require_whole(self, finished: int) -> None:
        if not self.finished:
            raise InputError(
                f"{self.path}: unfinished, with {finished} of {len(self.receipts)} shards; {REPAIR}"
            )
        for shard, receipt in enumerate(self.receipts):
            path = schema.shard_path(self.path, shard)
            if not path.exists():
                raise InputError(f"{path}: missing; {REPAIR}")
            if receipt and path.stat().st_size != receipt.size:
                raise InputError(f"{path}: damaged, its size has changed; {REPAIR}")

    @property
    def split_count(self) -> int:
        return len(self.manifest.splits)

    @property
    def has_events(self) -> bool:
        return bool(self.settings.get("keep_events"))

    @property
    def has_rgb(self) -> bool:
        return bool(self.settings.get("keep_rgb"))

    @property
    def has_grey(self) -> bool:
        return bool(self.settings.get("keep_grey"))

    @property
    def has_pictures(self) -> bool:
        """Whether `grey` works: grey or colour pictures were kept."""
        return self.has_grey or self.has_rgb

    @property
    def is_simulated(self) -> bool:
        return self.manifest.origin == "simulated"

    @cached_property
    def kind(self) -> FrameKind:
        """What the frames are: their origin, windows, true length and sensor."""
        windows = Windows(**self.settings["windows"])
        frame_us = self._median_frame_us() if windows.per_image else windows.window_us
        sensor = self.settings["sensor"] if self.is_simulated else None
        return FrameKind(self.manifest.origin, windows, frame_us, sensor)

    def _median_frame_us(self) -> int | None:
        tracklets = [each for each in self.tracklets if each.frame_count]
        if self.manifest.version == 1:
            tracklets = tracklets[:: len(tracklets) // _TIMED_SAMPLE + 1]
        lengths_us = [length for each in tracklets if (length := self.timing(each.key).frame_us)]
        return median_low(lengths_us) if lengths_us else None

    def timing(self, key: str) -> Timing:
        """The recording that a tracklet comes from, and when it begins and ends there."""
        if recorded := self.tracklet(key).timing:
            return recorded
        edges_us = self.edges_us(key).tolist()
        if self.source != "recordings":
            return Timing.of_edges(edges_us, None)
        return Timing.of_edges(edges_us, recording=key.rpartition("/")[0])

    def is_labelled(self, tracklet: Tracklet) -> bool:
        """Whether anyone has said who this is. If not, its `person` is a made-up name."""
        return tracklet.key not in self._unlabelled

    @cached_property
    def _unlabelled(self) -> set[str]:
        if self.manifest.version > 1 or self.source != "recordings":
            return set(self.manifest.unlabelled)
        # Version 1 gave the unknown person of track "hall/3" or "hall/3-2" the name "hall#3".
        parted = ((each, *each.key.rpartition("/")[::2]) for each in self.tracklets)
        return {
            each.key
            for each, recording, track in parted
            if each.person == f"{recording}#{track.partition('-')[0]}"
        }

    def seen_together(self) -> list[tuple[str, str]]:
        """The keys of each two tracklets that one camera saw at once, and so show two people."""
        views = defaultdict(list)
        for tracklet in self.tracklets if self.source == "recordings" else ():
            timing = self.timing(tracklet.key)
            view = views[timing.recording, tracklet.camera]
            view.append((timing.start_us, timing.end_us, tracklet.key))
        pairs = []
        for spans in views.values():
            in_view: list[tuple[int, str]] = []
            for start_us, end_us, key in sorted(spans):
                in_view = [(until_us, other) for until_us, other in in_view if until_us > start_us]
                pairs += [(other, key) for _, other in in_view]
                in_view.append((end_us, key))
        return pairs

    def digest(self) -> str:
        """Equal for stores of the same settings, footage and splits, wherever they lie."""
        tracklets = [
            (each.key, each.person, each.camera, each.fingerprint) for each in self.tracklets
        ]
        contents = json.dumps([self.settings, tracklets, self.manifest.splits], default=vars)
        return hashlib.sha256(contents.encode()).hexdigest()

    def require_events(self) -> None:
        if not self.has_events:
            raise InputError(f"{self.path}: holds no events; convert with `keep_events=True`")

    def require_rgb(self) -> None:
        if not self.has_rgb:
            raise InputError(f"{self.path}: holds no RGB; convert with `keep_rgb=True`")

    def require_pictures(self) -> None:
        if not self.has_pictures:
            raise InputError(f"{self.path}: holds no pictures; convert with `keep_grey=True`")

    def split(self, number: int = 0) -> Split[StoredTracklet]:
        """A split that lost a tracklet to `--skip-bad` is no longer official."""
        if not 0 <= number < self.split_count:
            known = f"splits 0 to {self.split_count - 1}" if self.split_count else "no splits"
            raise InputError(f"{self.path}: has {known}, not split {number}")
        split = self.manifest.splits[number]
        parts = (split.train, split.query, split.gallery)
        train, query, gallery = (
            [self._by_key[key] for key in keys if key in self._by_key] for keys in parts
        )
        whole = len(train) + len(query) + len(gallery) == sum(map(len, parts))
        return Split(train, query, gallery, split.official and whole)

    def tracklet(self, key: str) -> StoredTracklet:
        if key not in self._by_key:
            example = f"; keys look like {self.tracklets[0].key}" if self.tracklets else ""
            raise InputError(f"{self.path}: has no tracklet {key}{example}")
        return self._by_key[key]

    def frames(self, key: str, indices: Indices = None, dtype: DTypeLike | None = None) -> Array:
        """`(T, C, H, W)`: all of a tracklet's frames, or only those asked for."""
        record = self.tracklet(key)
        shape = (1, self.channels, self.height, self.width)
        chunks = _checked(indices, record.frame_count)
        with self._reading(record) as (file, group):
            dataset = h5py.h5d.open(file.id, f"{group}/{schema.FRAMES}".encode())
            return read_chunks(dataset, chunks, shape, record.dtype, dtype)

    def rgb(self, key: str, indices: Indices = None) -> Array:
        """`(N, H, W, 3)` uint8: the images as they were simulated or degraded."""
        self.require_rgb()
        return self._pictures(key, schema.RGB, indices, (self.height, self.width, 3))

    def grey(self, key: str, indices: Indices = None) -> Array:
        """`(N, H, W)` uint8: the kept grey pictures, or else the kept colour ones made grey."""
        self.require_pictures()
        if self.has_grey:
            return self._pictures(key, schema.GREY, indices, (self.height, self.width))
        import cv2  # slow to load, and reading needs it nowhere else

        rgb = self.rgb(key, indices)
        if not len(rgb):
            return rgb[..., 0]
        one_tall_picture = rgb.reshape(-1, self.width, 3)
        return cv2.cvtColor(one_tall_picture, cv2.COLOR_RGB2GRAY).reshape(rgb.shape[:3])

    def _pictures(self, key: str, name: str, indices: Indices, shape: tuple[int, ...]) -> Array:
        record = self.tracklet(key)
        chunks = _checked(indices, record.image_count)
        with self._reading(record) as (file, group):
            dataset = h5py.h5d.open(file.id, f"{group}/{name}".encode())
            return read_chunks(dataset, chunks, (1, *shape), np.uint8)

    def events(self, key: str) -> Events:
        return join_events(list(self.event_parts(key)))

    def event_parts(self, key: str) -> Iterator[Events]:
        """The kept events, in pieces of bounded size."""
        self.require_events()
        record, start_us = self.tracklet(key), int(self.edges_us(key)[0])
        with self._reading(record) as (file, group):
            yield from read_event_parts(file[group], start_us, record.event_count)

    def edges_us(self, key: str) -> Array:
        """Frame `i` covers `[edges[i], edges[i + 1])`."""
        return self._small_array(key, schema.EDGES)

    def image_times_us(self, key: str) -> Array:
        return self._small_array(key, schema.IMAGE_TIMES)

    def image_of_frame(self, key: str) -> Array:
        """For each frame, the image that was showing at the middle of its window."""
        edges = self.edges_us(key)
        middles = (edges[:-1] + edges[1:]) // 2
        return np.asarray(self.image_times_us(key).searchsorted(middles, "right") - 1).clip(0)

    def _small_array(self, key: str, name: str) -> Array:
        with self._reading(self.tracklet(key)) as (file, group):
            return np.asarray(file[f"{group}/{name}"][()])

    @contextmanager
    def _reading(self, record: StoredTracklet) -> Iterator[tuple[h5py.File, str]]:
        try:
            yield self._file(record.shard), schema.group_name(record.key)
        except (OSError, KeyError, ValueError, RuntimeError, deflate.DeflateError) as error:
            path = schema.shard_path(self.path, record.shard)
            raise InputError(f"{path}: damaged at {record.key} ({error}); {REPAIR}") from error

    def _file(self, shard: int) -> h5py.File:
        if self._process != os.getpid():
            self._files, self._process = OrderedDict(), os.getpid()
        if shard not in self._files:
            if len(self._files) >= _OPEN_SHARDS:
                self._files.popitem(last=False)
            self._files[shard] = h5py.File(schema.shard_path(self.path, shard), "r")
        self._files.move_to_end(shard)
        return self._files[shard]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_files": OrderedDict()}


def _checked(indices: Indices, count: int) -> Sequence[int]:
    if indices is None:
        return range(count)
    return [range(count)[index] for index in indices]


def open_store(path: str | Path | Store) -> Store:
    """Open a finished store for reading."""
    return path if isinstance(path, Store) else Store(Path(path))
