"""Naming tracks from a gallery: those of a store, or those of a stream as it passes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .._support.arrays import Array
from ..boxes.following import Step
from ..errors import InputError, require_range
from ..evaluation.embedded import Embedded, GallerySource
from ..evaluation.embeddings import Embedder
from ..evaluation.unseen import note_other_frames
from ..store.reader import Store
from .gallery import Gallery
from .live import LiveTrack, embed_new_clips, live_windows
from .sightings import Sighting
from .streams import Spans
from .thresholds import naming_threshold


@dataclass(frozen=True)
class Moment:
    """One step of a stream.

    Attributes:
        step: The frame and the boxes.
        in_view: By track, who each person in view seems to be so far.
        news: The tracks that have ended, and those in view whose name is new or has changed.
    """

    step: Step
    in_view: dict[int, Sighting]
    news: list[Sighting]


class Identifier:
    """A network, a gallery and a threshold, ready to name tracks."""

    def __init__(self, embedder: Embedder, gallery: GallerySource, threshold: float | None = None):
        if threshold is not None:
            require_range("threshold", threshold, -1, 1)
        self.embedder = embedder
        known = Embedded.open(gallery, embedder)
        if not known.labelled.any():
            raise InputError(f"{gallery}: names nobody; label its tracks, and relabel it")
        self._gallery = Gallery(known.embeddings[known.labelled], known.people[known.labelled])
        # Resizing smooths the counts, so people are cropped to the size that the gallery's were.
        self.crop_size = (int(known.size[0]), int(known.size[1]))
        if threshold is None:
            threshold = naming_threshold(embedder, known, self._gallery)
        self.threshold = threshold

    def in_store(self, store: Store) -> Iterator[Sighting]:
        """A sighting for each tracklet."""
        note_other_frames(self.embedder.run, store)
        embeddings = self.embedder.tracklets(store)
        for tracklet, embedding in zip(store.tracklets, embeddings, strict=True):
            timing = store.timing(tracklet.key)
            # The network gives a vector for an empty box too, but it is nobody's.
            seen = embedding if tracklet.event_count else None
            yield self._sighting(tracklet.key, seen, timing.start_us, timing.end_us)

    def watch(self, steps: Iterable[Step], spans: Spans, name: str) -> Iterator[Moment]:
        """Follow a stream step by step. Its tracks get the keys `name/1`, `name/2` and so on."""
        run = self.embedder.run
        size, windows = self.crop_size, live_windows(run)
        tracks: dict[int, LiveTrack] = {}
        told: dict[int, str | None] = {}

        def sighting(number: int, final: bool) -> Sighting:
            track = tracks[number]
            key, times_us = f"{name}/{number}", (track.start_us, track.end_us)
            return self._sighting(key, track.total, *times_us, final)

        for step in steps:
            for seen in step.people:
                first_us, last_us = spans.get(seen.track, (step.start_us, step.end_us))
                start_us, end_us = max(first_us, step.start_us), min(last_us, step.end_us)
                if seen.track not in tracks:
                    tracks[seen.track] = LiveTrack(size, windows, run.settings.clip_len, start_us)
                tracks[seen.track].push(seen.events, start_us, end_us)
            ended = [number for number in step.ended if number in tracks]
            for number in ended:
                tracks[number].finish()
            embed_new_clips(self.embedder, tracks.values())

            numbers = [seen.track for seen in step.people if tracks[seen.track].total is not None]
            in_view = {number: sighting(number, final=False) for number in numbers}
            news = [each for n, each in in_view.items() if told.get(n, "") != each.person]
            news += [sighting(number, final=True) for number in ended]
            told |= {number: each.person for number, each in in_view.items()}
            for number in ended:
                del tracks[number]
                told.pop(number, None)
            yield Moment(step, in_view, news)

    def _sighting(
        self, key: str, embedding: Array | None, start_us: int, end_us: int, final: bool = True
    ) -> Sighting:
        if embedding is None:
            return Sighting(key, None, 0.0, start_us, end_us, final)
        name, similarity = self._gallery.most_alike(embedding)
        person = name if similarity > self.threshold else None
        return Sighting(key, person, similarity, start_us, end_us, final)
