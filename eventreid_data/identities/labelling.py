"""The page on which a person says who each track is."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import PIL.Image

from .._support.arrays import Array, Image
from .._support.files import require_new
from .._support.progress import progress_bar
from ..errors import InputError
from ..evaluation.saved import digest
from ..events.render import render
from ..pipeline.people import Label, read_people
from ..store.reader import Store, open_store
from ..store.schema import StoredTracklet
from ..tracklets import JUNK
from ..viz.pages import write_page
from ..viz.previews import spread
from ..viz.thumbnails import data_address
from .clustering import made_up_names, rows_seen_together

if TYPE_CHECKING:
    from ..evaluation.protocols import RunSource

MOST_TRACKS = 25_000
_FILM_FRAMES = 8
_FRAMES_TRIED = 3  # for each one shown, since someone who stands still makes no events
_FILM_SIZE = (48, 96)
_NEAREST_KEPT = 30
_BLOCK_ROWS = 512

Nearest = list[list[tuple[int, float]]]


def label(
    store: str | Path | Store,
    output: str | Path,
    run: "RunSource | None" = None,
    *,
    people: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **linking: Any,
) -> None:
    """Write one HTML page on which to merge, split, name and discard a store's tracks.

    The page needs no server, and saves the CSV that `relabel` applies. Tracks that already have a
    name keep it.

    Args:
        store: The store whose tracks are to be labelled.
        output: The HTML file to write.
        run: With a run, the other tracks start in the groups that `link` suggests, and each is
            shown with its likeliest matches.
        people: A CSV from `link` or from an earlier page, to carry on from.
        overwrite: Replace `output` if it exists.
        progress: Show progress bars.
        **linking: `threshold`, `gallery`, `embeddings`, `module` or `device`, as in `link`.

    Example:
        >>> label("my-store", "label.html", run="my-run")
    """
    store, output = open_store(store), Path(output)
    require_new(output, overwrite)
    if not 0 < len(store.tracklets) <= MOST_TRACKS:
        raise InputError(
            f"{store.path}: has {len(store.tracklets):,} tracklets, and a page takes 1 to "
            f"{MOST_TRACKS:,}"
        )
    labels = {each.key: _present_label(store, each) for each in store.tracklets}
    if people:
        labels |= read_people(Path(people), store)
    nearest: Nearest = [[] for _ in labels]
    if run is not None:
        labels, nearest = _with_suggestions(labels, run, store, progress, linking)

    tracks = _tracks(store, labels, nearest)
    # Work is kept under this name, so a page that starts otherwise does not take it up.
    name = digest(store.digest(), [(each["person"], each["status"]) for each in tracks])
    write_page(
        __package__,
        "label.html",
        output,
        overwrite,
        store={"name": store.path.resolve().name, "id": name, "tracks": tracks},
        films=_films(store, progress),
        film_frames=_FILM_FRAMES,
    )


def _present_label(store: Store, tracklet: StoredTracklet) -> Label:
    if tracklet.person == JUNK or not store.is_labelled(tracklet):
        return Label(None, "confirmed")
    return Label(tracklet.person, "suggested" if store.is_suggested(tracklet) else "confirmed")


def _with_suggestions(
    labels: dict[str, Label],
    run: "RunSource",
    store: Store,
    progress: bool,
    linking: dict[str, Any],
) -> tuple[dict[str, Label], Nearest]:
    from .linking import Linker  # this loads torch, which a page without a run does not need

    linker = Linker(run, store, progress=progress, **linking)
    keys = list(labels)
    open_rows = [row for row, key in enumerate(keys) if _status(labels[key]) == ""]
    taken = {str(each.person) for each in labels.values()}
    names = made_up_names(linker.groups(open_rows), taken) if open_rows else []
    suggested = {
        keys[r]: Label(name, "suggested") for r, name in zip(open_rows, names, strict=True)
    }
    return labels | suggested, _nearest(linker.vectors)


def _status(label: Label) -> str:
    """Empty for a track that nobody has dealt with."""
    return "" if label.person is None and label.status != "discarded" else label.status


def _nearest(vectors: Array) -> Nearest:
    """For each track, the most alike others with their similarities."""
    kept = min(_NEAREST_KEPT + 1, len(vectors))
    nearest = []
    for first in range(0, len(vectors), _BLOCK_ROWS):
        for track, similarities in enumerate(
            vectors[first : first + _BLOCK_ROWS] @ vectors.T, first
        ):
            others = set(np.argpartition(similarities, -kept)[-kept:].tolist()) - {track}
            nearest.append([(each, round(float(similarities[each]), 3)) for each in sorted(others)])
    return nearest


def _tracks(store: Store, labels: dict[str, Label], nearest: Nearest) -> list[dict[str, Any]]:
    tracks: list[dict[str, Any]] = []
    for tracklet, near in zip(store.tracklets, nearest, strict=True):
        label, timing = labels[tracklet.key], store.timing(tracklet.key)
        is_named = label.person is not None and label.status != "discarded"
        tracks.append(
            {
                "key": tracklet.key,
                "camera": str(tracklet.camera),
                "time": f"{timing.start_us / 1e6:.1f}–{timing.end_us / 1e6:.1f} s",
                "person": str(label.person) if is_named else "",
                "status": _status(label),
                "near": near,
                "apart": [],
            }
        )
    for first, second in rows_seen_together(store):
        tracks[first]["apart"].append(second)
    return tracks


def _films(store: Store, progress: bool) -> Iterator[str]:
    with progress_bar("Thumbnails", len(store.tracklets), shown=progress) as advance:
        for tracklet in store.tracklets:
            yield data_address(_film(store, tracklet), "jpeg")
            advance(1)


def _film(store: Store, tracklet: StoredTracklet) -> Image:
    """Frames from all over the track, side by side, so that a change of person shows."""
    width, height = _FILM_SIZE
    film = PIL.Image.new("RGB", (_FILM_FRAMES * width, height), "white")
    frames = store.frames(tracklet.key, spread(tracklet.frame_count, _FRAMES_TRIED * _FILM_FRAMES))
    for place in range(_FILM_FRAMES if len(frames) else 0):
        first, last = (step * len(frames) // _FILM_FRAMES for step in (place, place + 1))
        busiest = max(frames[first : max(first + 1, last)], key=np.count_nonzero)
        picture = PIL.Image.fromarray(render(busiest))
        film.paste(picture.resize(_FILM_SIZE, PIL.Image.Resampling.BILINEAR), (place * width, 0))
    return np.asarray(film)
