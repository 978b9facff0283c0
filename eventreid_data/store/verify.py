"""Checking shards against their receipts."""

from pathlib import Path

from .._support.files import checksum, settle
from .._support.progress import progress_bar
from ..errors import InputError
from . import schema
from .schema import Receipt, StorePlan


def shard_fault(store: Path, shard: int, planned_keys: set[str]) -> str | None:
    """What is wrong with one shard, if anything."""
    path = schema.shard_path(store, shard)
    try:
        receipt = Receipt.read(store, shard)
    except InputError as error:
        return str(error)
    if receipt is None:
        return f"{path}: not finished"
    if not path.exists():
        return f"{path}: missing"
    keys = {each.key for each in receipt.tracklets} | {each.key for each in receipt.skipped}
    if keys != planned_keys:
        return f"{path}: belongs to another store"
    if checksum(path) != receipt.sha256:
        return f"{path}: damaged, its checksum does not match"
    return None


def verify(store: str | Path, progress: bool = False) -> list[str]:
    """Read every byte of a store, and return one line for each faulty shard.

    Args:
        store: The store's folder.
        progress: Show progress on stderr.
    """
    settle(Path(store))
    shards = StorePlan.read(Path(store)).shards
    faults = []
    with progress_bar("Checking shards", len(shards), shown=progress) as advance:
        for shard, planned in enumerate(shards):
            faults.append(shard_fault(Path(store), shard, {each.key for each in planned}))
            advance(1)
    return [fault for fault in faults if fault]
