"""How one tracklet is written in each of the layouts that other tools read."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._support.arrays import Array
from ..events.array import NO_EVENTS
from ..formats.digits import format_rows
from ..store.reader import Store
from ..store.schema import StoredTracklet
from .png import frame_as_png

_BLOCK_CELLS = 1 << 22  # a tracklet may last for hours, so it is read in blocks


@dataclass(frozen=True)
class Entry:
    """A tracklet's place in an export.

    Paths hold numbers, never names: a name may be anything, and loaders parse numbers.

    Args:
        tracklet: The tracklet.
        number: Its number in the export, from 1.
        pid: The number of its person.
        camid: The number of its camera.
        parts: Which of "train", "query" and "gallery" it is in, or else "other".
        first_chunk: In the text layout, which joins the tracklets of a person and camera, the
            number of its first file.
        shift_us: In the text layout, what is added to its times so that it follows the one before.
    """

    tracklet: StoredTracklet
    number: int
    pid: int
    camid: int
    parts: list[str]
    first_chunk: int
    shift_us: int


@dataclass(frozen=True)
class Layout:
    """A way to export a store.

    Args:
        paths: What `tracklets.csv` lists for a tracklet, relative to the export.
        write: Writes a tracklet into the export's folder.
        pattern: A glob that matches all the files that `write` makes.
    """

    paths: Callable[[Entry], list[str]]
    write: Callable[[Store, Path, Entry], None]
    pattern: str


def _png_folders(entry: Entry) -> list[str]:
    parts = entry.parts if entry.tracklet.frame_count else []
    return [f"{part}/{entry.pid:04d}/{entry.number:04d}" for part in parts]


def _write_png(store: Store, folder: Path, entry: Entry) -> None:
    """DukeMTMC-VideoReID's layout, which torchreid and its heirs read."""
    places = [folder / name for name in _png_folders(entry)]
    for place in places:
        place.mkdir(parents=True)
    blocks = _blocks(store, store.frames, entry.tracklet.key, entry.tracklet.frame_count)
    for number, frame in enumerate((frame for block in blocks for frame in block), 1):
        name = f"{entry.pid:04d}_C{entry.camid}_F{number:04d}_X{number:05d}.png"
        encoded = frame_as_png(frame)
        for place in places:
            with open(f"{place}/{name}", "wb") as file:
                file.write(encoded)


def _npz_files(entry: Entry) -> list[str]:
    return [f"{entry.number:05d}.npz"]


def _write_npz(store: Store, folder: Path, entry: Entry) -> None:
    """What `numpy.savez_compressed` would write, but in constant memory."""
    key, frames, images = entry.tracklet.key, entry.tracklet.frame_count, entry.tracklet.image_count
    (name,) = _npz_files(entry)
    with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        _add_array(archive, "frames", frames, _blocks(store, store.frames, key, frames))
        _add_array(archive, "edges_us", frames + 1, [store.edges_us(key)])
        if store.has_events:
            parts = store.event_parts(key) if entry.tracklet.event_count else [NO_EVENTS]
            _add_array(archive, "events", entry.tracklet.event_count, parts)
        if store.has_rgb:
            _add_array(archive, "rgb", images, _blocks(store, store.rgb, key, images))
        if store.has_grey:
            _add_array(archive, "grey", images, _blocks(store, store.grey, key, images))
        if store.has_pictures:
            _add_array(archive, "image_times_us", images, [store.image_times_us(key)])


def _add_array(archive: zipfile.ZipFile, name: str, rows: int, blocks: Iterable[Array]) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
        for place, block in enumerate(blocks):
            if place == 0:
                header = np.lib.format.header_data_from_array_1_0(block)
                shape = (rows, *block.shape[1:])
                np.lib.format.write_array_header_1_0(file, header | {"shape": shape})
            file.write(block.tobytes())


def text_folder(entry: Entry) -> str:
    """The folder of a tracklet's files in the text layout."""
    return f"ID{entry.pid:03d}/cam_{entry.camid}"


def _text_file(entry: Entry, frame: int) -> str:
    name = f"ID{entry.pid:03d}_c{entry.camid}_{entry.first_chunk + frame:03d}.txt"
    return f"{text_folder(entry)}/{name}"


def _first_text_file(entry: Entry) -> list[str]:
    return [_text_file(entry, 0)] if entry.tracklet.frame_count else []


def _write_text(store: Store, folder: Path, entry: Entry) -> None:
    """The layout of the S³CE-Net supplement: a file of `t x y p` rows for each frame."""
    key, frames = entry.tracklet.key, entry.tracklet.frame_count
    if not frames:
        return
    (folder / text_folder(entry)).mkdir(parents=True, exist_ok=True)
    edges_us, per_frame = store.edges_us(key), store.kind.windows.count
    events_before, has_file = 0, np.zeros(frames, bool)
    for events in store.event_parts(key):
        if per_frame:  # such a frame may end between two events of the same time
            cuts = (np.arange(frames + 1) * per_frame - events_before).clip(0, len(events))
        else:
            cuts = events["t"].searchsorted(edges_us)
        events["t"] += entry.shift_us
        for frame in np.flatnonzero(np.diff(cuts)).tolist():
            with (folder / _text_file(entry, frame)).open("ab") as file:
                file.write(format_rows(events[cuts[frame] : cuts[frame + 1]], 32, False).data)
            has_file[frame] = True
        events_before += len(events)
    for frame in np.flatnonzero(~has_file).tolist():
        (folder / _text_file(entry, frame)).touch()


def _blocks(
    store: Store, read: Callable[[str, range], Array], key: str, rows: int
) -> Iterator[Array]:
    """The rows of an array, in blocks of bounded size. There is always one, if only empty."""
    step = max(1, _BLOCK_CELLS // (max(3, store.channels) * store.height * store.width))
    for start in range(0, max(1, rows), step):
        yield read(key, range(start, min(start + step, rows)))


FORMATS = {
    "png": Layout(_png_folders, _write_png, "*/*/*/*_C*_F*_X*.png"),
    "npz": Layout(_npz_files, _write_npz, f"{'[0-9]' * 5}*.npz"),
    "text": Layout(_first_text_file, _write_text, "ID*/cam_*/ID*_c*_*.txt"),
}
