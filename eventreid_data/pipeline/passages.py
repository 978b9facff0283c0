"""One tracklet of ready-made events on its way into a shard: crop, resize and accumulate."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from .._support.arrays import Array, Events, Image
from ..boxes.cropping import Cropper
from ..boxes.tracks import Track
from ..errors import InputError
from ..events.accumulation import accumulate
from ..events.array import NO_EVENTS, join_events
from ..media.footage import ImageFiles
from ..media.images import EncodedImage, resize
from ..sources.passages import Chunk, Passage
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .runner import Advance
from .settings import StoreSettings
from .sink import EventSink

_RUN_CHUNKS = 16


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
        windows, size = self.settings.windows, self.settings.size
        sink, chunk_count, end_us = None, 0, 0
        for run in _runs(self.passage.chunks(self.fps)):
            sink = sink or EventSink(shard, self.tracklet, self.settings, run[0].start_us)
            if self.keep_rgb and self.passage.rgb:
                for number, chunk in enumerate(run, chunk_count):
                    rgb = colour_picture(self.passage.rgb, number, size)
                    sink.writer.add_image(chunk.start_us, rgb)
            edges_us = np.array([run[0].start_us, *(chunk.end_us for chunk in run)])
            events = _resized(run, edges_us, size)
            chunk_count, end_us = chunk_count + len(run), run[-1].end_us
            if windows.per_image:
                frames = accumulate(events, *size, edges_us=edges_us, voxel_bins=windows.voxel_bins)
                sink.keep(events)
                sink.writer.add_frames([(frames, edges_us[1:])])
            else:
                # The next run may begin in the microsecond in which this one ends.
                sink.push(events, end_us - 1)
        sink = sink or EventSink(shard, self.tracklet, self.settings, 0)  # it has no frames
        if not windows.per_image:
            sink.push(NO_EVENTS, end_us)
        sink.close(self.passage.fingerprint())
        advance(self.work)


def _runs(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    """Chunks that follow each other exactly, which are far quicker to crop and count together."""
    run: list[Chunk] = []
    for chunk in chunks:
        follows = run and (chunk.start_us, chunk.sensor) == (run[-1].end_us, run[-1].sensor)
        if run and (not follows or len(run) == _RUN_CHUNKS):
            yield run
            run = []
        run.append(chunk)
    if run:
        yield run


def _resized(run: list[Chunk], edges_us: Array, size: tuple[int, int]) -> Events:
    """The events inside each chunk's box, moved to a frame of `size`."""
    events, sensor = join_events([chunk.events for chunk in run]), run[0].sensor
    if not len(events) or (sensor == size and all(chunk.box is None for chunk in run)):
        return events
    whole_sensor = [0, 0, sensor[1], sensor[0]]
    boxes = np.array([whole_sensor if chunk.box is None else chunk.box for chunk in run])
    _, resized = next(Cropper([Track(0, edges_us, boxes)], sensor, size).crop(events))
    return resized


def colour_picture(rgb: ImageFiles, number: int, size: tuple[int, int]) -> Image:
    """The picture that goes with a frame: the one at the same place in its folder."""
    if number >= len(rgb.names):
        raise InputError(
            f"{rgb.path}: has {len(rgb.names):,} pictures, fewer than there are frames of events"
        )
    return resize(EncodedImage(rgb.path / rgb.names[number]).rgb(), *size)
