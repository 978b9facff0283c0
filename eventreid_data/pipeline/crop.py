"""Recordings and boxes to stores: read, denoise, crop, accumulate."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .._support.arrays import Events
from .._support.files import checksum, require_outside
from ..boxes.alignment import TimedBoxes, time_boxes
from ..boxes.cropping import Cropper
from ..boxes.frames import first_time_us
from ..boxes.manifest import LabelledRecording
from ..errors import InputError
from ..events.array import NO_EVENTS
from ..events.windows import RECORDING_WINDOW_US
from ..formats.readers import EventStream
from ..sources.splits import own_splits
from ..store.reader import Store
from ..store.schema import StorePlan
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .runner import Advance, build_store
from .settings import MIXED_SIZE, CropSettings, WorkOptions
from .sink import EventSink


def crop(
    recordings: LabelledRecording | Mapping[str, LabelledRecording],
    output: str | Path,
    settings: CropSettings | None = None,
    options: WorkOptions | None = None,
) -> Store:
    """Crop one recording, whose tracks are then its people, or several by name.

    Among several, a track without a person gets a name of its own and is in no split.
    """
    settings = settings or CropSettings()
    if settings.windows.per_image:
        windows = replace(settings.windows, window_us=RECORDING_WINDOW_US)
        settings = replace(settings, windows=windows)
    alone = isinstance(recordings, LabelledRecording)
    if isinstance(recordings, LabelledRecording):
        recordings = {Path(recordings.recording).stem: recordings}
    plans = {
        name: time_boxes(each, settings.pad, settings.max_gap_ms, settings.min_ms, settings.trim)
        for name, each in recordings.items()
    }
    if not any(plan.tracks for plan in plans.values()):
        raise InputError(f"no track lasts {settings.min_ms:g} ms; lower --min-ms")
    if not settings.height:
        boxes = np.concatenate([track.boxes for plan in plans.values() for track in plan.tracks])
        sizes = np.unique(boxes[:, [3, 2]] - boxes[:, [1, 0]], axis=0).tolist()
        height, width = sizes[0] if len(sizes) == 1 else MIXED_SIZE
        settings = replace(settings, height=height, width=width)

    tasks, known = [], []
    for name, plan in plans.items():
        require_outside(Path(output), plan.file.path)
        tracklets = list(_tracklets(name, plan, alone))
        known += [tracklet for tracklet, labelled in tracklets if labelled]
        if tracklets:
            tasks.append(_RecordingTask([tracklet for tracklet, _ in tracklets], plan, settings))
    record = settings.record() | {"recordings": {name: plans[name].record() for name in plans}}
    splits = own_splits(known, settings.test_people) if known or settings.test_people else []
    manifest = StorePlan(
        "recordings", *settings.size, settings.windows.channels, record, [], splits
    )
    return build_store(Path(output), manifest, tasks, options or WorkOptions())


def _tracklets(name: str, plan: TimedBoxes, alone: bool) -> Iterator[tuple[Tracklet, bool]]:
    """Each track's tracklet, and whether we know who it is."""
    people = plan.labelled.people
    pieces: Counter[int] = Counter()
    for track in plan.tracks:
        pieces[track.id] += 1
        key = f"{name}/{track.id}" + (f"-{pieces[track.id]}" if pieces[track.id] > 1 else "")
        person = people.get(track.id, people.get(None, track.id if alone else None))
        named = f"{name}#{track.id}" if person is None else person
        yield Tracklet(key, named, plan.labelled.camera), person is not None


@dataclass(frozen=True)
class _RecordingTask:
    tracklets: list[Tracklet]
    plan: TimedBoxes
    settings: CropSettings

    @property
    def work(self) -> int:
        return sum(len(track.boxes) for track in self.plan.tracks)

    def fingerprints(self) -> dict[str, str]:
        recording = checksum(Path(self.plan.labelled.recording)).encode()
        return {
            tracklet.key: hashlib.sha256(
                recording + track.edges_us.tobytes() + track.boxes.tobytes()
            ).hexdigest()
            for tracklet, track in zip(self.tracklets, self.plan.tracks, strict=True)
        }

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        stream, tracks = self.plan.labelled.open(), self.plan.tracks
        cropper = Cropper(tracks, (stream.height, stream.width), self.settings.size)
        fingerprints = self.fingerprints()
        sinks: dict[int, EventSink] = {}
        waiting = sorted(range(len(tracks)), key=lambda place: -tracks[place].end_us)

        def sink(place: int) -> EventSink:
            if place not in sinks:
                start_us = tracks[place].start_us
                sinks[place] = EventSink(shard, self.tracklets[place], self.settings, start_us)
            return sinks[place]

        def close_until(t_us: float) -> None:
            while waiting and tracks[waiting[-1]].end_us <= t_us:
                place = waiting.pop()
                sink(place).push(NO_EVENTS, tracks[place].end_us)
                sinks.pop(place).close(fingerprints[self.tracklets[place].key])
                advance(len(tracks[place].boxes))

        for events in self._cleaned(stream):
            now_us = int(events[-1]["t"])
            for place, cropped in cropper.crop(events):
                sink(place).push(cropped, min(now_us, tracks[place].end_us))
            close_until(now_us)
        close_until(np.inf)

    def _cleaned(self, stream: EventStream) -> Iterator[Events]:
        def checked() -> Iterator[Events]:
            last_us = first_us = first_time_us(stream)
            for events in stream.in_time_order():
                last_us = int(events[-1]["t"])
                yield events
            self.plan.require_end(first_us, last_us)

        settings, size = self.settings, (stream.height, stream.width)
        if not (settings.hot_pixels or settings.denoise_ms):
            return checked()
        from ..events.denoise import denoised, find_hot_pixels  # SciPy is slow to load

        hot = find_hot_pixels(stream, *size) if settings.hot_pixels else np.zeros(size, bool)
        return denoised(checked(), hot, round((settings.denoise_ms or 0) * 1000))
