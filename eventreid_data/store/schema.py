"""Every name in a store, and the two JSON records: the manifest, and one receipt per shard."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import median_low
from typing import Any
from urllib.parse import quote

from .._support.files import write_text
from ..errors import InputError
from ..tracklets import Split, Tracklet
from .kind import Origin

FORMAT = "eventreid-store"
VERSION = 2

MANIFEST = "manifest.json"
SHARDS = "shards"

FRAMES = "frames"
EDGES = "edges_us"
RGB = "rgb"
GREY = "grey"
IMAGE_TIMES = "image_times_us"
EVENTS = "events"
T_OFFSET = "t_offset"
MS_TO_IDX = "ms_to_idx"


def shard_path(store: Path, shard: int) -> Path:
    return store / SHARDS / f"{shard:05d}.h5"


def receipt_path(store: Path, shard: int) -> Path:
    return shard_path(store, shard).with_suffix(".json")


def group_name(key: str) -> str:
    """Keys may hold slashes, which HDF5 would take for nesting."""
    return quote(key, safe="", errors="surrogateescape")


@dataclass(frozen=True)
class Timing:
    """When a tracklet was seen.

    Args:
        recording: The name of the recording that it was cropped from. Times compare only within
            one recording. None where each tracklet has a clock of its own, as in video datasets.
        start_us: When it begins.
        end_us: When it ends. That moment is no longer part of it.
        frame_us: The median length of its frames. None if it has no frame.
    """

    recording: str | None
    start_us: int
    end_us: int
    frame_us: int | None

    @classmethod
    def of_edges(
        cls, edges_us: Sequence[int], recording: str | None, end_us: int | None = None
    ) -> "Timing":
        """From the edges of its frames. `end_us` is for one that ends inside its last frame."""
        lengths_us = [end - start for start, end in pairwise(edges_us)]
        frame_us = median_low(lengths_us) if lengths_us else None
        return cls(recording, edges_us[0], edges_us[-1] if end_us is None else end_us, frame_us)


@dataclass(frozen=True)
class StoredTracklet(Tracklet):
    """A tracklet, with what its shard's receipt says of it."""

    frame_count: int
    event_count: int
    image_count: int
    dtype: str
    fingerprint: str
    """A hash of the source's bytes, by which the same footage is known in another store."""
    shard: int
    timing: Timing | None = None
    """Version 1 did not record this. `Store.timing` gives it for every version."""


@dataclass(frozen=True)
class Skipped:
    """A tracklet that was left out, and why."""

    key: str
    reason: str


@dataclass(frozen=True)
class StorePlan:
    """The plan of a store. It is written first and never changes."""

    source: str
    height: int
    width: int
    channels: int
    settings: dict[str, Any]
    shards: list[list[Tracklet]] = field(default_factory=list)
    splits: list[Split[str]] = field(default_factory=list)
    origin: Origin | None = None
    unlabelled: list[str] = field(default_factory=list)
    """The keys of tracklets whose person is unknown. Each has a made-up name of its own."""
    version: int = VERSION

    def write(self, store: Path) -> None:
        _write_record(store / MANIFEST, {"format": FORMAT, "version": self.version} | vars(self))

    @classmethod
    def read(cls, store: Path) -> "StorePlan":
        if not (store / MANIFEST).is_file():
            cause = f"not a store, which has a {MANIFEST}" if store.exists() else "no such store"
            raise InputError(f"{store}: {cause}")
        record = _read_record(store / MANIFEST)
        del record["format"]
        if not record.get("origin"):
            # Version 1 knew two origins, and recorded a sensor for every simulated store.
            record["origin"] = "simulated" if "sensor" in record["settings"] else "real"
        record["shards"] = [[Tracklet(**each) for each in shard] for shard in record["shards"]]
        record["splits"] = [Split(**split) for split in record["splits"]]
        return cls(**record)


@dataclass(frozen=True)
class Receipt:
    """What a shard holds. It is written after the shard, and so proves it finished."""

    sha256: str
    size: int
    tracklets: list[StoredTracklet]
    skipped: list[Skipped]

    def write(self, store: Path, shard: int) -> None:
        _write_record(
            receipt_path(store, shard), {"format": FORMAT, "version": VERSION} | vars(self)
        )

    @classmethod
    def read(cls, store: Path, shard: int) -> "Receipt | None":
        if not (path := receipt_path(store, shard)).exists():
            return None
        record = _read_record(path)
        return cls(
            record["sha256"],
            record["size"],
            [_stored_tracklet(each) for each in record["tracklets"]],
            [Skipped(**each) for each in record["skipped"]],
        )


def _stored_tracklet(record: dict[str, Any]) -> StoredTracklet:
    timing = record.pop("timing", None)
    return StoredTracklet(**record, timing=Timing(**timing) if timing else None)


# A record's last member is the hash of the text before it, so that damage to it shows too.
_SEAL = ',\n"seal": "{}"}}\n'
_SEAL_LENGTH = len(_SEAL.format("0" * 64))


def _sealed(body: str) -> str:
    return body + _SEAL.format(hashlib.sha256(body.encode()).hexdigest())


def _write_record(path: Path, record: dict[str, Any]) -> None:
    write_text(path, _sealed(json.dumps(record, default=vars).removesuffix("}")))


def _read_record(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="ascii")
        record: dict[str, Any] = dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: damaged ({error})") from error
    if record.get("format") != FORMAT:
        raise InputError(f"{path}: not part of an eventreid store")
    if record.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{path}: has format version {record.get('version')}, and this eventreid reads "
            f"versions up to {VERSION}; upgrade it"
        )
    if text != _sealed(text[:-_SEAL_LENGTH]):
        raise InputError(f"{path}: damaged or edited; its seal does not match")
    del record["seal"]
    return record
