"""Video datasets to stores: decode, degrade, interpolate, simulate, accumulate."""

import hashlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from .._support.arrays import Image
from .._support.files import require_outside
from .._support.seeds import derive_seed, random_stream
from ..degrade import DEGRADATIONS
from ..errors import InputError, require_choice
from ..media.footage import Footage, ImageFiles, Picture
from ..media.images import resize, to_grey
from ..simulation.engines import ENGINES
from ..simulation.interpolation import Interpolator, require_upsample
from ..simulation.upstream import emulator_class
from ..sources import SOURCES
from ..sources.source import Source
from ..sources.splits import own_splits
from ..store.reader import Store
from ..store.schema import StorePlan
from ..store.writer import ShardWriter
from ..tracklets import Tracklet
from .runner import Advance, build_store
from .settings import MIXED_SIZE, ConvertSettings, WorkOptions
from .sink import EventSink


def convert(
    source: str,
    root: str | Path,
    output: str | Path,
    settings: ConvertSettings | None = None,
    options: WorkOptions | None = None,
    label: str | None = None,
) -> Store:
    """Convert a dataset, or finish converting it. `label` names it in place of `source`."""
    require_choice("source", source, SOURCES)
    dataset = SOURCES[source](Path(root))
    require_outside(Path(output), dataset.folder)
    settings = _resolved(settings or ConvertSettings(), dataset)
    if dataset.official_splits and not (settings.test_people or settings.seeded_splits):
        splits = dataset.official_splits()
    else:
        splits = own_splits(dataset.footage, settings.test_people, dataset.query_camera)
    if settings.engine == "v2e":
        emulator_class()
    shape = (*settings.size, settings.windows.channels)
    manifest = StorePlan(label or source, *shape, settings.record(), splits=splits)
    tasks = [
        _FootageTask(tracklet, footage, _length(footage), settings)
        for tracklet, footage in dataset.footage.items()
    ]
    return build_store(Path(output), manifest, tasks, options or WorkOptions())


def _resolved(settings: ConvertSettings, dataset: Source) -> ConvertSettings:
    fps = float(settings.fps or dataset.fps)
    regular = all(
        isinstance(footage, ImageFiles) and not footage.ticks
        for footage in dataset.footage.values()
    )
    on_grid = settings.windows.on_image_grid(fps if regular else None)
    upsample = settings.upsample or (1 if on_grid else "auto")
    require_upsample(upsample)
    height, width = (settings.height, settings.width) if settings.height else _size(dataset)
    return replace(settings, fps=fps, upsample=upsample, height=height, width=width)


def _size(dataset: Source) -> tuple[int, int]:
    sizes = set()
    for footage in dataset.footage.values():
        every_image = isinstance(footage, ImageFiles) and not dataset.one_size
        try:
            for _, picture in islice(footage.play(1), None if every_image else 1):
                sizes.add(picture.size())
                if len(sizes) > 1:
                    return MIXED_SIZE
        except InputError:
            continue  # reported, or skipped, when its turn comes
    return sizes.pop() if sizes else MIXED_SIZE


def _length(footage: Footage) -> int:
    try:
        return max(1, footage.length())
    except InputError:
        return 1


@dataclass(frozen=True)
class _FootageTask:
    tracklet: Tracklet
    footage: Footage
    work: int
    settings: ConvertSettings

    @property
    def tracklets(self) -> list[Tracklet]:
        return [self.tracklet]

    def fingerprints(self) -> dict[str, str]:
        return {self.tracklet.key: self.footage.fingerprint()}

    def write(self, shard: ShardWriter, advance: Advance) -> None:
        settings, key, digest = self.settings, self.tracklet.key, hashlib.sha256()
        seed = derive_seed(settings.seed, key, "sensor")
        engine = ENGINES[settings.engine](*settings.size, settings.sensor, seed)
        interpolator = Interpolator(settings.upsample or 1)
        windows = settings.windows
        needs_events = settings.keep_events or not windows.per_image or windows.voxel_bins
        sink = EventSink(shard, self.tracklet, settings, 0)

        pictures = self.footage.play(settings.fps or 1, digest)
        for t_us, grey, rgb in _prepared(pictures, settings.size, settings, key):
            sink.writer.add_image(
                t_us, rgb if settings.keep_rgb else None, grey if settings.keep_grey else None
            )
            steps = interpolator.steps(t_us, grey)
            if needs_events:
                sink.push(engine.events(steps), t_us)
            else:
                frame = engine.counts(steps)
                sink.writer.add_frames([(frame[None], [t_us])] if t_us else [])
        sink.close(digest.hexdigest(), engine.event_count)
        advance(self.work)


def _prepared(
    pictures: Iterator[tuple[int, Picture]],
    size: tuple[int, int],
    settings: ConvertSettings,
    key: str,
) -> Iterator[tuple[int, Image, Image | None]]:
    """Each picture's time, the grey image that the sensor sees, and the colour one to keep."""
    if not settings.degradations:
        for t_us, picture in pictures:
            rgb = resize(picture.rgb(), *size) if settings.keep_rgb else None
            yield t_us, resize(picture.grey(), *size), rgb
        return

    # A degradation may read ahead, so pictures wait here until their degraded copies come out.
    waiting: deque[tuple[int, Picture]] = deque()

    def sharp() -> Iterator[Image]:
        for timed in pictures:
            waiting.append(timed)
            yield resize(timed[1].rgb(), *size)

    degraded = sharp()
    for degradation in sorted(
        settings.degradations, key=lambda d: list(DEGRADATIONS).index(d.name)
    ):
        degraded = degradation.apply(degraded, random_stream(settings.seed, key, degradation.name))
    for rgb in degraded:
        t_us, picture = waiting.popleft()
        from_sharp = settings.events_from == "sharp"
        yield t_us, resize(picture.grey(), *size) if from_sharp else to_grey(rgb), rgb
