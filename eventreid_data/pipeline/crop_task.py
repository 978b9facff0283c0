"""One recording on its way into a shard: read, denoise, crop, accumulate."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._support.arrays import Events
from .._support.files import checksum
from ..boxes.cropping import Cropper
from ..boxes.people import NamedTrack
from ..boxes.placement import PlacedBoxes
from ..events.array import NO_EVENTS
from ..formats.readers import EventStream
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .runner import Advance
from .settings import CropSettings
from .sink import EventSink


@dataclass(frozen=True)
class RecordingTask:
    """Crops all the tracks of a recording in one pass."""

    name: str
    named_tracks: list[NamedTrack]
    placed: PlacedBoxes
    settings: CropSettings

    @property
    def tracklets(self) -> list[Tracklet]:
        """What it writes."""
        return [named.tracklet for named in self.named_tracks]

    @property
    def work(self) -> int:
        """The number of boxes."""
        return sum(len(named.track.boxes) for named in self.named_tracks)

    def fingerprints(self) -> dict[str, str]:
        """By tracklet key, a hash of the recording and of the track's boxes."""
        recording = checksum(Path(self.placed.labelled.recording)).encode()
        return {
            tracklet.key: hashlib.sha256(
                recording + track.edges_us.tobytes() + track.boxes.tobytes()
            ).hexdigest()
            for track, tracklet, _ in self.named_tracks
        }

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        """Write the tracklets, each as soon as its track ends, and note how many events fit."""
        stream, tracklets = self.placed.labelled.open(), self.tracklets
        tracks = [named.track for named in self.named_tracks]
        cropper = Cropper(tracks, (stream.height, stream.width), self.settings.size)
        fingerprints = self.fingerprints()
        sinks: dict[int, EventSink] = {}
        waiting = sorted(range(len(tracks)), key=lambda place: -tracks[place].end_us)

        def sink(place: int) -> EventSink:
            if place not in sinks:
                start_us = tracks[place].start_us
                sinks[place] = EventSink(shard, tracklets[place], self.settings, start_us)
                sinks[place].writer.seen_in(self.name, tracks[place].end_us)
            return sinks[place]

        def close_until(t_us: float) -> None:
            while waiting and tracks[waiting[-1]].end_us <= t_us:
                place = waiting.pop()
                sink(place).push(NO_EVENTS, tracks[place].end_us)
                sinks.pop(place).close(fingerprints[tracklets[place].key])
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
