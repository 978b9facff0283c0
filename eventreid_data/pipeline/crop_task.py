"""One recording on its way into a shard: read, denoise, crop, accumulate."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._support.arrays import Events
from .._support.files import checksum
from ..boxes.cropping import Cropper
from ..boxes.placement import PlacedBoxes
from ..boxes.tracks import Track
from ..events.array import NO_EVENTS
from ..formats.readers import EventStream
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .runner import Advance
from .settings import CropSettings
from .sink import EventSink


@dataclass(frozen=True)
class RecordingTask:
    """Crops all the tracks of a recording in one pass. `tracklets` and `tracks` go in pairs."""

    name: str
    tracklets: list[Tracklet]
    tracks: list[Track]
    placed: PlacedBoxes
    settings: CropSettings

    @property
    def work(self) -> int:
        """The number of boxes."""
        return sum(len(track.boxes) for track in self.tracks)

    def fingerprints(self) -> dict[str, str]:
        """By tracklet key, a hash of the recording and of the track's boxes."""
        recording = checksum(Path(self.placed.labelled.recording)).encode()
        return {
            tracklet.key: hashlib.sha256(
                recording + track.edges_us.tobytes() + track.boxes.tobytes()
            ).hexdigest()
            for tracklet, track in zip(self.tracklets, self.tracks, strict=True)
        }

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        """Write the tracklets, each as soon as its track ends, and note how many events fit."""
        stream, tracks = self.placed.labelled.open(), self.tracks
        cropper = Cropper(tracks, (stream.height, stream.width), self.settings.size)
        fingerprints = self.fingerprints()
        sinks: dict[int, EventSink] = {}
        waiting = sorted(range(len(tracks)), key=lambda place: -tracks[place].end_us)

        def sink(place: int) -> EventSink:
            if place not in sinks:
                start_us = tracks[place].start_us
                sinks[place] = EventSink(shard, self.tracklets[place], self.settings, start_us)
                sinks[place].writer.seen_in(self.name, tracks[place].end_us)
            return sinks[place]

        def close_until(t_us: float) -> None:
            while waiting and tracks[waiting[-1]].end_us <= t_us:
                place = waiting.pop()
                sink(place).push(NO_EVENTS, tracks[place].end_us)
                sinks.pop(place).close(fingerprints[self.tracklets[place].key])
                advance(len(tracks[place].boxes))

        event_count = 0
        for events in self._cleaned(stream):
            event_count += len(events)
            now_us = int(events[-1]["t"])
            for place, cropped in cropper.crop(events):
                sink(place).push(cropped, min(now_us, tracks[place].end_us))
            close_until(now_us)
        close_until(np.inf)
        shard.note(self.name, {"events": event_count, "events_in_boxes": cropper.events_in_boxes})

    def _cleaned(self, stream: EventStream) -> Iterator[Events]:
        settings, size = self.settings, (stream.height, stream.width)
        events = self.placed.events(stream)
        if not (settings.hot_pixels or settings.denoise_ms):
            return events
        from ..events.denoise import denoised, find_hot_pixels  # SciPy is slow to load

        hot = find_hot_pixels(stream, *size) if settings.hot_pixels else np.zeros(size, bool)
        return denoised(events, hot, round((settings.denoise_ms or 0) * 1000))
