"""Which code reads and writes each kind of event file. Light, so that the CLI can import it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from .._support.words import listed
from ..errors import InputError

if TYPE_CHECKING:
    from .._support.arrays import Events
    from .contents import Contents
    from .options import ReadOptions

Reader = Callable[[Path, "ReadOptions"], "Contents"]
Writer = Callable[[Path, Iterator["Events"], int, int], None]


@dataclass(frozen=True)
class Format:
    """The functions that read and write one kind of file. Either may be missing."""

    read: Reader | None
    write: Writer | None = None


def _ours(name: str) -> Callable[..., Any]:
    """The function "module:name" of this package, imported when it is first called."""
    return lambda *arguments: resolve_name(f"{__package__}.{name}")(*arguments)


_BUILT_IN = {
    ".raw": Format(_ours("raw:read"), _ours("raw:write")),
    ".dat": Format(_ours("dat:read"), _ours("dat:write")),
    ".aedat4": Format(_ours("aedat:read"), _ours("aedat4:write")),
    ".aedat": Format(_ours("aedat:read")),
    ".aedat2": Format(_ours("aedat:read")),
    ".aedat3": Format(_ours("aedat:read")),
    ".es": Format(_ours("es:read"), _ours("es:write")),
    ".h5": Format(_ours("hdf5:read"), _ours("hdf5:write")),
    ".hdf5": Format(_ours("hdf5:read"), _ours("hdf5:write")),
    ".npy": Format(_ours("npy:read"), _ours("npy:write")),
    ".npz": Format(_ours("npy:read_archive"), _ours("npy:write_archive")),
    ".txt": Format(_ours("event_text:read"), _ours("event_text:write_seconds")),
    ".csv": Format(_ours("event_text:read"), _ours("event_text:write_csv")),
    ".tsv": Format(_ours("event_text:read")),
}

ADDED: dict[str, Format] = {}
"""The formats that users have registered in this process, by ending."""


def register_format(
    ending: str, read: Reader | None = None, write: Writer | None = None, *, replace: bool = False
) -> None:
    """Teach every function that takes or writes a recording one more kind of file.

    Args:
        ending: How such files' names end, such as ".bin". Letter case does not matter.
        read: Takes a path and the user's `ReadOptions`, and returns the file's `Contents`. It
            should raise `InputError` for a bad file. To reach spawned workers, it must be a
            function at the top level of a module or script.
        write: Takes a path, an iterator of event arrays in time order, the sensor's height and its
            width. The path is a temporary one, which gets its name once the function returns.
        replace: Allow an ending that is already taken.

    Example:
        ```python
        def read_bin(path, options):
            events = np.fromfile(path, [("t", "<i8"), ("x", "<u2"), ("y", "<u2"), ("p", "u1")])
            return Contents("my camera", size=(480, 640), parts=lambda: [events])

        register_format(".bin", read_bin)
        ```
    """
    ending = "." + ending.lower().removeprefix(".")
    if not re.fullmatch(r"\.\w+", ending):
        raise InputError(f"an ending is a dot and then letters or digits, unlike {ending!r}")
    if read is None and write is None:
        raise InputError(f"{ending}: give `read`, `write` or both")
    if ending in formats() and not replace:
        raise InputError(f"{ending}: is already a format; pass `replace=True` to replace it")
    ADDED[ending] = Format(read, write)


def formats() -> dict[str, Format]:
    """Every format by its ending: ours, and those that users have registered."""
    return _BUILT_IN | ADDED


def readable_endings() -> tuple[str, ...]:
    """The endings of the files that can be read, in lower case."""
    return tuple(ending for ending, each in formats().items() if each.read)


def writable_endings() -> tuple[str, ...]:
    """The endings of the files that can be written, in lower case."""
    return tuple(ending for ending, each in formats().items() if each.write)


def is_recording(path: str | Path) -> bool:
    """Whether a file's name ends as a recording's does. The file is not opened."""
    return Path(path).suffix.lower() in readable_endings()


def reader_of(path: Path) -> Reader:
    """The function that reads a file of this name."""
    if read := formats().get(path.suffix.lower(), Format(None)).read:
        return read
    raise InputError(f"{path}: a recording's name ends in {listed(readable_endings(), 'or')}")


def writer_of(path: Path) -> Writer:
    """The function that writes a file of this name."""
    if write := formats().get(path.suffix.lower(), Format(None)).write:
        return write
    raise InputError(f"{path}: must end in one of {listed(writable_endings(), 'or')}")
