"""A store as PNG trees, npz files or per-frame text. `tracklets.csv` says what went where."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import PIL.Image

from .._support.files import new_folder, require_outside
from .._support.progress import progress_bar
from .._support.tables import as_csv
from ..errors import require_choice
from ..events.render import render
from ..formats.digits import format_rows
from ..sources.event_reid import EXPORT_RECORD
from ..store.reader import Store, open_store
from ..store.schema import StoredTracklet
from ..tracklets import numbered


class _Exporter:
    """Paths hold numbers, never names: a name may be anything, and loaders parse numbers."""

    def __init__(self, store: Store, folder: Path, split: int):
        self.store, self.folder = store, folder
        self.pids = numbered(tracklet.person for tracklet in store.tracklets)
        self.camids = numbered(tracklet.camera for tracklet in store.tracklets)
        chosen = vars(store.split(split)) if store.split_count or split else {}
        self._parts = {part: set(chosen.get(part, ())) for part in ("train", "query", "gallery")}
        self._chunks: Counter[Path] = Counter()
        self._ends_us: dict[Path, int] = {}

    def parts(self, tracklet: StoredTracklet) -> list[str]:
        return [part for part, members in self._parts.items() if tracklet in members] or ["other"]

    def png(self, number: int, tracklet: StoredTracklet) -> Iterator[Path]:
        """DukeMTMC-VideoReID's layout, which torchreid and its heirs read."""
        pid, camid = self.pids[tracklet.person], self.camids[tracklet.camera]
        places = [self.folder / part / f"{pid:04d}/{number:04d}" for part in self.parts(tracklet)]
        for index in range(tracklet.frame_count):
            image = PIL.Image.fromarray(render(self.store.frames(tracklet.key, [index])[0]))
            for place in places:
                place.mkdir(parents=True, exist_ok=True)
                name = f"{pid:04d}_C{camid}_F{index + 1:04d}_X{index + 1:05d}.png"
                image.save(place / name, compress_level=1)
        yield from places if tracklet.frame_count else []

    def npz(self, number: int, tracklet: StoredTracklet) -> Iterator[Path]:
        store, key = self.store, tracklet.key
        arrays = {"frames": store.frames(key), "edges_us": store.edges_us(key)}
        if store.has_events:
            arrays["events"] = store.events(key)
        if store.has_rgb:
            arrays |= {"rgb": store.rgb(key), "image_times_us": store.image_times_us(key)}
        path = self.folder / f"{number:05d}.npz"
        np.savez_compressed(path, allow_pickle=False, **arrays)
        yield path

    def text(self, number: int, tracklet: StoredTracklet) -> Iterator[Path]:
        """The S³CE-Net supplement's layout, which joins the tracklets of a person and camera."""
        pid, camid = self.pids[tracklet.person], self.camids[tracklet.camera]
        place = self.folder / f"ID{pid:03d}" / f"cam_{camid}"
        events, edges_us = self.store.events(tracklet.key), self.store.edges_us(tracklet.key)
        count = self.store.settings["windows"]["count"]
        cuts = np.arange(len(edges_us)) * count if count else events["t"].searchsorted(edges_us)
        shift_us = max(0, self._ends_us.get(place, 0) - int(edges_us[0]))
        events["t"] += shift_us
        self._ends_us[place] = int(edges_us[-1]) + shift_us
        for index in range(tracklet.frame_count):
            place.mkdir(parents=True, exist_ok=True)
            self._chunks[place] += 1
            path = place / f"ID{pid:03d}_c{camid}_{self._chunks[place]:03d}.txt"
            path.write_bytes(format_rows(events[cuts[index] : cuts[index + 1]], 32, False).data)
            if index == 0:
                yield path


FORMATS: dict[str, Callable[[_Exporter, int, StoredTracklet], Iterator[Path]]] = {
    "png": _Exporter.png,
    "npz": _Exporter.npz,
    "text": _Exporter.text,
}


def export_store(
    store: str | Path | Store,
    output: str | Path,
    format: str,
    split: int = 0,
    overwrite: bool = False,
    progress: bool = False,
) -> None:
    store, output = open_store(store), Path(output)
    require_choice("format", format, FORMATS)
    require_outside(output, store.path)
    require_outside(store.path, output)
    if format == "text":
        store.require_events()
    record = {"format": format, "height": store.height, "width": store.width, "split": split}
    rows: list[list[object]] = [
        ["path", "key", "person", "camera", "pid", "camid", "frames", "parts"]
    ]
    with (
        new_folder(output, EXPORT_RECORD, record, overwrite) as folder,
        progress_bar("Tracklets", len(store.tracklets), shown=progress) as advance,
    ):
        exporter = _Exporter(store, folder, split)
        for number, each in enumerate(store.tracklets, 1):
            facts = [each.key, each.person, each.camera, exporter.pids[each.person]]
            facts += [
                exporter.camids[each.camera],
                each.frame_count,
                " ".join(exporter.parts(each)),
            ]
            paths = FORMATS[format](exporter, number, each)
            rows += [[path.relative_to(folder).as_posix(), *facts] for path in paths]
            advance(1)
        (folder / "tracklets.csv").write_text(as_csv(rows), "utf-8", errors="replace")
