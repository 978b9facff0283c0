"""`train`: from a store to a finished run, resuming where an earlier call stopped."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from accelerate import PartialState

from .._support.files import discard_successor, require_outside, sole_writer, successor_of
from ..datasets.subsets import Stores, open_stores
from ..errors import InputError
from ..models.own import OwnModel
from . import folders
from .devices import join_ranks
from .fitting import TrainOptions, fit
from .planning import Plan, Request, continued_plan, new_plan
from .runs import Run
from .settings import TrainSettings

__all__ = ["TrainOptions", "train", "train_many"]

_log = logging.getLogger(__name__)


def train(
    store: Stores,
    output: str | Path,
    settings: TrainSettings | None = None,
    options: TrainOptions | None = None,
    module: OwnModel | None = None,
    **keywords: Any,
) -> Run:
    """Train a network, or carry on with the run that `output` already holds.

    A resumed run takes the settings that you leave out from its own record. A larger `epochs`
    extends a finished one.

    Args:
        store: A store, or a list of stores to join. The first is the one that it is scored on.
        output: The run's folder.
        settings: What to train, and how.
        options: How the work is done.
        module: A network of your own, from `(B, T, C, H, W)` to `(B, D)`. A copy is trained, so
            yours stays as it is. To have `seed` choose its first weights, pass
            `model="FILE.py:NAME"` or a registered name instead.
        **keywords: Any field of `TrainSettings` or `TrainOptions`, or a setting of the model.

    Example:
        >>> run = train("store", "run", model="spike-lite", epochs=5)
    """
    request, options, ranks = _read_arguments(store, settings, options, module, keywords)
    output = Path(output)
    with _holding(output, request, ranks):
        if folders.member_folders(output) and not options.overwrite:
            raise InputError(f"{output}: holds several runs; choose another folder")
        _train_all({".": request}, output, ranks, options)
    return Run.read(output)


def train_many(
    store: Stores,
    output: str | Path,
    settings: TrainSettings | None = None,
    options: TrainOptions | None = None,
    module: OwnModel | None = None,
    *,
    seeds: Sequence[int] | None = None,
    every_split: bool = False,
    **keywords: Any,
) -> list[Path]:
    """Train a run for each seed, each split, or each pair of them, all with the same settings.

    Args:
        store: As for `train`.
        output: The folder for the runs, which are named `seed-S`, `split-K` or `split-K-seed-S`.
        settings: As for `train`.
        options: As for `train`.
        module: As for `train`. Every run starts from a copy of it.
        seeds: The seeds.
        every_split: Train on each of the store's splits.
        **keywords: As for `train`.

    Returns:
        The folders of the runs. `evaluate_all` and `compare` take `output` itself.

    Example:
        >>> train_many("store", "three", model="spike-lite", seeds=[0, 1, 2])
    """
    request, options, ranks = _read_arguments(store, settings, options, module, keywords)
    if not (seeds or every_split):
        raise InputError("give `seeds`, or `every_split=True`")
    splits = range(max(1, request.stores[0].split_count))
    varied = {"split": splits if every_split else (), "seed": seeds or ()}
    choices = [[(name, each) for each in values] for name, values in varied.items() if values]
    output, requests = Path(output), {}
    for chosen in itertools.product(*choices):
        name = "-".join(f"{setting}-{value}" for setting, value in chosen)
        requests[name] = request.stating(dict(chosen))
    with _holding(output, request, ranks):
        if (output / folders.CHECKPOINT).exists() and not options.overwrite:
            raise InputError(f"{output}: holds a single run; choose another folder")
        _train_all(requests, output, ranks, options)
    return [output / name for name in requests]


def _read_arguments(
    store: Stores,
    settings: TrainSettings | None,
    options: TrainOptions | None,
    module: OwnModel | None,
    keywords: dict[str, Any],
) -> tuple[Request, TrainOptions, PartialState]:
    how = {
        each.name: keywords.pop(each.name) for each in fields(TrainOptions) if each.name in keywords
    }
    options = replace(options or TrainOptions(), **how)
    settings = TrainSettings(stated=settings.stated if settings else None, **keywords)
    ranks = join_ranks(options.device)
    return Request(open_stores(store), settings, module, ranks.device), options, ranks


@contextmanager
def _holding(output: Path, request: Request, ranks: PartialState) -> Iterator[None]:
    for store in request.stores:
        require_outside(output, store.path)
    folders.require_room_for_runs(output)
    with sole_writer(output) if ranks.is_main_process else nullcontext():
        ranks.wait_for_everyone()
        yield
    ranks.wait_for_everyone()


def _train_all(
    requests: dict[str, Request], output: Path, ranks: PartialState, options: TrainOptions
) -> None:
    """Train each request in the folder of its name, beside any old runs that it is to replace."""
    is_set = "." not in requests
    replacing = options.overwrite and folders.is_run(output)
    folder = successor_of(output) if replacing else output
    if replacing:
        is_stale = not _can_carry_on(requests, folder)
        ranks.wait_for_everyone()
        if is_stale and ranks.is_main_process:
            discard_successor(output)
        ranks.wait_for_everyone()
    shared = _settings_of_set(requests, folder) if is_set else {}
    for name, request in requests.items():
        plan = _plan(request, folder / name, shared)
        shared = shared or _shared_settings(plan.run)
        _warn_if_unscorable(plan)
        if is_set:
            _log.info(f"{output / name}:")
        fit(plan, ranks, options)
        if is_set and ranks.is_main_process:
            folders.list_members(folder, list(requests))
        ranks.wait_for_everyone()
    if replacing and ranks.is_main_process:
        folders.replace_runs(output, folders.MEMBERS if is_set else folders.CHECKPOINT)


def _plan(request: Request, path: Path, shared: dict[str, Any]) -> Plan:
    folders.require_room_for_runs(path)
    if (path / folders.CHECKPOINT).exists():
        found = Run.read(path)
        try:
            return continued_plan(request, found)
        except InputError:
            # A run that failed in its first epoch holds nothing, so a mended one may replace it.
            if _holds_work(found) or (found.needs_module and request.own_model is None):
                raise
    unstated = {name: each for name, each in shared.items() if name not in request.settings.stated}
    return new_plan(request.stating(unstated), path)


def _holds_work(run: Run) -> bool:
    return run.finished or bool(run.history)


def _shared_settings(run: Run) -> dict[str, Any]:
    """What the other runs of a set take from its first. Its model is named by the caller alone."""
    left_out = ("seed", "split", *(["model"] if run.needs_module else []))
    return {name: value for name, value in run.settings.record().items() if name not in left_out}


def _settings_of_set(requests: dict[str, Request], folder: Path) -> dict[str, Any]:
    """Runs that join a folder must be like those that are there."""
    begun = (Run.read(each) for each in folders.member_folders(folder) if folders.is_run(each))
    if not (found := next(filter(_holds_work, begun), None)):
        return {}
    name, request = next(iter(requests.items()))
    varied = {part: getattr(found.settings, part) for part in ("split", "seed") if part in name}
    if any((part in name) != (part in found.path.name) for part in ("split", "seed")):
        raise InputError(f"{folder}: holds runs such as {found.path.name}; choose another folder")
    plan = continued_plan(request.stating(varied), found)
    return _shared_settings(plan.run) | {
        part: getattr(found.settings, part) for part in ("split", "seed") if part not in name
    }


def _can_carry_on(requests: dict[str, Request], successor: Path) -> bool:
    """Whether an interrupted overwrite was of just what is asked for now."""
    name, request = next(iter(requests.items()))
    with suppress(InputError):
        found, plan = Run.read(successor / name), new_plan(request, successor / name)
        continued_plan(request, found)
        has_others = any(each.name not in requests for each in folders.member_folders(successor))
        is_same = (found.settings, found.data.digest) == (plan.run.settings, plan.run.data.digest)
        return is_same and not has_others
    return False


def _warn_if_unscorable(plan: Plan) -> None:
    run, store = plan.run, plan.clips.store
    split = store.split(run.settings.split if store.split_count > 1 else 0)
    sightings: dict[object, set[str]] = {}
    for tracklet in split.gallery:
        sightings.setdefault(tracklet.person, set()).add(tracklet.key)
    if not any(sightings.get(each.person, set()) - {each.key} for each in split.query):
        _log.warning(f"{store.path} cannot be scored, since no test person was seen twice.")
    elif any(run.has_seen(each) for each in split.query):
        _log.warning(
            f"{store.path} cannot be scored with this run, since a joined store or the run that "
            "it starts from trains on some of its test people."
        )
