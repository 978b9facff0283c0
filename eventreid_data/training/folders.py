"""The files of a run's folder, and replacing a run only once its successor is whole."""

import json
import re
from pathlib import Path

from natsort import natsorted

from .._support.files import settle, take_over, write_text
from ..errors import InputError

CHECKPOINT = "checkpoint.safetensors"
SETTINGS = "settings.json"
METRICS = "metrics.jsonl"
TENSORBOARD = "tensorboard"
MEMBERS = "runs.json"
"""In a folder of several splits or seeds, the names of the runs that belong to it."""
SPLIT_PREFIX = "split-"

_MEMBER_NAME = re.compile(r"split-\d+|seed--?\d+|split-\d+-seed--?\d+")


def is_run(path: Path) -> bool:
    """Whether `path` is a run, a lone checkpoint, or a folder of several runs."""
    if path.is_file():
        return path.suffix == ".safetensors"
    return (path / CHECKPOINT).exists() or bool(member_folders(path))


def member_folders(path: Path) -> list[Path]:
    """The runs that a folder of several splits or seeds holds, or is meant to."""
    if not path.is_dir():
        return []
    settle(path)
    found = {each.parent.name for each in path.glob(f"*/{CHECKPOINT}")}
    names = natsorted(found | set(_listed_members(path) or ()))
    return [path / name for name in names if _MEMBER_NAME.fullmatch(name)]


def _listed_members(path: Path) -> list[str] | None:
    try:
        return [str(name) for name in json.loads((path / MEMBERS).read_bytes())["eventreid_runs"]]
    except (OSError, ValueError, LookupError, TypeError):
        return None


def list_members(path: Path, names: list[str]) -> None:
    """Note which runs belong here, so that a set that was interrupted is known to be partial."""
    write_text(path / MEMBERS, json.dumps({"eventreid_runs": names}) + "\n")


def require_room_for_runs(path: Path) -> None:
    """Not even overwriting may touch files that we did not write."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path}: is a file, and a run is a folder")
    has_run_files = any((path / name).exists() for name in (SETTINGS, METRICS, TENSORBOARD))
    has_other_list = (path / MEMBERS).exists() and _listed_members(path) is None
    if has_other_list or (has_run_files and not (path / CHECKPOINT).exists()):
        raise InputError(f"{path}: holds files that a run would replace; choose another folder")


def replace_runs(path: Path, marker: str) -> None:
    """Let the finished successor take the place of the runs in `path`. `marker` arrives last."""
    old = [path / MEMBERS]
    for folder in (path, *member_folders(path)):
        old += [folder / CHECKPOINT, folder / SETTINGS, folder / METRICS]
        old += folder.glob(f"{TENSORBOARD}/events.out.tfevents.*")
    take_over(path, marker, old)
