"""Single files, which appear whole or not at all."""

import errno
import hashlib
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...errors import InputError
from .signals import cleanup_on_kill

PARTIAL_PREFIX = ".partial-"
_PARTIAL_NAME = re.compile(r"\.partial-[0-9a-f]{8}-")
_WRITE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


@contextmanager
def written_atomically(path: Path, workspace: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path that replaces `path`, flushed, if the block succeeds.

    Args:
        path: The file to make or replace.
        workspace: The folder for the temporary file. By default it lies beside `path`.
    """
    partial = (workspace or path.parent) / f"{PARTIAL_PREFIX}{secrets.token_hex(4)}-{path.name}"
    with cleanup_on_kill():
        try:
            with named_write_faults(path):
                yield partial
                with partial.open("rb+") as file:
                    os.fsync(file.fileno())
                partial.replace(path)
        finally:
            with suppress(OSError):
                partial.unlink()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, all or nothing."""
    with written_atomically(path) as partial:
        partial.write_text(text, encoding="utf-8")


@contextmanager
def new_file(path: Path, overwrite: bool) -> Iterator[Path]:
    """`written_atomically` for an output that the user named."""
    require_new(path, overwrite)
    # The name follows from the output's, so that what a killed command left is found without
    # listing a folder that may hold a million files.
    name_hash = zlib.crc32(os.fsencode(path.name))
    workspace = path.with_name(f"{PARTIAL_PREFIX}{name_hash:08x}-file")
    shutil.rmtree(workspace, ignore_errors=True)
    with cleanup_on_kill():
        try:
            with named_write_faults(path):
                workspace.mkdir(parents=True, exist_ok=True)
            with written_atomically(path, workspace) as partial:
                yield partial
                require_new(path, overwrite)  # the user may have saved one meanwhile
        finally:
            with suppress(OSError):
                workspace.rmdir()


@contextmanager
def named_write_faults(path: Path) -> Iterator[None]:
    """Report a full or read-only disk as a fault of `path`, and not of some temporary file."""
    try:
        yield
    except OSError as error:
        if error.errno in _WRITE_FAULTS or PARTIAL_PREFIX in str(error.filename):
            raise OSError(f"{path}: cannot be written: {error.strerror}") from error
        raise


def is_partial(path: Path) -> bool:
    """Whether this is one of our temporary names."""
    return bool(_PARTIAL_NAME.match(path.name))


def remove_partial_files(folder: Path) -> None:
    """Remove what killed commands left in a folder that we hold."""
    for path in folder.glob(f"{PARTIAL_PREFIX}*"):
        if is_partial(path) and path.is_file():
            path.unlink(missing_ok=True)


def checksum(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_outside(output: Path, source: Path) -> None:
    """Refuse an output that is `source`, or lies inside it."""
    if output.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{output}: lies in {source}; keep the source and the output apart")


def require_new(path: Path, overwrite: bool) -> None:
    """Refuse early what `new_file` would refuse."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is a device or a pipe; name a file")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: already exists; pass `overwrite=True` to replace it")
