"""Writing through faery, which does not always tell when the disk is full."""

import errno
from collections.abc import Iterator
from pathlib import Path

from .._support.arrays import Array, Events
from .._support.extras import import_extra
from .columns import recast


def write_with_faery(
    path: Path, parts: Iterator[Events], height: int, width: int, file_type: str
) -> int:
    """Return the number of events written. The caller must check that the file is whole."""
    faery = import_extra("faery", "recordings")
    count = 0

    def theirs() -> Iterator[Array]:
        nonlocal count
        for part in parts:
            count += len(part)
            yield recast(part, faery.EVENTS_DTYPE)

    try:
        faery.file_encoder.events_to_file(
            theirs(),
            path,
            (width, height),
            zero_t0=False,
            file_type=file_type,
            use_write_suffix=False,
        )
    except RuntimeError as error:  # how faery reports every fault of the disk
        raise OSError(errno.ENOSPC, str(error)) from error
    return count


def cut_short() -> OSError:
    """The error for a file that was written without complaint, and is not whole."""
    return OSError(errno.ENOSPC, "the file was cut short; is the disk full?")
