"""Writing files so that a crash, or a second command, never damages what is there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import InputError

LOCK_NAME = ".lock"
PARTIAL_PREFIX = ".partial-"


@contextmanager
def written_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path`, flushed, if the block succeeds."""
    partial = path.with_name(f"{PARTIAL_PREFIX}{os.getpid()}-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_file(path: Path, overwrite: bool) -> Iterator[Path]:
    """`written_atomically` for an output that the user named."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: already exists; pass --overwrite to replace it")
    path.parent.mkdir(parents=True, exist_ok=True)
    with written_atomically(path) as partial:
        yield partial


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Hold an existing folder against other commands. The lock dies with its process."""
    lock = FileLock(folder / LOCK_NAME, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another command is writing here") from None
    try:
        yield
    finally:
        lock.release()
