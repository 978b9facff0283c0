"""Finding a dataset's parts on disk, and saying what was found instead or left out."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .._support.listing import find, list_folder
from .._support.words import listed
from ..errors import InputError

_EXAMPLES = 4


def locate(root: Path, marker: str | Sequence[str], dataset: str) -> Path:
    """The folder, at most two levels below `root`, that holds `marker` or one of several."""
    markers = [marker] if isinstance(marker, str) else marker
    for level in levels(root, depth=2):
        found = [folder for folder in level if any(find(folder, each) for each in markers)]
        if found:
            return only(found, root, dataset)
    raise not_found(root, dataset, f"a folder {listed(markers, 'or')}")


def levels(root: Path, depth: int) -> Iterator[list[Path]]:
    """`[root]`, then its sub-folders, then theirs, down to `depth` levels below it."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    yield (level := [root])
    for _ in range(depth):
        yield (level := [folder / name for folder in level for name in readable_folders(folder)])


def readable_folders(folder: Path) -> list[str]:
    try:
        return list_folder(folder)[0]
    except InputError:
        return []  # such as lost+found beside the dataset


def only(found: Sequence[Path], root: Path, dataset: str) -> Path:
    if len(found) > 1:
        raise InputError(f"{root}: both {found[0]} and {found[1]} look like {dataset}; name one")
    return found[0]


def not_found(root: Path, dataset: str, expected: str) -> InputError:
    """The error for a tree that differs: what was expected, and what is there."""
    folders, files = list_folder(root)
    held = some([f"{name}/" for name in folders] + files) or "nothing"
    return InputError(f"{root}: not {dataset}, which has {expected}; this folder holds {held}")


def some(names: Sequence[object]) -> str:
    """The first few of many, as "a, b, c, d and 12 more"."""
    rest = [f"{len(names) - _EXAMPLES:,} more"] if len(names) > _EXAMPLES else []
    return listed([*names[:_EXAMPLES], *rest])


def require(folder: Path, relative: str, origin: str = "") -> Path:
    """A file or folder that must be there. `origin` says where to get it."""
    if path := find(folder, relative):
        return path
    raise InputError(f"{folder / relative}: missing" + (f"; {origin}" if origin else ""))


def find_nearby(folder: Path, names: Iterable[str], above: int = 1) -> Path | None:
    """The first of `names` in the dataset's folder, or up to `above` levels above it."""
    places = (folder, *folder.absolute().parents[:above])
    return next(filter(None, (find(place, name) for name in names for place in places)), None)


def report_left_out(folder: Path, paths: Sequence[Path], reason: str) -> None:
    """Tell the user of files and folders under `folder` that reach no tracklet."""
    if paths:
        names = [path.relative_to(folder).as_posix() for path in paths]
        logging.getLogger(__name__).warning(f"{folder}: left out, {reason}: {some(names)}")


def report_counts(folder: Path, what: str, found: int, published: int) -> None:
    """Say so if a dataset, whose files we cannot check, is not as large as its authors say."""
    if found != published:
        logging.getLogger(__name__).warning(
            f"{folder}: has {found:,} {what} where the whole release has {published:,}, so its "
            "scores will not compare with published ones"
        )
