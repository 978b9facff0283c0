"""Writing files so that a crash, or a second command, never damages what is there."""

import errno
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import InputError

LOCK_NAME = ".lock"
PARTIAL_PREFIX = ".partial-"
_WRITE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


@contextmanager
def written_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path`, flushed, if the block succeeds."""
    partial = _partial_name(path)
    try:
        with _named_write_faults(path):
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def _partial_name(path: Path) -> Path:
    return path.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(4)}-{path.name}")


@contextmanager
def _named_write_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in _WRITE_FAULTS or PARTIAL_PREFIX in str(error.filename):
            raise OSError(f"{path}: cannot be written: {error.strerror}") from error
        raise


def write_text(path: Path, text: str) -> None:
    with written_atomically(path) as partial:
        partial.write_text(text, encoding="utf-8")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_outside(output: Path, source: Path) -> None:
    if output.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{output}: lies in {source}; keep the source and the output apart")


def require_new(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: already exists; pass --overwrite to replace it")


@contextmanager
def new_file(path: Path, overwrite: bool) -> Iterator[Path]:
    """`written_atomically` for an output that the user named."""
    require_new(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    with written_atomically(path) as partial:
        yield partial


def folder_record(folder: Path, name: str) -> dict[str, Any]:
    """What `new_folder` noted of a folder; nothing if it did not make it."""
    try:
        return dict(json.loads((folder / name).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


@contextmanager
def new_folder(path: Path, name: str, record: dict[str, Any], overwrite: bool) -> Iterator[Path]:
    """Yield a temporary folder that becomes `path`. The record, in file `name`, marks it ours."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        if not folder_record(path, name):
            raise InputError(f"{path}: holds other files; choose another folder")
        if not overwrite:
            raise InputError(f"{path}: already exists; pass --overwrite to replace it")
    path = path.resolve()
    partial, old = _partial_name(path), _partial_name(path)
    try:
        with _named_write_faults(path):
            partial.mkdir(parents=True)
            yield partial
            (partial / name).write_text(json.dumps(record) + "\n")
            if path.exists():
                path.rename(old)
            partial.rename(path)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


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
