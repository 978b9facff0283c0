"""One tracklet's events on their way into a shard."""

from .._support.arrays import Events
from ..events.accumulation import Framer
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .settings import StoreSettings


class EventSink:
    def __init__(
        self, shard: ShardWriter, tracklet: Tracklet, settings: StoreSettings, start_us: int
    ):
        self._shard, self._tracklet, self._keep = shard, tracklet, settings.keep_events
        self.writer = shard.begin(tracklet, start_us)
        self._framer = Framer(*settings.size, settings.windows, start_us)
        self._count = 0

    def push(self, events: Events, until_us: int) -> None:
        """Take sorted events; no later call brings one from before `until_us`."""
        self.keep(events)
        self.writer.add_frames(self._framer.push(events, until_us))

    def hold(self, events: Events) -> None:
        self.keep(events)
        self._framer.hold(events)

    def keep(self, events: Events) -> None:
        """Count and store events whose frames the caller writes."""
        self._count += len(events)
        if self._keep:
            self.writer.add_events(events)

    def close(self, fingerprint: str, event_count: int | None = None) -> None:
        self.writer.add_frames(self._framer.finish())
        self._shard.end(self._tracklet, event_count or self._count, fingerprint)
