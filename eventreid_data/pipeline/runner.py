"""Building a store from tasks: planning shards, resuming, and refusing to mix settings."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from .._support.files import LOCK_NAME, PARTIAL_PREFIX, sole_writer
from .._support.progress import progress_bar
from ..errors import InputError
from ..store import schema
from ..store.reader import Store
from ..store.schema import Receipt, StorePlan
from ..store.verify import shard_fault
from ..store.writer import ShardWriter, write_shard
from ..tracklets import Tracklet
from .executors import running, worker_count
from .settings import WorkOptions

Advance = Callable[[int], None]

_FEWEST_SHARDS = 48  # enough to share out a small dataset evenly
_SHARD_WORK = 8192  # a few seconds, which is all that an interruption can lose


class Task(Protocol):
    """The smallest piece of input: a tracklet's images, or a recording with all its tracks."""

    @property
    def tracklets(self) -> Sequence[Tracklet]: ...

    @property
    def work(self) -> int:
        """Roughly its number of frames."""

    def fingerprints(self) -> dict[str, str]:
        """By tracklet key, a hash of the input as it is now."""

    def write(self, shard: ShardWriter, advance: Advance) -> None: ...


def build_store(
    path: Path, manifest: StorePlan, tasks: Sequence[Task], options: WorkOptions
) -> Store:
    """Write whatever the store at `path` still lacks. `manifest` comes without its shards."""
    _require_store_or_nothing(path)
    (path / schema.SHARDS).mkdir(parents=True, exist_ok=True)
    with sole_writer(path):
        _remove_partial_files(path)
        # With no shard finished there is nothing to mix, so mended settings need no --overwrite.
        begun = (path / schema.MANIFEST).exists() and any((path / schema.SHARDS).glob("*.h5"))
        if begun and not options.overwrite:
            groups = _resumed_plan(path, manifest, tasks)
        else:
            groups = _new_plan(path, manifest, tasks)
        shape = (manifest.channels, manifest.height, manifest.width)
        voxels = bool(manifest.settings["windows"]["voxel_bins"])
        jobs = [
            _ShardJob(path.absolute(), shard, group, shape, voxels, options.skip_bad)
            for shard, group in enumerate(groups)
        ]
        try:
            _run(jobs, options)
        finally:
            _remove_partial_files(path)
    return Store(path)


def _run(jobs: list["_ShardJob"], options: WorkOptions) -> None:
    total = sum(job.work for job in jobs)
    if worker_count(options, len(jobs)) == 1 and not options.ray:
        with (
            progress_bar("Frames", total, shown=options.progress) as advance,
            running([partial(job, advance) for job in jobs], options) as results,
        ):
            list(results)
        return
    # The workers start first: a process should not fork once the bar's thread is running.
    with (
        running(jobs, options) as results,
        progress_bar("Frames", total, shown=options.progress) as advance,
    ):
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
                        raise InputError(f"{error}. Mend it or pass --skip-bad") from error
                    for tracklet in task.tracklets:
                        writer.skip(tracklet, str(error))
        return self.work

    def _is_finished(self) -> bool:
        keys = {tracklet.key for task in self.tasks for tracklet in task.tracklets}
        receipt = not shard_fault(self.store, self.shard, keys) and Receipt.read(
            self.store, self.shard
        )
        if not receipt:
            return False
        recorded = {tracklet.key: tracklet.fingerprint for tracklet in receipt.tracklets}
        for task in self.tasks:
            if task.tracklets[0].key in recorded:
                for key, fingerprint in task.fingerprints().items():
                    if fingerprint != recorded[key]:
                        raise InputError(
                            f"{self.store}: the source of {key} has changed since its conversion; "
                            f"delete {schema.shard_path(Path(), self.shard)} to redo that part, "
                            "or pass --overwrite to redo all"
                        )
        # What was left out gets another try, since the user may have mended it.
        return not receipt.skipped


def _require_store_or_nothing(path: Path) -> None:
    """Not even --overwrite may touch files that we did not write."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: is a file, and a store is a folder")
    manifest = path / schema.MANIFEST
    if manifest.is_file() and schema.FORMAT.encode() in manifest.read_bytes()[:64]:
        return
    for entry in path.rglob("*"):
        ours = entry.name.startswith((".lock", LOCK_NAME, PARTIAL_PREFIX, ".DS_Store"))
        if not ours and entry != path / schema.SHARDS:
            raise InputError(f"{path}: holds other files and is not a store; choose another folder")


def _remove_partial_files(path: Path) -> None:
    for folder in (path, path / schema.SHARDS):
        for partial_file in folder.glob(f"{PARTIAL_PREFIX}*"):
            partial_file.unlink(missing_ok=True)


def _new_plan(path: Path, manifest: StorePlan, tasks: Sequence[Task]) -> list[list[Task]]:
    target = min(_SHARD_WORK, sum(task.work for task in tasks) / _FEWEST_SHARDS)
    groups: list[list[Task]] = []
    work = target
    for task in tasks:
        if work >= target:
            groups.append([])
            work = 0
        groups[-1].append(task)
        work += task.work
    # Receipts go first, so that a crash in between leaves an unfinished store, never a mixed one.
    for suffix in ("json", "h5"):
        for old in (path / schema.SHARDS).glob(f"{'[0-9]' * 5}.{suffix}"):
            old.unlink()
    shards = [[each for task in group for each in task.tracklets] for group in groups]
    replace(manifest, shards=shards).write(path)
    return groups


def _resumed_plan(path: Path, wanted: StorePlan, tasks: Sequence[Task]) -> list[list[Task]]:
    existing = StorePlan.read(path)
    advice = "choose another output, or pass --overwrite to start again"
    there = {"source": existing.source} | existing.settings
    now = json.loads(json.dumps({"source": wanted.source} | wanted.settings))
    if differences := list(_differences(there, now)):
        raise InputError(
            f"{path}: was made with other settings ({'; '.join(differences)}); {advice}"
        )
    shard_of = {each: shard for shard, members in enumerate(existing.shards) for each in members}
    if changed := shard_of.keys() ^ {each for task in tasks for each in task.tracklets}:
        example = min(changed, key=lambda tracklet: tracklet.key)
        change = "is gone or relabelled" if example in shard_of else "is new or relabelled"
        raise InputError(f"{path}: the source has changed ({example.key} {change}); {advice}")
    if existing.splits != wanted.splits:
        raise InputError(f"{path}: the source's splits have changed; {advice}")
    groups: list[list[Task]] = [[] for _ in existing.shards]
    for task in tasks:
        groups[shard_of[task.tracklets[0]]].append(task)
    return groups


def _differences(there: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for name in there | now:
        old, new = there.get(name), now.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(old, new)
        elif old != new:
            yield f"{name} was {old}, not {new}"
