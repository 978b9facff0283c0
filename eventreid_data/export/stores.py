"""A store as PNG trees, npz files or per-frame text. `tracklets.csv` says what went where."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from .._support.files import new_folder, require_outside
from .._support.tables import as_csv
from ..errors import require_choice
from ..pipeline.executors import Advance, run_with_progress
from ..pipeline.settings import WorkOptions
from ..sources.event_reid import EXPORT_RECORD
from ..store.reader import Store, open_store
from ..tracklets import numbered
from .layouts import FORMATS, Entry, text_folder

INDEX = "tracklets.csv"
EARLIER_FILES = (
    *(layout.pattern for layout in FORMATS.values()),
    *(INDEX, "data.yaml", "images/*/[0-9]*.png", "labels/*/[0-9]*.txt"),
)
"""What any export of version 0.1.0, which kept no list of its files, may have written."""

_JOB_FRAMES = 4096


def export_store(
    store: str | Path | Store,
    output: str | Path,
    format: str,
    split: int = 0,
    overwrite: bool = False,
    progress: bool = False,
    workers: int | None = None,
) -> None:
    """Write a store in a layout that other tools read.

    Args:
        store: The store.
        output: A new or empty folder, or with `overwrite` an earlier export.
        format: "png" for pictures in DukeMTMC-VideoReID's layout, "npz" for the exact arrays, or
            "text" for the kept events in Event-ReID's layout.
        split: The split that sorts tracklets into train, query and gallery.
        overwrite: Replace an earlier export. Files that you added to it stay.
        progress: Show progress on stderr.
        workers: How many processes write. By default there is one for each core.

    Example:
        >>> export_store("eventreid-demo/store", "arrays", "npz")
    """
    store, output = open_store(store), Path(output)
    options = WorkOptions(workers=workers, progress=progress)
    require_choice("format", format, FORMATS)
    require_outside(output, store.path)
    require_outside(store.path, output)
    if format == "text":
        store.require_events()
    entries = list(_entries(store, split, joined=format == "text"))
    record = {"format": format, "height": store.height, "width": store.width, "split": split}
    if format == "text":
        record |= _way_back(store, entries)

    with new_folder(output, EXPORT_RECORD, record, overwrite, EARLIER_FILES, progress) as folder:
        jobs = [partial(_write, store, folder, format, batch) for batch in _batches(entries)]
        frames = sum(each.frame_count for each in store.tracklets)
        run_with_progress(jobs, frames, options)
        (folder / INDEX).write_text(_index(entries, format), "utf-8", errors="replace")


def _entries(store: Store, split: int, joined: bool) -> Iterator[Entry]:
    """With `joined`, the tracklets of one person and camera are laid end to end."""
    pids = numbered(each.person for each in store.tracklets)
    camids = numbered(each.camera for each in store.tracklets)
    members = {}
    if store.split_count or split:
        chosen = store.split(split)
        by_part = {"train": chosen.train, "query": chosen.query, "gallery": chosen.gallery}
        members = {part: {each.key for each in listed} for part, listed in by_part.items()}
    chunks: Counter[tuple[int, int]] = Counter()
    ends_us: dict[tuple[int, int], int] = {}
    for number, tracklet in enumerate(store.tracklets, 1):
        parts = [part for part, keys in members.items() if tracklet.key in keys] or ["other"]
        place, shift_us = (pids[tracklet.person], camids[tracklet.camera]), 0
        if joined:
            start_us, end_us = store.edges_us(tracklet.key)[[0, -1]].tolist()
            shift_us = max(0, ends_us.get(place, 0) - start_us)
            ends_us[place] = end_us + shift_us
        yield Entry(tracklet, number, *place, parts, chunks[place] + 1, shift_us)
        chunks[place] += tracklet.frame_count


def _way_back(store: Store, entries: list[Entry]) -> dict[str, Any]:
    """What makes a text export the same footage again, so that no run is scored on its own."""
    tracklets = [
        {name: getattr(entry.tracklet, name) for name in ("key", "person", "camera", "fingerprint")}
        | {
            "folder": text_folder(entry),
            "first": entry.first_chunk,
            "edges_us": (store.edges_us(entry.tracklet.key) + entry.shift_us).tolist(),
        }
        for entry in entries
    ]
    return {
        "source": store.source,
        "kind": store.kind.record(),
        "splits": [vars(split) for split in store.manifest.splits],
        "unlabelled": store.manifest.unlabelled,
        "suggested": store.manifest.suggested,
        "tracklets": tracklets,
    }


def _batches(entries: list[Entry]) -> list[list[Entry]]:
    batches: list[list[Entry]] = []
    frames = _JOB_FRAMES
    for entry in entries:
        if frames >= _JOB_FRAMES:
            batches.append([])
            frames = 0
        batches[-1].append(entry)
        frames += entry.tracklet.frame_count
    return batches


def _write(store: Store, folder: Path, format: str, entries: list[Entry], advance: Advance) -> None:
    for entry in entries:
        FORMATS[format].write(store, folder, entry)
        advance(entry.tracklet.frame_count)


def _index(entries: list[Entry], format: str) -> str:
    rows: list[list[object]] = [
        ["path", "key", "person", "camera", "pid", "camid", "frames", "parts"]
    ]
    for entry in entries:
        tracklet = entry.tracklet
        names = [tracklet.key, tracklet.person, tracklet.camera]
        facts = [entry.pid, entry.camid, tracklet.frame_count, " ".join(entry.parts)]
        rows += [[path, *names, *facts] for path in FORMATS[format].paths(entry)]
    return as_csv(rows)
