"""Listing folders as people mean them: in numeric order, without the system's litter."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from natsort import natsort_keygen, ns

from ..errors import InputError

Listing = TypeVar("Listing")

_FOLDERS_AT_ONCE = 32
_natural = natsort_keygen(alg=ns.IGNORECASE)
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)


def list_folder(folder: Path) -> tuple[list[str], list[str]]:
    """The names of its sub-folders and of its files."""
    folders: list[str] = []
    files: list[str] = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.name.startswith(".") and entry.name.lower() not in _LITTER:
                    (folders if entry.is_dir() else files).append(entry.name)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from error
    return in_numeric_order(folders), in_numeric_order(files)


def list_each(list_one: Callable[[Path], Listing], folders: Iterable[Path]) -> dict[Path, Listing]:
    """Many folders at once, since a network's file system is slow to open each."""
    folders = list(folders)
    with ThreadPoolExecutor(_FOLDERS_AT_ONCE) as threads:
        return dict(zip(folders, threads.map(list_one, folders), strict=True))


def in_numeric_order(names: list[str]) -> list[str]:
    """Sorted so that `9.png` comes before `10.png`."""
    names = sorted(names)
    # Zero-padded names are already in order, and natural keys cost more than decoding the images.
    if len({name.translate(_DIGITS_ALIKE) for name in names}) > 1:
        names.sort(key=_natural)
    return names


def with_suffix(names: list[str], suffixes: tuple[str, ...]) -> list[str]:
    """The names that end in one of these lower-case suffixes, in any letter case."""
    return [name for name in names if name.lower().endswith(suffixes)]


def find(folder: Path, relative: str) -> Path | None:
    """`folder / relative` in whatever letter case it was saved, if it exists."""
    for part in relative.split("/"):
        if not (folder / part).exists():
            names = os.listdir(folder) if folder.is_dir() and os.access(folder, os.R_OK) else []
            part = next((name for name in sorted(names) if name.lower() == part.lower()), part)
        folder /= part
    return folder if folder.exists() else None
