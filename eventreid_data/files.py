"""Writing files so that a crash, or a second command, never damages what is there."""

import errno
import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import InputError

LOCK_NAME = ".lock"
PARTIAL_PREFIX = ".partial-"
_WRITE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


@contextmanager
def written_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path`, flushed, if the block succeeds."""
    partial = path.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(4)}-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno in _WRITE_FAULTS:
            raise OSError(f"{path}: cannot be written: {os.strerror(error.errno)}") from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with written_atomically(path) as partial:
        partial.write_text(text, encoding="utf-8")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_outside(output: Path, source: Path) -> None:
    if output.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{output}: would write into the source {source}; choose another place")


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
