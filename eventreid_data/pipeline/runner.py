"""Building a store from tasks: starting, resuming, growing or replacing it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from .._support import files
from .._support.words import counted
from ..errors import InputError
from ..store import schema
from ..store.reader import Store
from ..store.schema import Receipt, StorePlan
from ..store.verify import verify
from . import plans
from .executors import Advance, run_with_progress
from .jobs import ShardJob, Task
from .settings import WorkOptions

__all__ = ["Advance", "Task", "build_store"]

_log = logging.getLogger(__name__)


def build_store(
    path: Path, plan: StorePlan, tasks: Sequence[Task], options: WorkOptions, grows: bool = False
) -> Store:
    """Write whatever the store at `path` still lacks, and open it.

    A store that is replaced or grows stays as it is until its successor is whole.

    Args:
        path: The store's folder.
        plan: What the store is to be, without its shards.
        tasks: The pieces of input, in the order of their tracklets.
        options: How the work is done.
        grows: Whether tasks for new recordings may join a store that is already there.
    """
    with files.sole_writer(path):
        _require_store_or_nothing(path)
        builder = _Builder(path, replace(plan, version=schema.VERSION), tasks, options)
        if not _is_begun(path):
            # With no shard finished there is nothing to lose, so other settings need no overwrite.
            builder.start()
        elif options.overwrite:
            builder.replace()
        else:
            builder.carry_on(grows)
        files.discard_successor(path)
        return Store(path)


@dataclass(frozen=True)
class _Builder:
    path: Path
    plan: StorePlan
    tasks: Sequence[Task]
    options: WorkOptions

    def start(self) -> None:
        groups = plans.shared_out(self.tasks, [])
        _begin(self.path, plans.with_shards(self.plan, groups))
        try:
            self._run(self._jobs(self.path, groups))
        except InputError:
            # The manifest stays if it alone tells us that a folder with other files is ours.
            names = {each.name for each in files.foreign_entries(self.path)}
            if not _is_begun(self.path) and names == {schema.MANIFEST, schema.SHARDS}:
                _remove_store(self.path)
                with suppress(OSError):
                    (self.path / schema.SHARDS).rmdir()
            raise

    def carry_on(self, grows: bool) -> None:
        there = StorePlan.read(self.path)
        if cause := plans.conflict(there, self.plan, self.tasks, grows):
            if not self._successor_plan():
                raise InputError(
                    f"{self.path}: {cause}; choose another output, or pass `overwrite=True` to "
                    "replace it"
                )
            self.replace()  # it was asked for before, and stopped
        elif there.version < schema.VERSION:
            self._carry_on_from_earlier_release(there)
        elif plans.adds_tracklets(there, self.tasks):
            self._grow(there)
        else:
            self._run(self._jobs(self.path, plans.shared_out(self.tasks, there.shards)))

    def replace(self) -> None:
        begun = self._successor_plan()
        groups = plans.shared_out(self.tasks, begun.shards if begun else [])
        with self._successor(groups, resumes=bool(begun)) as successor:
            self._run(self._jobs(successor, groups))
        files.take_over(self.path, schema.MANIFEST, old=schema.store_files(self.path))

    def _grow(self, there: StorePlan) -> None:
        """The old shards stay where they are, and the successor holds only the new ones."""
        groups, kept = plans.shared_out(self.tasks, there.shards), len(there.shards)
        begun = self._successor_plan()
        resumes = bool(begun and begun.shards == plans.with_shards(self.plan, groups).shards)
        with self._successor(groups, resumes) as successor:
            self._run(self._jobs(self.path, groups)[:kept] + self._jobs(successor, groups)[kept:])
        replaced = [
            self.path / each.relative_to(successor) for each in schema.store_files(successor)
        ]
        files.take_over(self.path, schema.MANIFEST, old=replaced)
        added = counted(sum(map(len, groups[kept:])), "recording")
        moved = " The splits were drawn anew." if there.splits not in ([], self.plan.splits) else ""
        _log.info(f"Added {added} to {self.path}.{moved}")

    def _carry_on_from_earlier_release(self, there: StorePlan) -> None:
        """Releases may differ in their results, so one store never mixes the shards of two."""
        if plans.adds_tracklets(there, self.tasks) or verify(self.path) or Store(self.path).skipped:
            _log.info(f"{self.path} was begun by an earlier release, so all of it is made again.")
            self.replace()
            return
        self._run(self._jobs(self.path, plans.shared_out(self.tasks, there.shards)))
        _log.info(
            f"{self.path} was made by an earlier release, and is left as it is. "
            "Pass `overwrite=True` to make it again."
        )

    def _successor_plan(self) -> StorePlan | None:
        """The plan of an unfinished successor that this very command began."""
        with suppress(InputError):
            begun = StorePlan.read(files.successor_of(self.path))
            if not plans.conflict(begun, self.plan, self.tasks):
                return begun
        return None

    @contextmanager
    def _successor(self, groups: list[list[Task]], resumes: bool) -> Iterator[Path]:
        successor = files.successor_of(self.path)
        try:
            if not resumes:
                files.discard_successor(self.path)
                _begin(successor, plans.with_shards(self.plan, groups))
            yield successor
        except BaseException:
            if not _is_begun(successor):  # there is nothing to resume
                files.discard_successor(self.path)
            raise

    def _jobs(self, folder: Path, groups: list[list[Task]]) -> list[ShardJob]:
        shape = (self.plan.channels, self.plan.height, self.plan.width)
        voxels = bool(self.plan.settings["windows"]["voxel_bins"])
        skip_bad, is_successor = self.options.skip_bad, folder != self.path
        return [
            ShardJob(folder.absolute(), shard, group, shape, voxels, skip_bad, is_successor)
            for shard, group in enumerate(groups)
        ]

    def _run(self, jobs: list[ShardJob]) -> None:
        folders = {job.store / schema.SHARDS for job in jobs}
        try:
            run_with_progress(jobs, sum(job.work for job in jobs), self.options)
        finally:
            for folder in folders:
                files.remove_partial_files(folder)
        _require_a_tracklet(jobs)


def _require_a_tracklet(jobs: list[ShardJob]) -> None:
    """A store of nothing is no use, and must not replace one that is."""
    receipts = (Receipt.read(job.store, job.shard) for job in jobs)
    reasons = []
    for receipt in filter(None, receipts):
        if receipt.tracklets:
            return
        reasons += [skipped.reason for skipped in receipt.skipped]
    for job in jobs:
        schema.receipt_path(job.store, job.shard).unlink()
        schema.shard_path(job.store, job.shard).unlink()
    first = f"; the first was left out for this: {reasons[0]}" if reasons else ""
    raise InputError(f"no tracklet could be stored{first}")


def _require_store_or_nothing(path: Path) -> None:
    """Not even `overwrite` may touch files that we did not write."""
    manifest, shards = path / schema.MANIFEST, path / schema.SHARDS
    if manifest.is_file() and schema.FORMAT.encode() in manifest.read_bytes()[:64]:
        return
    others = [each for each in files.foreign_entries(path) if each != shards or each.is_file()]
    if others or files.foreign_entries(shards):
        raise InputError(f"{path}: holds other files and is not a store; choose another folder")


def _is_begun(path: Path) -> bool:
    return any(each.suffix == ".h5" for each in schema.store_files(path))


def _begin(path: Path, plan: StorePlan) -> None:
    _remove_store(path)
    with files.named_write_faults(path):
        (path / schema.SHARDS).mkdir(parents=True, exist_ok=True)
    plan.write(path)


def _remove_store(path: Path) -> None:
    for each in schema.store_files(path):
        each.unlink()
