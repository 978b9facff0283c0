"""Events anywhere in an HDF5 file: as a group of columns, as records with fields, or as rows.

That covers the layouts of DSEC, Prophesee, v2e and MVSEC, and most home-made ones.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .._support.arrays import Array, Events
from .._support.extras import import_extra
from ..errors import InputError
from ..store.dsec import EventWriter
from ..store.writer import new_hdf5
from . import ecf, facts
from .columns import ROLES, event_columns, names_events, read_name
from .contents import PART_EVENTS, Contents, choose_stream, make_triggers, without_silence
from .options import ReadOptions
from .table import Columns, EventTable, Table

_PROPHESEE_EVENTS, _PROPHESEE_TRIGGERS = "CD/events", "EXT_TRIGGER/events"
_PLACE_IN_LAYOUT = {"DSEC": "events", "v2e": "events", "Prophesee": _PROPHESEE_EVENTS}
_MAX_SILENCE_S = 3600  # the index has an entry for every millisecond, with events or without


def read(path: Path, options: ReadOptions) -> Contents:
    with _opened(path) as file:
        places = _places_of_events(file)
        if not places:
            raise InputError(
                f"{path}: holds no events; they are four arrays named t, x, y and p, one array "
                "with those fields, or one with four columns"
            )
        node = choose_stream(path, places, options.stream)
        place, stated = node.name.strip("/"), _facts(node)
        size = facts.stated_size(stated)
        if place == _PROPHESEE_EVENTS and ecf.FILTER in _missing_filters(node):
            return Contents(
                "Prophesee HDF5", size, lambda: _ecf_parts(path), lambda: _triggers(path)
            )
        if isinstance(node, h5py.Group):
            names, layout = event_columns(_lengths(node), path), "DSEC"
        elif node.dtype.names:
            names, layout = list(node.dtype.names), "Prophesee"
        else:
            names, layout = [""] * node.shape[1], "v2e"
        table = Table(
            names,
            lambda: _blocks(path, place, names),
            size,
            facts.stated_unit_us(stated, path),
            facts.stated_offset_us(stated),
            whole_means_us=True,
        )
    format = f"{layout} HDF5" if place == _PLACE_IN_LAYOUT[layout] else "HDF5"
    contents = EventTable(path, table, options).contents(format)
    return replace(contents, triggers=lambda: _triggers(path))


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r") as file:
            yield file
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{path}: truncated or damaged HDF5 ({error})") from error


def _lengths(group: h5py.Group) -> dict[str, int]:
    """Of the arrays in a group that could be columns."""
    members = {name: each for name, each in group.items() if isinstance(each, h5py.Dataset)}
    return {name: len(each) for name, each in members.items() if each.ndim == 1}


def _places_of_events(file: h5py.File) -> dict[str, Any]:
    """The groups and arrays that hold events, by their place in the file."""
    nodes: dict[str, Any] = {"/": file}
    file.visititems(lambda place, node: nodes.update({place: node}))
    named: dict[str, Any] = {}
    unnamed: dict[str, Any] = {}
    for place, node in nodes.items():
        if isinstance(node, h5py.Group):
            if names_events([*_lengths(node)]):
                named[place] = node
        elif isinstance(node, h5py.Dataset):
            if node.ndim == 1 and names_events(node.dtype.names or ()):
                named[place] = node
            elif node.ndim == 2 and node.shape[1] == len(ROLES):
                (named if "event" in place.lower() else unnamed)[place] = node
    return named or unnamed


def _facts(node: Any) -> dict[str, Any]:
    """The attributes and small arrays that bear on `node`. The nearest of one name wins."""
    holders = [node]
    while holders[0].name != "/":
        holders.insert(0, holders[0].parent)
    if isinstance(node, h5py.Group):
        holders += [node[name] for name in node if read_name(name).role == "t"]
    found: dict[str, Any] = {}
    for holder in holders:
        found |= {
            key.lower(): holder.attrs[key] for key in holder.attrs if key.lower() in facts.KEYS
        }
        for key in holder if isinstance(holder, h5py.Group) else ():
            if key.lower() in facts.KEYS and 1 <= getattr(holder[key], "size", 0) <= 3:
                found[key.lower()] = holder[key][()]
    return found


def _missing_filters(dataset: h5py.Dataset) -> list[int]:
    properties = dataset.id.get_create_plist()
    codes = (properties.get_filter(index)[0] for index in range(properties.get_nfilters()))
    return [code for code in codes if not h5py.h5z.filter_avail(code)]


def _blocks(path: Path, place: str, names: list[str]) -> Iterator[Columns]:
    with _opened(path) as file:
        node = file[place or "/"]
        is_group = isinstance(node, h5py.Group)
        arrays = [node[name] for name in names] if is_group else [node]
        if any(map(_missing_filters, arrays)):
            import_extra("hdf5plugin", "recordings")  # DSEC's own files use Blosc
        for first in range(0, len(arrays[0]), PART_EVENTS):
            blocks = [array[first : first + PART_EVENTS] for array in arrays]
            if is_group:
                yield blocks
            else:
                yield [blocks[0][name] for name in names] if any(names) else blocks[0].T


def _ecf_parts(path: Path) -> Iterator[Events]:
    with _opened(path) as file:
        yield from ecf.ecf_parts(path, file[_PROPHESEE_EVENTS])


def _triggers(path: Path) -> Iterator[Array]:
    with _opened(path) as file:
        if _PROPHESEE_TRIGGERS in file:
            rows = file[_PROPHESEE_TRIGGERS][()]
            yield make_triggers(rows["t"], rows["p"] > 0, rows["id"])


def write(path: Path, parts: Iterator[Events], height: int, width: int) -> None:
    """In DSEC's layout, with the sensor's size in attributes."""
    parts = without_silence(parts, _MAX_SILENCE_S, start_us=None)
    with new_hdf5(path) as file:
        file.attrs.update(height=height, width=width)
        first = next(parts, None)
        writer = EventWriter(file, 0 if first is None else int(first[0]["t"]))
        for part in parts if first is None else chain([first], parts):
            # An hour at a time, so that sparse events do not make the index grow all at once.
            hours = part["t"] // (_MAX_SILENCE_S * 1_000_000)
            for piece in np.split(part, np.flatnonzero(np.diff(hours)) + 1):
                writer.append(piece)
        writer.close()
