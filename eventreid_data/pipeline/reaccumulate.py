"""A store's kept events to a store of other windows."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from .._support.files import require_outside
from ..errors import InputError
from ..events.array import NO_EVENTS
from ..events.windows import RECORDING_WINDOW_US, Windows
from ..store.reader import Store, open_store
from ..store.schema import StoredTracklet
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .runner import Advance, build_store
from .settings import StoreSettings, WorkOptions
from .sink import EventSink


def reaccumulate(
    store: str | Path | Store,
    output: str | Path,
    windows: Windows,
    keep_events: bool = False,
    options: WorkOptions | None = None,
) -> Store:
    """The store that converting again with these windows would give. Kept RGB comes along."""
    store = open_store(store)
    store.require_events()
    require_outside(Path(output), store.path)
    require_outside(store.path, Path(output))
    if windows.per_image and "upsample" not in store.settings:
        windows = replace(windows, window_us=RECORDING_WINDOW_US)
    settings = StoreSettings(store.height, store.width, windows, keep_events)
    tasks = [_TrackletTask(store, tracklet, settings) for tracklet in store.tracklets]
    for task in tasks[:8]:
        task.require_timing()
    record = store.settings | {"windows": asdict(windows), "keep_events": keep_events}
    manifest = replace(store.manifest, channels=windows.channels, settings=record, shards=[])
    return build_store(Path(output), manifest, tasks, options or WorkOptions())


@dataclass(frozen=True)
class _TrackletTask:
    store: Store
    stored: StoredTracklet
    settings: StoreSettings

    @property
    def tracklets(self) -> list[Tracklet]:
        return [Tracklet(self.stored.key, self.stored.person, self.stored.camera)]

    @property
    def work(self) -> int:
        return max(1, self.stored.image_count or self.stored.frame_count)

    def fingerprints(self) -> dict[str, str]:
        return {self.stored.key: self.stored.fingerprint}

    def require_timing(self) -> None:
        """Without interpolation, when an event fell between two images means nothing."""
        if self.store.settings.get("upsample") != 1:
            return
        windows, times_us = self.settings.windows, self.store.image_times_us(self.stored.key)
        edges_us = np.arange(0, times_us[-1], windows.window_us or times_us[-1] + 1)
        timed = windows.count or windows.bins or windows.voxel_bins
        if timed or not np.isin(edges_us, times_us).all():
            raise InputError(
                f"{self.store.path}: was simulated without interpolation, so its events bunch at "
                f"the start of each image interval and cannot fill frames of {windows}; convert "
                "again with --upsample auto --keep-events"
            )

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        self.require_timing()
        store, key = self.store, self.stored.key
        edges_us, times_us = store.edges_us(key), store.image_times_us(key)
        sink = EventSink(shard, self.tracklets[0], self.settings, int(edges_us[0]))
        for index, t_us in enumerate(times_us.tolist()):
            sink.writer.add_image(t_us, store.rgb(key, [index])[0] if store.has_rgb else None)
        end_us = int(max(edges_us[-1], times_us.max(initial=edges_us[-1])))
        marks_us = times_us[1:].tolist() if self.settings.windows.per_image else [end_us]
        marks_us.reverse()
        for events in store.event_parts(key):
            last_us = int(events[-1]["t"])
            sink.hold(events)
            while marks_us and marks_us[-1] <= last_us:
                sink.push(NO_EVENTS, marks_us.pop())
            if not self.settings.windows.per_image:
                sink.push(NO_EVENTS, last_us)
        for mark_us in reversed(marks_us or [int(edges_us[0])]):
            sink.push(NO_EVENTS, mark_us)
        sink.close(self.stored.fingerprint)
        advance(self.work)
