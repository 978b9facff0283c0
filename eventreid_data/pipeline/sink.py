"""One tracklet's events on their way into a shard."""

from .._support.arrays import Events
from ..events.accumulation import Framer
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .settings import StoreSettings


class EventSink:
    """Cuts a tracklet's events into frames, and writes both as the settings ask.

    Args:
        shard: Where the tracklet goes.
        tracklet: Whose events these are.
        settings: The size, the windows, and whether the events are kept.
        start_us: When its first frame begins.
    """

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
        """Take sorted events, and leave the cutting to a later `push`."""
        self.keep(events)
        self._framer.hold(events)

    def keep(self, events: Events) -> None:
        """Count and store events whose frames the caller writes."""
        self._count += len(events)
        if self._keep:
            self.writer.add_events(events)

    def close(self, fingerprint: str, event_count: int | None = None) -> None:
        """End the tracklet. `event_count` is for a caller that never listed its events."""
        self.writer.add_frames(self._framer.finish())
        self._shard.end(self._tracklet, event_count or self._count, fingerprint)
