"""Keeping two commands from writing one folder."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from ...errors import InputError

LOCK_NAME = ".eventreid-lock"

# What flock answers on NFS without a lock daemon, and on Lustre mounted without the option.
_KERNEL_ENOTSUPP = 524
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.EINVAL, _KERNEL_ENOTSUPP)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold an existing folder, or raise `InputError` at once if another command does."""
    lock = _acquired(folder)
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / LOCK_NAME).unlink()  # filelock notices if a rival had just opened it
        lock.release()


def _acquired(folder: Path) -> BaseFileLock:
    lock = FileLock(folder / LOCK_NAME, blocking=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another command is writing here") from None
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise OSError(f"{folder}: cannot be written: {error.strerror}") from error
        return _acquired_without_flock(folder)
    return lock


def _acquired_without_flock(folder: Path) -> BaseFileLock:
    """A marker file outlives a killed command. Only that command's machine can tell it is dead."""
    marker = folder / f"{LOCK_NAME}-marker"
    lock = SoftFileLock(marker)
    try:
        lock.acquire(timeout=0.2)  # the first try clears a dead process's marker
    except Timeout:
        raise InputError(
            f"{folder}: another command is writing here, or one on another machine was killed; "
            f"if none is running, delete the stale lock {marker}"
        ) from None
    return lock
