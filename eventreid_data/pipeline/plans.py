"""Sharing tasks out among shards, and comparing the store that is wanted with the one there."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..store.schema import StorePlan
from ..store.summary import spelled
from ..tracklets import Tracklet
from .jobs import Task

_FEWEST_SHARDS = 48  # enough to share out a small dataset evenly
_SHARD_WORK = 8192  # a few seconds, which is all that an interruption can lose
_PER_RECORDING = "recordings"  # the setting that gains an entry when a store grows
_NAMED_DIFFERENCES = 8


def shared_out(tasks: Sequence[Task], so_far: Sequence[Sequence[Tracklet]]) -> list[list[Task]]:
    """The tasks of each shard. Those in the shards `so_far` stay there; others get new shards."""
    shard_of = {each: shard for shard, members in enumerate(so_far) for each in members}
    groups: list[list[Task]] = [[] for _ in so_far]
    new = [task for task in tasks if task.tracklets[0] not in shard_of]
    full = min(_SHARD_WORK, sum(task.work for task in new) / _FEWEST_SHARDS)
    work = full
    for task in tasks:
        if task.tracklets[0] in shard_of:
            groups[shard_of[task.tracklets[0]]].append(task)
            continue
        if work >= full:
            groups.append([])
            work = 0
        groups[-1].append(task)
        work += task.work
    return groups


def with_shards(plan: StorePlan, groups: Sequence[Sequence[Task]]) -> StorePlan:
    """`plan` with the tracklets of each group of tasks as a shard."""
    shards = [[each for task in group for each in task.tracklets] for group in groups]
    return replace(plan, shards=shards)


def conflict(
    there: StorePlan, wanted: StorePlan, tasks: Sequence[Task], grows: bool = False
) -> str | None:
    """Why the store that is `there` cannot become the `wanted` one, if it cannot.

    Args:
        there: The plan on disk.
        wanted: The plan that the command asks for, without its shards.
        tasks: The command's tasks.
        grows: Whether new recordings may join, and the splits follow.
    """
    old = {"source": there.source} | there.settings
    new = json.loads(json.dumps({"source": wanted.source} | wanted.settings))
    if grows and _PER_RECORDING in old:
        if gone := [name for name in old[_PER_RECORDING] if name not in new[_PER_RECORDING]]:
            return f"holds the recording {gone[0]}, which is no longer listed"
        new[_PER_RECORDING] = {name: new[_PER_RECORDING][name] for name in old[_PER_RECORDING]}
    if differences := list(_differences(old, new)):
        more = len(differences) - _NAMED_DIFFERENCES
        named = differences[:_NAMED_DIFFERENCES] + [f"and {more:,} more"] * (more > 0)
        return f"was made with other settings ({'; '.join(named)})"

    planned = {each for shard in there.shards for each in shard}
    if lost := planned - {each for task in tasks for each in task.tracklets}:
        return f"the source has changed ({min(each.key for each in lost)} is gone or relabelled)"
    for task in tasks:
        added = [each for each in task.tracklets if each not in planned]
        is_new_task = len(added) == len(task.tracklets)
        if added and not (grows and is_new_task):
            return f"the source has changed ({added[0].key} is new)"
    keys = {each.key for each in planned}
    same_unlabelled = keys.intersection(wanted.unlabelled) == set(there.unlabelled)
    if not (same_unlabelled and keys.intersection(wanted.suggested) == set(there.suggested)):
        return "the labels have changed"
    if there.splits != wanted.splits and not adds_tracklets(there, tasks):
        return "the source's splits have changed"
    return None


def adds_tracklets(there: StorePlan, tasks: Sequence[Task]) -> bool:
    """Whether tasks that do not conflict with the store `there` make it larger."""
    return sum(len(task.tracklets) for task in tasks) > sum(map(len, there.shards))


def _differences(there: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for name in there | now:
        old, new = there.get(name), now.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(old, new)
        elif name not in there and not new:
            continue  # a setting of a later release, left off
        elif old != new and not _equal_but_for_rounding(old, new):
            yield f"{name} was {spelled(old)}, not {spelled(new)}"


def _equal_but_for_rounding(old: object, new: object) -> bool:
    return (
        isinstance(old, float) and isinstance(new, float) and math.isclose(old, new, rel_tol=1e-12)
    )
