"""Who is in a store, a recording or a live stream."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .._support.arrays import Array
from .._support.files import require_new
from .._support.progress import progress_bar
from ..boxes.following import Detect
from ..boxes.tracker import DEFAULT_CONFIDENCE
from ..errors import InputError
from ..evaluation.embedded import GallerySource
from ..evaluation.protocols import Module, RunSource, as_embedder
from ..store.reader import Store, open_store
from .identifier import Identifier, Moment
from .live import live_windows
from .sightings import Sighting
from .streams import Stream


def identify(
    run: RunSource,
    source: str | Path | Store | Iterable[Array],
    gallery: GallerySource,
    *,
    threshold: float | None = None,
    detect: str | Path | Detect | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    sensor: tuple[int, int] | None = None,
    updates: bool = False,
    overlay: str | Path | None = None,
    overwrite: bool = False,
    trim: bool = False,
    module: Module = None,
    device: str = "auto",
    progress: bool = False,
    **recording: Any,
) -> Iterator[Sighting]:
    """Name each track from a gallery, or leave it unknown. A track is yielded as soon as it ends.

    Args:
        run: A run's folder or checkpoint, a `Run`, or an `Embedder`.
        source: A store, a recording's file, or any iterable of event arrays in time order.
        gallery: The known people: a labelled store, or its embeddings from `embed`.
        threshold: The cosine similarity above which a track gets a name. By default it is learned
            from people that the run was not trained on.
        detect: YOLO weights that find the people in a recording or a stream. It may also be any
            function from an `(H, W, 3)` picture to `(N, 5)` left, top, right, bottom, confidence.
        confidence: What a detection of those weights needs to start a track.
        sensor: The height and width of the camera behind an iterable.
        updates: Also yield tracks that are still in view, whenever their name is new or changes.
            Those sightings have `final` set to False.
        overlay: An MP4 file in which to draw the boxes and names.
        overwrite: Replace `overlay` if it exists.
        trim: Drop the boxes of a box file that lie outside the recording's time span.
        module: For a run of your own network, that network again: a module, or "FILE.py:NAME".
        device: "auto", "cpu" or "cuda".
        progress: Show progress bars.
        **recording: Any field of `LabelledRecording`, such as `boxes` for a box file in place of
            `detect`. With `detect`, `fps` is the number of detections a second, by default 10.

    Example:
        >>> for sighting in identify("run", camera, "staff", detect="best.pt", sensor=(480, 640)):
        ...     print(sighting.person or "someone unknown", sighting.start_us)
    """
    if isinstance(source, Store) or (isinstance(source, str | Path) and Path(source).is_dir()):
        store = open_store(source)
        for name, value in ({"detect": detect, "overlay": overlay} | recording).items():
            if value is not None:
                raise InputError(f"{store.path}: is a store, and `{name}` is for recordings")
        embedder = as_embedder(run, device, module, progress)
        return Identifier(embedder, gallery, threshold).in_store(store)

    if overlay:
        _require_video(Path(overlay), overwrite)
    stream = Stream(source, detect, confidence, sensor, trim, device, recording)
    embedder = as_embedder(run, device, module, progress)
    live_windows(embedder.run)
    identifier = Identifier(embedder, gallery, threshold)
    steps, spans = stream.open(identifier.crop_size)
    moments = identifier.watch(steps, spans, stream.name)
    if overlay:
        from .overlay import filmed  # FFmpeg takes a while to load

        moments = filmed(moments, Path(overlay), stream.steps_a_second, overwrite)
    return _sightings(moments, updates, progress)


def _require_video(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() != ".mp4":
        raise InputError(f"{path}: must end in .mp4")
    require_new(path, overwrite)


def _sightings(moments: Iterable[Moment], updates: bool, progress: bool) -> Iterator[Sighting]:
    with progress_bar("Frames watched", None, shown=progress) as advance:
        for moment in moments:
            yield from (each for each in moment.news if each.final or updates)
            advance(1)
