"""Folders written in one go, such as exports and detections. Each lists the files we wrote."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from ...errors import InputError
from .single import is_partial, named_write_faults
from .succession import discard_successor, sole_writer, successor_of, take_over

_FILE_LIST = ".eventreid-files"
_HASH_DIGITS = 16
_BLOCK_BYTES = 1 << 16

# File systems and file browsers make these by themselves. Version 0.1.0 left its `.lock` behind.
_NOBODYS = {"lost+found", ".DS_Store", "Thumbs.db", "desktop.ini", ".snapshot", ".lock"}


@contextmanager
def new_folder(
    path: Path,
    name: str,
    record: dict[str, Any],
    overwrite: bool,
    unlisted: Sequence[str] = (),
    progress: bool = False,
) -> Iterator[Path]:
    """Yield an empty folder, whose files replace our old ones in `path` if the block succeeds.

    Files that the user added to `path` stay. Ours that the user edited move to `kept-1/`.

    Args:
        path: The output. It must be new, empty, or made by this function with the same `name`.
        name: The file that holds `record`, and marks the folder as this kind of output.
        record: What `folder_record` will give. It is written last, so the block may add to it.
        overwrite: Whether an earlier output may be replaced.
        unlisted: Glob patterns of the files that version 0.1.0 wrote for this kind of output. It
            kept no list, so such files may have been edited: they move to `kept-1/` too.
        progress: Show progress while the files are listed, for an output of very many.
    """
    with sole_writer(path):
        if folder_record(path, name):
            if not overwrite:
                raise InputError(f"{path}: already exists; pass `overwrite=True` to replace it")
        elif foreign_entries(path) and not successor_of(path).exists():
            raise InputError(f"{path}: holds other files; choose another folder")
        discard_successor(path)
        successor = successor_of(path)
        try:
            with named_write_faults(path):
                successor.mkdir()
                yield successor
                _write_file_list(successor, progress)
                (successor / name).write_text(json.dumps(record) + "\n")
            _replace_files(path, name, unlisted, progress)
        finally:
            discard_successor(path)


def folder_record(folder: Path, name: str) -> dict[str, Any]:
    """What `new_folder` noted of a folder; nothing if it did not make it."""
    try:
        return dict(json.loads((folder / name).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def foreign_entries(folder: Path) -> list[Path]:
    """What a folder holds, apart from our own bookkeeping and the system's."""
    return [
        entry
        for entry in (folder.iterdir() if folder.is_dir() else ())
        if not (entry.name in _NOBODYS or entry.name.startswith(".eventreid-") or is_partial(entry))
    ]


def _write_file_list(folder: Path, progress: bool) -> None:
    bar = _counter("Files listed", progress)
    with (folder / _FILE_LIST).open("w") as file_list, bar as advance:
        for parent, _, names in os.walk(folder):
            place = Path(parent).relative_to(folder).as_posix()
            for name in set(names) - {_FILE_LIST}:
                entry = [f"{place}/{name}".removeprefix("./"), _short_hash(f"{parent}/{name}")]
                file_list.write(json.dumps(entry) + "\n")
            advance(len(names))


def _replace_files(folder: Path, name: str, unlisted: Sequence[str], progress: bool) -> None:
    if (folder / _FILE_LIST).exists():
        edited: list[Path] = []
        with _counter("Old files", progress) as advance:
            take_over(folder, name, _unchanged_files(folder, edited, advance), edited)
    elif folder_record(folder, name):
        take_over(folder, name, [], (path for each in unlisted for path in folder.glob(each)))
    else:
        take_over(folder, name, [], [])


def _unchanged_files(
    folder: Path, edited: list[Path], advance: Callable[[int], None]
) -> Iterator[Path]:
    """The listed files that are as we wrote them. The others are added to `edited` on the way."""
    with (folder / _FILE_LIST).open("rb") as file_list:
        for line in file_list:
            try:
                name, written_hash = json.loads(line)
            except ValueError as error:
                raise InputError(f"{file_list.name}: damaged; choose another folder") from error
            if not (path := folder / name).is_file():
                continue
            if _short_hash(path) == written_hash:
                yield path
            else:
                edited.append(path)
            advance(1)
    yield folder / _FILE_LIST


def _counter(label: str, shown: bool) -> AbstractContextManager[Callable[[int], None]]:
    from ..progress import progress_bar  # rich is slow to load, and readers import this module

    return progress_bar(label, None, shown=shown)


def _short_hash(path: str | Path) -> str:
    """An export may have a million small files, for which `checksum` takes twice as long."""
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()[:_HASH_DIGITS]
