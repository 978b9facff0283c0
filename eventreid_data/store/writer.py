"""Writing one shard: under a temporary name, then renamed, then receipted."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .._support.arrays import Array, Events, Image
from .._support.files import checksum, written_atomically
from ..errors import InputError
from ..events.windows import MAX_FRAMES
from ..tracklets import Tracklet
from . import schema
from .chunks import Appender
from .dsec import EventWriter
from .reader import Store
from .schema import Receipt, Skipped, StoredTracklet
from .timing import Timing


class TrackletWriter:
    """Writes one tracklet's arrays as they come, in constant memory."""

    def __init__(
        self, group: h5py.Group, frame_shape: tuple[int, int, int], voxels: bool, start_us: int
    ):
        self._group, self._start_us = group, start_us
        self._frames = Appender(
            group, schema.FRAMES, frame_shape, np.float32 if voxels else np.uint8
        )
        self._edges_us = [start_us]
        self._image_times_us: list[int] = []
        self._pictures: dict[str, Appender] = {}
        self._recording: str | None = None
        self._end_us: int | None = None
        self._events: EventWriter | None = None

    def add_frames(self, blocks: Iterable[tuple[Array, Iterable[int]]]) -> None:
        """Take blocks of frames, each with the times at which its frames end."""
        for frames, ends_us in blocks:
            if self._frames.rows + len(frames) > MAX_FRAMES:
                key = self._group.attrs["key"]
                raise InputError(f"{key}: makes more than the limit of {MAX_FRAMES:,} frames")
            self._frames.append(frames)
            self._edges_us.extend(ends_us)

    def add_image(self, t_us: int, rgb: Image | None = None, grey: Image | None = None) -> None:
        """Note when an image was shown, and keep it as uint8 `(H, W, 3)`, `(H, W)` or both."""
        self._image_times_us.append(t_us)
        for name, picture in ((schema.RGB, rgb), (schema.GREY, grey)):
            if picture is not None:
                if name not in self._pictures:
                    self._pictures[name] = Appender(self._group, name, picture.shape, np.uint8)
                self._pictures[name].append(picture[None])

    def seen_in(self, recording: str | None, end_us: int) -> None:
        """Name the recording whose clock the times are on, and say when the track ends there."""
        self._recording, self._end_us = recording, int(end_us)

    def add_events(self, events: Events) -> None:
        """Keep sorted events, none of them earlier than those before."""
        self._events = self._events or EventWriter(self._group, self._start_us)
        self._events.append(events)

    def close(
        self, tracklet: Tracklet, event_count: int, fingerprint: str, shard: int
    ) -> StoredTracklet:
        """Write what is still held, and return the tracklet's record."""
        for array in (self._frames, *self._pictures.values(), self._events):
            if array:
                array.close()
        for name, times_us in (
            (schema.EDGES, self._edges_us),
            (schema.IMAGE_TIMES, self._image_times_us),
        ):
            times = Appender(self._group, name, (), np.int64, max(1, len(times_us)))
            times.append(np.array(times_us, np.int64))  # deflated for the sake of its checksum
            times.close()
        return StoredTracklet(
            tracklet.key,
            tracklet.person,
            tracklet.camera,
            self._frames.rows,
            event_count,
            len(self._image_times_us),
            self._frames.dtype.name,
            fingerprint,
            shard,
            Timing.of_edges(list(map(int, self._edges_us)), self._recording, self._end_us),
        )


class ShardWriter:
    """Writes the tracklets of one shard. Several may be open at once."""

    def __init__(
        self, file: h5py.File, shard: int, frame_shape: tuple[int, int, int], voxels: bool
    ):
        self._file, self._shard = file, shard
        self._frame_shape, self._voxels = frame_shape, voxels
        self._open: dict[Tracklet, TrackletWriter] = {}
        self.stored: list[StoredTracklet] = []
        self.skipped: list[Skipped] = []
        self.notes: dict[str, dict[str, Any]] = {}

    def begin(self, tracklet: Tracklet, start_us: int) -> TrackletWriter:
        """Open a tracklet whose first frame starts at `start_us`."""
        group = self._new_group(tracklet)
        self._open[tracklet] = TrackletWriter(group, self._frame_shape, self._voxels, start_us)
        return self._open[tracklet]

    def end(self, tracklet: Tracklet, event_count: int, fingerprint: str) -> None:
        """Finish a tracklet. `fingerprint` is a hash of the input that it was made from."""
        self.stored.append(
            self._open.pop(tracklet).close(tracklet, event_count, fingerprint, self._shard)
        )

    def copy(self, store: Store, tracklet: Tracklet) -> None:
        """Write `tracklet` with the arrays that `store` holds under its key."""
        store.copy_arrays(tracklet.key, self._new_group(tracklet))
        record, timing = store.tracklet(tracklet.key), store.timing(tracklet.key)
        self.stored.append(
            replace(record, person=tracklet.person, shard=self._shard, timing=timing)
        )
        self.copy_note(store, timing.recording)

    def note(self, recording: str, facts: dict[str, Any]) -> None:
        """Record what was measured of a recording, as plain values. `Store.notes` gives it."""
        self.notes[recording] = facts

    def copy_note(self, store: Store, recording: str | None) -> None:
        """Carry over what `store` noted of a recording, if anything."""
        if recording in store.notes:
            self.note(recording, store.notes[recording])

    def skip(self, tracklet: Tracklet, reason: str) -> None:
        """Leave a tracklet out, however much of it was written."""
        self._open.pop(tracklet, None)
        self._file.pop(schema.group_name(tracklet.key), None)
        self.stored = [record for record in self.stored if record.key != tracklet.key]
        self.skipped.append(Skipped(tracklet.key, reason))

    def _new_group(self, tracklet: Tracklet) -> h5py.Group:
        group = self._file.create_group(schema.group_name(tracklet.key))
        for name in ("key", "person", "camera"):
            value = getattr(tracklet, name)
            group.attrs[name] = value.encode(errors="replace") if isinstance(value, str) else value
        return group


@contextmanager
def new_hdf5(path: Path) -> Iterator[h5py.File]:
    """Python does the writing, so that a full disk is an OSError and not a crash inside HDF5."""
    with path.open("wb+") as stream:
        file = h5py.File(stream, "w")
        try:
            yield file
        except BaseException:
            with suppress(Exception):
                file.close()
            raise
        file.close()


@contextmanager
def write_shard(
    store: Path, shard: int, frame_shape: tuple[int, int, int], voxels: bool
) -> Iterator[ShardWriter]:
    """Yield the writer of a shard. One that is already there stays until the block succeeds."""
    with written_atomically(schema.shard_path(store, shard)) as partial:
        with new_hdf5(partial) as file:
            writer = ShardWriter(file, shard, frame_shape, voxels)
            yield writer
        size = partial.stat().st_size
        receipt = Receipt(checksum(partial), size, writer.stored, writer.skipped, writer.notes)
        schema.receipt_path(store, shard).unlink(missing_ok=True)
    receipt.write(store, shard)
