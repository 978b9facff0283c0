"""The Event-ReID dataset to a store."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .._support.arrays import MAX_SIDE, Array, Events
from .._support.files import checksum, require_outside
from ..boxes.cropping import Cropper
from ..boxes.tracks import Track
from ..events.accumulation import accumulate
from ..formats.options import parse_time_unit
from ..sources.event_reid import TEST_PEOPLE, Chunk, ChunkFiles, RawStream, read_dataset
from ..sources.source import split_by_person
from ..sources.splits import own_splits
from ..store.reader import Store
from ..store.schema import StorePlan
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .runner import Advance, build_store
from .settings import MIXED_SIZE, StoreSettings, WorkOptions
from .sink import EventSink

SOURCE = "event-reid"


def convert_event_reid(
    root: str | Path,
    output: str | Path,
    settings: StoreSettings | None = None,
    options: WorkOptions | None = None,
    time_unit: str | None = None,
) -> Store:
    """By default each of the dataset's 33.3 ms chunks becomes one frame."""
    dataset, settings = read_dataset(Path(root)), settings or StoreSettings()
    require_outside(Path(output), dataset.folder)
    if not settings.height:
        height, width = dataset.exported_size or MIXED_SIZE
        settings = replace(settings, height=height, width=width)
    unit_us = parse_time_unit(time_unit) if time_unit else dataset.time_unit_us()
    if settings.test_people or dataset.exported_size:
        splits = own_splits(dataset.passages, settings.test_people)
    else:
        splits = [dataset.listed_split or split_by_person(dataset.passages, TEST_PEOPLE, None)]
    record = settings.record() | {"time_unit_us": unit_us}
    manifest = StorePlan(SOURCE, *settings.size, settings.windows.channels, record, [], splits)
    tasks = [_PassageTask([t], each, unit_us, settings) for t, each in dataset.passages.items()]
    return build_store(Path(output), manifest, tasks, options or WorkOptions())


@dataclass(frozen=True)
class _PassageTask:
    tracklets: list[Tracklet]
    passage: ChunkFiles | RawStream
    unit_us: float
    settings: StoreSettings

    @property
    def work(self) -> int:
        return len(self.passage.files)

    def fingerprints(self) -> dict[str, str]:
        checksums = "".join(map(checksum, self.passage.files))
        return {self.tracklets[0].key: hashlib.sha256(checksums.encode()).hexdigest()}

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        chunks, windows = list(self.passage.chunks(self.unit_us)), self.settings.windows
        sink = EventSink(shard, self.tracklets[0], self.settings, chunks[0].start_us)
        for chunk in chunks:
            events = self._cropped(chunk)
            if windows.per_image:
                # Counted apart, since the last event of one chunk may tie with the next's first.
                edges_us = [chunk.start_us, chunk.end_us]
                frame = accumulate(
                    events, *self.settings.size, edges_us=edges_us, voxel_bins=windows.voxel_bins
                )
                sink.keep(events)
                sink.writer.add_frames([(frame, edges_us[1:])])
            else:
                sink.push(events, chunk.end_us - (chunk is not chunks[-1]))
        sink.close(self.fingerprints()[self.tracklets[0].key])
        advance(self.work)

    def _cropped(self, chunk: Chunk) -> Events:
        if not len(chunk.events):
            return chunk.events
        box = _extent(chunk.events) if chunk.box is None else chunk.box
        track = Track(0, np.array([chunk.start_us, chunk.end_us]), box[None])
        return next(Cropper([track], (MAX_SIDE, MAX_SIDE), self.settings.size).crop(chunk.events))[
            1
        ]


def _extent(events: Events) -> Array:
    x, y = events["x"], events["y"]
    return np.array([x.min(), y.min(), x.max() + 1, y.max() + 1], np.int64)
