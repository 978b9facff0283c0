"""Tasks, and the job that writes a group of them into one shard."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ..errors import InputError
from ..store import schema
from ..store.schema import Receipt
from ..store.verify import shard_fault
from ..store.writer import ShardWriter, write_shard
from ..tracklets import Tracklet
from .executors import Advance


class Task(Protocol):
    """The smallest piece of input: a tracklet's images, or a recording with all its tracks."""

    @property
    def tracklets(self) -> Sequence[Tracklet]:
        """The tracklets that it writes."""

    @property
    def work(self) -> int:
        """Roughly its number of frames."""

    def fingerprints(self) -> dict[str, str]:
        """By tracklet key, a hash of the input as it is now."""

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        """Write its tracklets, and call `advance` with amounts that sum to its `work`."""


@dataclass(frozen=True)
class ShardJob:
    """Writes one shard, unless it is already there, whole and of the same input."""

    store: Path
    shard: int
    tasks: list[Task]
    frame_shape: tuple[int, int, int]
    voxels: bool
    skip_bad: bool
    in_successor: bool

    @property
    def work(self) -> int:
        """Roughly its number of frames."""
        return sum(task.work for task in self.tasks)

    def __call__(self, advance: Advance) -> None:
        if not (self.store / schema.MANIFEST).exists():
            raise InputError(f"{self.store}: not seen by every worker; use a shared file system")
        if self._is_finished():
            advance(self.work)
            return
        with write_shard(self.store, self.shard, self.frame_shape, self.voxels) as writer:
            for task in self.tasks:
                try:
                    task.write(writer, advance)
                except InputError as error:
                    if not self.skip_bad:
                        raise InputError(f"{error}. Mend it or pass `skip_bad=True`") from error
                    for tracklet in task.tracklets:
                        writer.skip(tracklet, str(error))

    def _is_finished(self) -> bool:
        keys = {tracklet.key for task in self.tasks for tracklet in task.tracklets}
        if shard_fault(self.store, self.shard, keys):
            return False
        receipt = Receipt.read(self.store, self.shard)
        assert receipt
        changed = self._changed_source(receipt)
        if changed and not self.in_successor:
            raise InputError(
                f"{self.store}: the source of {changed} has changed since its conversion; "
                f"delete {schema.shard_path(Path(), self.shard)} to redo that part, "
                "or pass `overwrite=True` to redo all"
            )
        # What was left out gets another try, since the user may have mended it.
        return not (changed or receipt.skipped)

    def _changed_source(self, receipt: Receipt) -> str | None:
        recorded = {tracklet.key: tracklet.fingerprint for tracklet in receipt.tracklets}
        for task in self.tasks:
            if task.tracklets[0].key in recorded:
                for key, fingerprint in task.fingerprints().items():
                    if fingerprint != recorded[key]:
                        return key
        return None
