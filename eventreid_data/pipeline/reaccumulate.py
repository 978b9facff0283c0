"""A store's kept events to a store of other windows."""

from collections import deque
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from .._support.files import require_outside
from ..errors import InputError
from ..events.array import NO_EVENTS
from ..events.windows import RECORDING_WINDOW_US, Windows
from ..store.reader import Store, open_store
from ..store.schema import StoredTracklet
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .keywords import with_keywords
from .runner import Advance, build_store
from .settings import StoreSettings, WorkOptions
from .sink import EventSink

_CHECKED_FIRST = 8  # tracklets whose timing is checked before anything is written


def reaccumulate(
    store: str | Path | Store,
    output: str | Path,
    windows: Windows | None = None,
    keep_events: bool = False,
    options: WorkOptions | None = None,
    **keywords: Any,
) -> Store:
    """Cut a store's kept events into other frames, without simulating or cropping again.

    The result equals converting again with these windows. Kept pictures come along.

    Args:
        store: A store that kept its events.
        output: The folder of the new store.
        windows: How to cut the events into frames.
        keep_events: Keep the events in the new store too.
        options: How the work is done.
        **keywords: `window_ms`, or any field of `Windows` or `WorkOptions`.

    Example:
        >>> slow = reaccumulate("eventreid-demo/store", "slow", window_ms=80)
    """
    store = open_store(store)
    store.require_events()
    require_outside(Path(output), store.path)
    require_outside(store.path, Path(output))
    if fixed := keywords.keys() & {"height", "width", "test_people"}:
        raise InputError(f"`{fixed.pop()}` is that of {store.path}, and cannot be changed here")
    given = StoreSettings(store.height, store.width, windows or Windows(), keep_events)
    settings, options = with_keywords(given, options, keywords)
    windows = settings.windows
    has_images = any(each.image_count for each in store.tracklets)
    if windows.per_image and not has_images:
        as_before = store.kind.frame_us if store.is_simulated else None
        windows = replace(windows, window_us=as_before or RECORDING_WINDOW_US)
        settings = replace(settings, windows=windows)
    tasks = [_TrackletTask(store, tracklet, settings) for tracklet in store.tracklets]
    for task in tasks[:_CHECKED_FIRST]:
        task.require_timing()
    record = store.settings | {"windows": asdict(windows), "keep_events": keep_events}
    unlabelled = [each.key for each in store.tracklets if not store.is_labelled(each)]
    plan = replace(
        store.manifest, channels=windows.channels, settings=record, shards=[], unlabelled=unlabelled
    )
    return build_store(Path(output), plan, tasks, options)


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
        if not self.stored.image_count or self.store.settings.get("upsample") != 1:
            return
        windows, grid_us = self.settings.windows, self._image_grid_us()
        edges_us = range(0, grid_us[-1], windows.window_us) if windows.window_us else range(0)
        needs_timing = windows.count or windows.bins or windows.voxel_bins
        if needs_timing or not set(grid_us).issuperset(edges_us):
            raise InputError(
                f"{self.store.path}: was simulated without interpolation, so its events bunch at "
                f"the start of each image interval and cannot fill frames of {windows}; convert "
                'again with `upsample="auto"` and `keep_events=True`'
            )

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        self.require_timing()
        timing = self.store.timing(self.stored.key)
        sink = EventSink(shard, self.tracklets[0], self.settings, timing.start_us)
        times_us = self.store.image_times_us(self.stored.key).tolist()
        self._copy_pictures(sink, times_us)
        end_us = max([timing.end_us, *times_us])
        image_ends_us = self._image_grid_us()[1:] if self.settings.windows.per_image else []
        self._push_events(sink, marks_us=[*image_ends_us, end_us])
        sink.writer.seen_in(timing.recording, end_us)
        sink.close(self.stored.fingerprint)
        shard.copy_note(self.store, timing.recording)
        advance(self.work)

    def _image_grid_us(self) -> list[int]:
        """The images' times. Frames that are one per image also mark those of missing images."""
        per_image = self.store.kind.windows.per_image
        read = self.store.edges_us if per_image else self.store.image_times_us
        return list(read(self.stored.key).tolist())

    def _copy_pictures(self, sink: EventSink, times_us: list[int]) -> None:
        store, key = self.store, self.stored.key
        for index, t_us in enumerate(times_us):
            rgb = store.rgb(key, [index])[0] if store.has_rgb else None
            grey = store.grey(key, [index])[0] if store.has_grey else None
            sink.writer.add_image(t_us, rgb, grey)

    def _push_events(self, sink: EventSink, marks_us: list[int]) -> None:
        """Feed the events in parts, and end a frame at each mark once its events are all in."""
        waiting = deque(marks_us)
        for events in self.store.event_parts(self.stored.key):
            last_us = int(events[-1]["t"])
            sink.hold(events)
            while waiting and waiting[0] <= last_us:
                sink.push(NO_EVENTS, waiting.popleft())
            if not self.settings.windows.per_image:
                sink.push(NO_EVENTS, last_us)
        for mark_us in waiting:
            sink.push(NO_EVENTS, mark_us)
