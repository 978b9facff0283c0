"""Writing a stream of events as a file that other tools open."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from .._support.arrays import Array, Events
from .._support.extras import import_extra
from .._support.files import new_file
from ..errors import InputError
from ..events.array import as_events, require_inside
from ..store.dsec import EventWriter
from ..store.writer import new_hdf5
from .contents import PART_EVENTS
from .digits import format_rows
from .readers import in_time_order

_EVT3_MAX_SIDE = 2048
_EVT3_MAX_SILENCE_US = 15_000_000  # its clock wraps every 16.8 s


def write_events(
    path: str | Path,
    events: Array | Iterable[Array],
    height: int,
    width: int,
    overwrite: bool = False,
) -> None:
    """Write an event array, or an iterable of them. The name's ending chooses the format."""
    path = Path(path)
    write = _WRITERS.get(path.suffix.lower())
    if write is None:
        raise InputError(f"{path}: must end in one of {', '.join(_WRITERS)}")
    if path.suffix.lower() == ".raw" and max(height, width) > _EVT3_MAX_SIDE:
        raise InputError(f"{path}: EVT3 holds at most {_EVT3_MAX_SIDE} pixels a side")

    def checked() -> Iterator[Events]:
        for whole in map(as_events, [events] if isinstance(events, np.ndarray) else events):
            require_inside(whole, height, width)
            for first in range(0, len(whole), PART_EVENTS):
                yield whole[first : first + PART_EVENTS]

    def from_zero() -> Iterator[Events]:
        for part in in_time_order(checked(), path):
            if part[0]["t"] < 0:
                raise InputError(f"{path}: cannot hold the negative time {part[0]['t']} µs")
            yield part

    with new_file(path, overwrite) as partial_path:
        write(partial_path, from_zero(), height, width)


def _write_hdf5(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    with new_hdf5(path) as file:
        file.attrs.update(height=height, width=width)
        first = next(parts, None)
        writer = EventWriter(file, 0 if first is None else int(first[0]["t"]))
        if first is not None:
            writer.append(first)
        for part in parts:
            writer.append(part)
        writer.close()


def _write_text(
    header: str, separator: str, path: Path, parts: Iterator[Events], height: int, width: int
) -> None:
    with path.open("wb") as file:
        file.write(header.format(height=height, width=width).encode())
        for part in parts:
            file.write(format_rows(part, ord(separator), "t_s" in header).data)


def _recast(events: Events, dtype: np.dtype[np.void]) -> Array:
    theirs = np.empty(len(events), dtype)
    for name in "txyp":
        theirs[name] = events[name]
    return theirs


def _write_aedat4(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    """By faery, since evutils' AEDAT4 opens in no other tool."""
    faery = import_extra("faery", "recordings")
    theirs = (_recast(part, faery.EVENTS_DTYPE) for part in parts)
    faery.file_encoder.events_to_file(
        theirs, path, (width, height), zero_t0=False, file_type="aedat", use_write_suffix=False
    )


def _write_evt3(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    """By evutils, since evutils cannot read all of faery's EVT3."""
    io, types = (import_extra(f"evutils.{name}", "recordings") for name in ("io", "types"))
    with io.EventWriter(path, width=width, height=height) as writer:
        writer.write(np.empty(0, types.Event_dtype))
        last_us = 0
        for part in parts:
            if np.diff(part["t"], prepend=last_us).max() > _EVT3_MAX_SILENCE_US:
                raise InputError("EVT3 cannot be written across 15 s without events; choose .h5")
            last_us = part[-1]["t"]
            writer.write(_recast(part, types.Event_dtype))


_WRITERS: dict[str, Callable[[Path, Iterator[Events], int, int], None]] = {
    ".h5": _write_hdf5,
    ".hdf5": _write_hdf5,
    ".txt": partial(_write_text, "# width {width} height {height}\n# t_s x y p\n", " "),
    ".csv": partial(_write_text, "t,x@{width},y@{height},on\n", ","),
    ".aedat4": _write_aedat4,
    ".raw": _write_evt3,
}
