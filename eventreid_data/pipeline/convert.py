"""Video datasets to stores: decode, degrade, interpolate, simulate, accumulate."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import numpy as np

from .._support.arrays import Pixels
from .._support.files import require_outside
from .._support.seeds import derive_seed
from ..errors import InputError
from ..events.array import NO_EVENTS
from ..events.windows import require_few_frames
from ..formats.options import ReadOptions
from ..media.depth import to_eight_bits
from ..media.footage import Footage, Still, VideoFile
from ..media.images import opencv_memory_errors
from ..media.reading import FILES_AHEAD, FileReader
from ..simulation.camera import Camera
from ..simulation.upstream import emulator_class
from ..sources.registry import read_source
from ..sources.source import EventSource, Source
from ..sources.splits import choose_splits
from ..store.reader import Store
from ..store.schema import StorePlan
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from . import survey
from .keywords import with_keywords
from .pictures import as_seen, set_in_motion, sharp_shots
from .ready_made import convert_events
from .runner import Advance, build_store
from .settings import ConvertSettings, WorkOptions
from .sink import EventSink


def convert(
    source: str,
    root: str | Path,
    output: str | Path,
    settings: ConvertSettings | None = None,
    options: WorkOptions | None = None,
    label: str | None = None,
    **keywords: Any,
) -> Store:
    """Convert a dataset into a store of event frames, or finish converting it.

    Args:
        source: The dataset's layout, such as "folder" or "mars", or one that you registered.
        root: The dataset's folder.
        output: The store's folder.
        settings: What the store holds.
        options: How the work is done.
        label: The dataset's name in the store, if that is not `source`.
        **keywords: Any field of `ConvertSettings`, `WorkOptions`, `Windows` or `Sensor`, or
            `window_ms`. They take precedence over `settings` and `options`. For events that are
            already made, the fields of `ReadOptions` say how to read their files.

    Example:
        `convert("folder", "pictures", "store", sensor="noisy", window_ms=20, keep_events=True)`
    """
    dataset = read_source(source, root, ReadOptions.take(keywords))
    if isinstance(dataset, EventSource):
        return convert_events(dataset, label or source, output, settings, options, **keywords)
    settings, options = with_keywords(settings or ConvertSettings(), options, keywords)
    return convert_footage(dataset, label or source, output, settings, options)


def convert_footage(
    dataset: Source,
    label: str,
    output: str | Path,
    settings: ConvertSettings,
    options: WorkOptions,
) -> Store:
    """`convert` for a dataset of pictures or videos that has been read already."""
    require_outside(Path(output), dataset.folder)
    splits = choose_splits(dataset, settings.test_people, settings.seeded_splits)
    if settings.engine == "v2e":
        emulator_class()  # says how to install it, before any work is done
    settings = survey.resolved(settings, dataset)
    depths = survey.bit_depths(dataset.footage, settings.bit_depth)
    if len(found := set(depths.values())) == 1:
        settings = replace(settings, bit_depth=found.pop())

    shape = (*settings.size, settings.windows.channels)
    plan = StorePlan(label, *shape, settings.record(), splits=splits, origin="simulated")
    reader, in_order = FileReader(), list(dataset.footage.values())
    tasks = [
        _FootageTask(tracklet, footage, settings, depths.get(tracklet), reader, following)
        for (tracklet, footage), following in zip(
            dataset.footage.items(), _followers(in_order), strict=True
        )
    ]
    return build_store(Path(output), plan, tasks, options)


def _followers(footage: Sequence[Footage]) -> Iterator[Sequence[Footage]]:
    """For each, the footage after it that holds as many files as are read ahead."""
    # A video is not read ahead, and ends the search.
    sizes = (FILES_AHEAD if isinstance(each, VideoFile) else each.length() for each in footage)
    files_so_far = list(accumulate(sizes))
    for place, files in enumerate(files_so_far):
        last = bisect_left(files_so_far, files + FILES_AHEAD)
        yield footage[place + 1 : last + 1]


@dataclass(frozen=True)
class _FootageTask:
    tracklet: Tracklet
    footage: Footage
    settings: ConvertSettings
    bit_depth: int | None
    reader: FileReader
    following: Sequence[Footage]

    @property
    def tracklets(self) -> list[Tracklet]:
        return [self.tracklet]

    @property
    def work(self) -> int:
        if isinstance(self.footage, Still):
            return self.settings.motion.frames + 1
        try:
            return max(1, self.footage.length())
        except InputError:
            return 1  # reported, or skipped, when its turn comes

    def fingerprints(self) -> dict[str, str]:
        return {self.tracklet.key: self.footage.fingerprint()}

    @opencv_memory_errors()
    def write(self, shard: ShardWriter, advance: Advance) -> None:
        settings, digest, fps = self.settings, hashlib.sha256(), self.settings.fps or 1
        gap_us = self.footage.gap_us(fps)
        seed = derive_seed(settings.seed, self.tracklet.key, "sensor")
        camera = Camera(
            settings.size, settings.sensor, seed, settings.engine, settings.upsample or 1, gap_us
        )
        sink = EventSink(shard, self.tracklet, settings, 0)
        windows = settings.windows
        needs_events = settings.keep_events or not windows.per_image or bool(windows.voxel_bins)

        before_us = 0
        for t_us, grey, rgb in self._images(digest):
            sink.writer.add_image(
                t_us,
                to_eight_bits(rgb) if settings.keep_rgb and rgb is not None else None,
                to_eight_bits(grey) if settings.keep_grey else None,
            )
            # Empty frames stand for a gap, so that all frames keep their length and their place.
            missing_us = _missing_times(before_us, t_us, fps) if t_us - before_us > gap_us else []
            if needs_events:
                for end_us in missing_us:
                    sink.push(NO_EVENTS, end_us)
                sink.push(camera.events(t_us, grey), t_us)
            else:
                frame = camera.counts(t_us, grey)[None]  # which is empty after a gap
                if t_us:
                    sink.writer.add_frames((frame, [end_us]) for end_us in [*missing_us, t_us])
            before_us = t_us
        sink.close(digest.hexdigest(), camera.event_count)
        advance(self.work)

    def _images(self, digest: "hashlib._Hash") -> Iterator[tuple[int, Pixels, Pixels | None]]:
        settings, footage, key = self.settings, self.footage, self.tracklet.key
        if isinstance(footage, VideoFile):
            pictures = footage.play(1, digest)
        else:
            upcoming = islice(_files_of(self.following), FILES_AHEAD)
            contents = self.reader.read(footage.files(), upcoming)
            pictures = footage.play(settings.fps or 1, digest, contents)
        shots = sharp_shots(pictures, settings, self.bit_depth)
        if isinstance(footage, Still):
            shots = set_in_motion(next(shots), settings, key)
        return as_seen(shots, settings, key)


def _files_of(footage: Sequence[Footage]) -> Iterator[str]:
    return (file for each in footage if not isinstance(each, VideoFile) for file in each.files())


def _missing_times(before_us: int, after_us: int, fps: float) -> list[int]:
    """When the pictures that a gap lacks would have been shown."""
    intervals = round((after_us - before_us) * fps / 1e6)
    require_few_frames(intervals, before_us, after_us)
    times_us: list[int] = (
        np.linspace(before_us, after_us, intervals + 1).round().astype(int).tolist()
    )
    return times_us[1:-1]
