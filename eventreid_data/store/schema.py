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

FORMAT = "eventreid-store"
VERSION = 1

MANIFEST = "manifest.json"
SHARDS = "shards"

FRAMES = "frames"
EDGES = "edges_us"
RGB = "rgb"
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
class StoredTracklet(Tracklet):
    frame_count: int
    event_count: int
    image_count: int
    dtype: str
    fingerprint: str
    """A hash of the source's bytes, by which the same footage is known in another store."""
    shard: int


@dataclass(frozen=True)
class Skipped:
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

    def write(self, store: Path) -> None:
        _write_record(store / MANIFEST, {"format": FORMAT, "version": VERSION} | vars(self))

    @classmethod
    def read(cls, store: Path) -> "StorePlan":
        if not (store / MANIFEST).is_file():
            cause = f"not a store, which has a {MANIFEST}" if store.exists() else "no such store"
            raise InputError(f"{store}: {cause}")
        record = _read_record(store / MANIFEST)
        del record["format"], record["version"]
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
            [StoredTracklet(**each) for each in record["tracklets"]],
            [Skipped(**each) for each in record["skipped"]],
        )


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
    if record.get("version") != VERSION:
        raise InputError(
            f"{path}: has format version {record.get('version')}, and this eventreid reads "
            f"version {VERSION}; upgrade it"
        )
    if text != _sealed(text[:-_SEAL_LENGTH]):
        raise InputError(f"{path}: damaged or edited; its seal does not match")
    del record["seal"]
    return record
