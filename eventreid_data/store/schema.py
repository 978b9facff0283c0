"""Every name in a store, and the two JSON records: the manifest, and one receipt per shard."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .._support.files import write_text
from ..errors import InputError
from ..tracklets import Split, Tracklet
from . import version_1
from .kind import Origin
from .timing import Timing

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
    """The HDF5 file of a shard."""
    return store / SHARDS / f"{shard:05d}.h5"


def receipt_path(store: Path, shard: int) -> Path:
    """The JSON file that proves a shard finished."""
    return shard_path(store, shard).with_suffix(".json")


def store_files(store: Path) -> list[Path]:
    """The files in `store` that we wrote: receipts, then shards, then the manifest.

    Removed in that order, they leave an unfinished store at every moment, and never a mixed one.
    """
    numbered = [f"{SHARDS}/{'[0-9]' * 5}.{ending}" for ending in ("json", "h5")]
    return [path for pattern in (*numbered, MANIFEST) for path in store.glob(pattern)]


def group_name(key: str) -> str:
    """Keys may hold slashes, which HDF5 would take for nesting."""
    return quote(key, safe="", errors="surrogateescape")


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
    """What a store is to hold. It is written first, as the manifest.

    Args:
        source: The name of the dataset.
        height: The height of a frame in pixels.
        width: The width of a frame in pixels.
        channels: 2 for counts, or the number of bins of a voxel grid.
        settings: Everything that shapes the arrays. It includes `windows`.
        shards: The tracklets of each shard.
        splits: The keys of the training, query and gallery tracklets of each split.
        origin: Where the events come from.
        unlabelled: The keys of tracklets whose person is unknown. Each has a made-up name.
        suggested: The keys of tracklets whose person is a guess that nobody has confirmed.
        version: The version of the format.
    """

    source: str
    height: int
    width: int
    channels: int
    settings: dict[str, Any]
    shards: list[list[Tracklet]] = field(default_factory=list)
    splits: list[Split[str]] = field(default_factory=list)
    origin: Origin = field(kw_only=True)
    unlabelled: list[str] = field(default_factory=list)
    suggested: list[str] = field(default_factory=list)
    version: int = VERSION

    def write(self, store: Path) -> None:
        """Write the manifest of `store`."""
        _write_record(store / MANIFEST, {"format": FORMAT, "version": self.version} | vars(self))

    @classmethod
    def read(cls, store: Path) -> "StorePlan":
        """Read the manifest of `store`, in any version of the format."""
        if not (store / MANIFEST).is_file():
            cause = f"not a store, which has a {MANIFEST}" if store.exists() else "no such store"
            raise InputError(f"{store}: {cause}")
        record = _read_record(store / MANIFEST)
        del record["format"]
        if record["version"] == 1:
            record |= version_1.missing_fields(record)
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
    notes: dict[str, dict[str, Any]] = field(default_factory=dict)

    def write(self, store: Path, shard: int) -> None:
        """Write it beside its shard."""
        _write_record(
            receipt_path(store, shard), {"format": FORMAT, "version": VERSION} | vars(self)
        )

    @classmethod
    def read(cls, store: Path, shard: int) -> "Receipt | None":
        """The receipt of a shard, or None if the shard is unfinished."""
        if not (path := receipt_path(store, shard)).exists():
            return None
        record = _read_record(path)
        return cls(
            record["sha256"],
            record["size"],
            [_stored_tracklet(each) for each in record["tracklets"]],
            [Skipped(**each) for each in record["skipped"]],
            record.get("notes", {}),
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
