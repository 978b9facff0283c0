"""One tracklet of ready-made events on its way into a shard: crop, resize and accumulate."""

from dataclasses import dataclass

import numpy as np

from .._support.arrays import Events, Image
from ..boxes.cropping import Cropper
from ..boxes.tracks import Track
from ..errors import InputError
from ..events.accumulation import accumulate
from ..events.array import NO_EVENTS
from ..media.footage import ImageFiles
from ..media.images import EncodedImage, resize
from ..sources.passages import Chunk, Passage
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .runner import Advance
from .settings import StoreSettings
from .sink import EventSink


@dataclass(frozen=True)
class PassageTask:
    """A `runner.Task` for one `Passage`. `fps` is for frames that carry no times."""

    tracklet: Tracklet
    passage: Passage
    settings: StoreSettings
    fps: float | None
    keep_rgb: bool

    @property
    def tracklets(self) -> list[Tracklet]:
        return [self.tracklet]

    @property
    def work(self) -> int:
        return max(1, len(self.passage.files))

    def fingerprints(self) -> dict[str, str]:
        return {self.tracklet.key: self.passage.fingerprint()}

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        sink, end_us = None, 0
        for number, chunk in enumerate(self.passage.chunks(self.fps)):
            sink = sink or EventSink(shard, self.tracklet, self.settings, chunk.start_us)
            if self.keep_rgb and self.passage.rgb:
                rgb = colour_picture(self.passage.rgb, number, self.settings.size)
                sink.writer.add_image(chunk.start_us, rgb)
            if self.settings.windows.per_image:
                self._write_as_frame(chunk, sink)
            else:
                # The next chunk may begin in the microsecond in which this one ends.
                sink.push(self._resized(chunk), chunk.end_us - 1)
            end_us = chunk.end_us
        sink = sink or EventSink(shard, self.tracklet, self.settings, 0)  # it has no frames
        if not self.settings.windows.per_image:
            sink.push(NO_EVENTS, end_us)
        sink.close(self.passage.fingerprint())
        advance(self.work)

    def _write_as_frame(self, chunk: Chunk, sink: EventSink) -> None:
        """Counted by itself, since its last event may tie with the next chunk's first."""
        events, voxel_bins = self._resized(chunk), self.settings.windows.voxel_bins
        edges_us = [chunk.start_us, chunk.end_us]
        frame = accumulate(events, *self.settings.size, edges_us=edges_us, voxel_bins=voxel_bins)
        sink.keep(events)
        sink.writer.add_frames([(frame, [chunk.end_us])])

    def _resized(self, chunk: Chunk) -> Events:
        height, width = self.settings.size
        if not len(chunk.events) or (chunk.box is None and chunk.sensor == (height, width)):
            return chunk.events
        box = np.array([0, 0, *chunk.sensor[::-1]]) if chunk.box is None else chunk.box
        track = Track(0, np.array([chunk.start_us, chunk.end_us]), box[None])
        _, events = next(Cropper([track], chunk.sensor, (height, width)).crop(chunk.events))
        return events


def colour_picture(rgb: ImageFiles, number: int, size: tuple[int, int]) -> Image:
    """The picture that goes with a frame: the one at the same place in its folder."""
    if number >= len(rgb.names):
        raise InputError(
            f"{rgb.path}: has {len(rgb.names):,} pictures, fewer than there are frames of events"
        )
    return resize(EncodedImage(rgb.path / rgb.names[number]).rgb(), *size)
