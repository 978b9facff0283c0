"""Building a store from tasks: starting, resuming, growing or replacing it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from .._support import files
from .._support.progress import progress_bar
from .._support.words import counted
from ..errors import InputError
from ..store import schema
from ..store.reader import Store
from ..store.schema import Receipt, StorePlan
from ..store.verify import shard_fault, verify
from ..store.writer import ShardWriter, write_shard
from . import plans
from .executors import running, worker_count
from .settings import WorkOptions

Advance = Callable[[int], None]

_log = logging.getLogger(__name__)


class Task(plans.Plannable, Protocol):
    """The smallest piece of input: a tracklet's images, or a recording with all its tracks."""

    def fingerprints(self) -> dict[str, str]:
        """By tracklet key, a hash of the input as it is now."""

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        """Write its tracklets, and call `advance` with amounts that sum to its `work`."""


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

    def _jobs(self, folder: Path, groups: list[list[Task]]) -> list["_ShardJob"]:
        shape = (self.plan.channels, self.plan.height, self.plan.width)
        voxels = bool(self.plan.settings["windows"]["voxel_bins"])
        skip_bad, is_successor = self.options.skip_bad, folder != self.path
        return [
            _ShardJob(folder.absolute(), shard, group, shape, voxels, skip_bad, is_successor)
            for shard, group in enumerate(groups)
        ]

    def _run(self, jobs: list["_ShardJob"]) -> None:
        folders = {job.store / schema.SHARDS for job in jobs}
        try:
            _run_with_progress(jobs, self.options)
        finally:
            for folder in folders:
                files.remove_partial_files(folder)
        _require_a_tracklet(jobs)


def _run_with_progress(jobs: list["_ShardJob"], options: WorkOptions) -> None:
    bar = progress_bar("Frames", sum(job.work for job in jobs), shown=options.progress)
    if worker_count(options, len(jobs)) == 1 and not options.ray:
        with bar as advance, running([partial(job, advance) for job in jobs], options) as results:
            list(results)
        return
    # The workers start first: a process should not fork once the bar's thread is running.
    with running(jobs, options) as results, bar as advance:
        for work in results:
            advance(work)


@dataclass(frozen=True)
class _ShardJob:
    store: Path
    shard: int
    tasks: list[Task]
    frame_shape: tuple[int, int, int]
    voxels: bool
    skip_bad: bool
    in_successor: bool

    @property
    def work(self) -> int:
        return sum(task.work for task in self.tasks)

    def __call__(self, advance: Advance = lambda work: None) -> int:
        if not (self.store / schema.MANIFEST).exists():
            raise InputError(f"{self.store}: not seen by every worker; use a shared file system")
        if self._is_finished():
            advance(self.work)
            return self.work
        with write_shard(self.store, self.shard, self.frame_shape, self.voxels) as writer:
            for task in self.tasks:
                try:
                    task.write(writer, advance)
                except InputError as error:
                    if not self.skip_bad:
                        raise InputError(f"{error}. Mend it or pass `skip_bad=True`") from error
                    for tracklet in task.tracklets:
                        writer.skip(tracklet, str(error))
        return self.work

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


def _require_a_tracklet(jobs: list[_ShardJob]) -> None:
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
