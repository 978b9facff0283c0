"""Replacing what a folder holds, once its successor is whole.

The successor grows in a hidden folder inside the output. So it is on the same disk, and the output
folder itself never moves: it may be the working directory or a mount point, and may hold the
user's own files.

A takeover cannot be one rename, so a journal makes it all or nothing. Until the journal exists, the
old output is untouched. Once it exists, whoever comes next finishes the takeover.
"""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TextIO

from ...errors import InputError
from .locks import locked
from .signals import cleanup_on_kill
from .single import named_write_faults, remove_partial_files, written_atomically

SUCCESSOR = ".eventreid-successor"
_CLEARING = ".eventreid-clearing"  # the journal, while the old files go
_FILLING = ".eventreid-filling"  # the journal, while the new files arrive

_log = logging.getLogger(__name__)


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Make `folder` if need be, hold it against other commands, and tidy up after killed ones.

    If the block fails before it writes anything, a folder that was made for it goes again.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; name a folder")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    with cleanup_on_kill():
        try:
            with locked(folder):
                _follow_journal(folder)
                remove_partial_files(folder)
                yield
        except BaseException:
            if is_new:
                with suppress(OSError):
                    folder.rmdir()
            raise


def successor_of(folder: Path) -> Path:
    """Where the successor of `folder` is built. Make it yourself; it may be there from before."""
    return folder / SUCCESSOR


def discard_successor(folder: Path) -> None:
    """Delete an unfinished successor, if there is one."""
    if not _is_taking_over(folder):
        shutil.rmtree(successor_of(folder), ignore_errors=True)


def take_over(folder: Path, marker: str, old: Iterable[Path], edited: Iterable[Path] = ()) -> None:
    """Move the whole successor into `folder`. Call it inside `sole_writer(folder)`.

    Any other file that is in the successor's way moves to `kept-1/`, with a warning.

    Args:
        folder: The output.
        marker: The name of the file by which readers know the output. It goes first and arrives
            last, so that nobody reads a mix of old and new.
        old: The files that we wrote for the old output. They are deleted, and so are the folders
            that this leaves empty.
        edited: Files of the old output that may hold the user's work. They move to `kept-1/`.
    """
    kept = next(name for number in count(1) if not (folder / (name := f"kept-{number}")).exists())
    with written_atomically(folder / _CLEARING) as partial, partial.open("w") as journal:
        print(json.dumps([marker, kept]), file=journal)
        for action, paths in (("delete", old), ("keep", edited)):
            for path in paths:
                print(json.dumps([action, path.relative_to(folder).as_posix()]), file=journal)
    try:
        _follow_journal(folder)
    except KeyboardInterrupt:
        _follow_journal(folder)
        raise


def settle(folder: Path) -> None:
    """Before reading `folder`, finish a takeover that a killed command left halfway."""
    if _is_taking_over(folder):
        with locked(folder):
            _follow_journal(folder)


def _is_taking_over(folder: Path) -> bool:
    return (folder / _CLEARING).exists() or (folder / _FILLING).exists()


def _follow_journal(folder: Path) -> None:
    """Every step can be repeated, since a kill may come at any point."""
    with named_write_faults(folder):
        if (folder / _CLEARING).exists():
            _clear(folder)
            (folder / _CLEARING).rename(folder / _FILLING)
        if (folder / _FILLING).exists():
            _fill(folder)
            (folder / _FILLING).unlink()


def _header(journal: TextIO) -> tuple[str, str]:
    """The names of the marker and of the folder for kept files. Neither may lead elsewhere."""
    marker, kept = (Path(each).name.lstrip(".") for each in json.loads(journal.readline()))
    return marker, kept


def _clear(folder: Path) -> None:
    with (folder / _CLEARING).open() as journal:
        marker, kept = _header(journal)
        (folder / marker).unlink(missing_ok=True)
        parents: dict[Path, bool] = {}
        for action, name in map(json.loads, journal):
            path = folder / name
            if path.parent not in parents:
                # A folder that the user has moved elsewhere, leaving a link, is no longer ours.
                parents[path.parent] = path.parent.resolve().is_relative_to(folder.resolve())
            if not (parents[path.parent] and path.is_file()):
                continue
            if action == "delete":
                path.unlink()
            else:
                _move(path, folder / kept / name)
    for parent in (each for each, inside in parents.items() if inside):
        _remove_empty_folders(parent, up_to=folder)


def _remove_empty_folders(path: Path, up_to: Path) -> None:
    with suppress(OSError):
        while path != up_to:
            with suppress(FileNotFoundError):
                path.rmdir()
            path = path.parent


def _fill(folder: Path) -> None:
    with (folder / _FILLING).open() as journal:
        marker, kept = _header(journal)
    if successor_of(folder).exists():
        _merge(successor_of(folder), folder, marker, folder / kept)
    if (folder / kept).exists():
        _log.warning(f"Files that may hold your own work were moved to {folder / kept}.")


def _merge(source: Path, target: Path, marker: str, kept: Path) -> None:
    for entry in sorted(source.iterdir(), key=lambda entry: entry.name == marker):
        place = target / entry.name
        if entry.is_dir() and place.is_dir() and not place.is_symlink():
            _merge(entry, place, marker, kept / entry.name)
            continue
        if place.exists() or place.is_symlink():
            _move(place, kept / entry.name)
        entry.rename(place)
    source.rmdir()


def _move(path: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    path.rename(place)
