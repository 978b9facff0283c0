"""Settings of a conversion. Those that shape the arrays are recorded in the store."""

import json
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from .._support.arrays import Upsample, require_size, require_upsample
from ..errors import InputError, require_choice, require_range
from ..events.windows import Windows
from ..simulation.engines import ENGINES
from ..simulation.sensor import Sensor
from ..simulation.virtual_motion import VirtualMotion
from ..tracklets import Id

if TYPE_CHECKING:
    from ..degrade import Degradation

MIN_FPS, MAX_FPS = 0.001, 1_000_000
MIXED_SIZE = (128, 64)
"""Height and width for a source whose pictures or boxes differ in size."""


@dataclass(frozen=True)
class StoreSettings:
    """What the settings of every kind of input have in common.

    Args:
        height: The height of the frames. By default it is that of the input, if it has one size.
        width: Their width. Give both or neither.
        windows: How events are cut into frames.
        keep_events: Store the events beside the frames.
        test_people: Make one split, which tests on these people.
    """

    height: int | None = None
    width: int | None = None
    windows: Windows = field(default_factory=Windows)
    keep_events: bool = False
    test_people: tuple[Id, ...] = ()

    def __post_init__(self) -> None:
        if (self.height is None) != (self.width is None):
            raise InputError("give both `height` and `width`, or neither")
        if self.height is not None and self.width is not None:
            require_size(self.height, self.width)
        object.__setattr__(self, "test_people", tuple(self.test_people))

    @property
    def size(self) -> tuple[int, int]:
        """Height and width, once they are known."""
        assert self.height
        assert self.width
        return self.height, self.width

    def record(self) -> dict[str, Any]:
        """The settings as plain values, which is how a store keeps them."""
        return asdict(self)


@dataclass(frozen=True)
class CropSettings(StoreSettings):
    """What a store that is cropped from recordings holds, beside what `StoreSettings` says.

    Args:
        pad: Added on each side of a box, as a fraction of its size.
        max_gap_ms: A longer stretch without boxes splits a track; a shorter one is interpolated.
        min_ms: Shorter tracklets are dropped.
        trim: Drop boxes outside the recording's time span.
        hot_pixels: Drop the events of pixels that fire far more often than their neighbours.
        denoise_ms: Drop events that no neighbouring pixel has fired within this time before.
    """

    pad: float = 0.0
    max_gap_ms: float = 1000.0
    min_ms: float = 0.0
    trim: bool = False
    hot_pixels: bool = False
    denoise_ms: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("pad", self.pad, 0, 10)
        require_range("max_gap_ms", self.max_gap_ms, 0)
        require_range("min_ms", self.min_ms, 0)
        if self.denoise_ms is not None:
            require_range("denoise_ms", self.denoise_ms, 0.001, 10**6)


@dataclass(frozen=True)
class ConvertSettings(StoreSettings):
    """What a store of simulated events holds.

    None means "as suits the dataset", and the store records what that came to.

    Args:
        height: Pictures are resized to this height before simulating. By default they keep their
            size if they share one, and are otherwise 128 high and 64 wide.
        width: And to this width. Give both or neither.
        windows: How events are cut into frames. By default there is one per image interval.
        keep_events: Store the events beside the frames.
        test_people: Make one split, which tests on these people.
        fps: The frame rate of still images. A video keeps its own times, and is cut into frames at
            this rate.
        sensor: The simulated sensor.
        upsample: The steps into which each image interval is split along optical flow, or "auto".
            By default it is "auto" wherever the frames depend on the events' timing, and else 1.
        engine: "native", or "v2e" for the upstream emulator.
        degradations: What to do to the pictures first, as degradations or by their names.
        events_from: "blurred" simulates from the degraded pictures, and "sharp" from the originals.
        keep_rgb: Store the colour pictures, degraded if they were.
        seeded_splits: Make ten half splits by person, in place of the dataset's own.
        seed: Fixes the noise, the degradations and the virtual motion.
        keep_grey: Store the grey pictures that the sensor saw.
        bit_depth: How many bits of 16-bit pictures are in use. By default it is as many as the
            brightest pixel of each camera needs.
        still_frames: How many times a single still picture is moved, 8 by default.
        still_shift: How far each time, as a fraction of its height, 0.015 by default.
    """

    fps: float | None = None
    sensor: Sensor = field(default_factory=Sensor)
    upsample: Upsample | None = None
    engine: str = "native"
    degradations: tuple["Degradation", ...] = ()
    events_from: str = "blurred"
    keep_rgb: bool = False
    seeded_splits: bool = False
    seed: int = 0
    keep_grey: bool = False
    bit_depth: int | None = None
    still_frames: int | None = None
    still_shift: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fps is not None:
            require_range("fps", self.fps, MIN_FPS, MAX_FPS)
        if self.upsample is not None:
            require_upsample(self.upsample)
        if self.bit_depth is not None:
            require_choice("bit_depth", self.bit_depth, range(8, 17))
        require_choice("engine", self.engine, ENGINES)
        require_choice("events_from", self.events_from, ("blurred", "sharp"))
        object.__setattr__(self, "sensor", Sensor.of(self.sensor))
        object.__setattr__(self, "degradations", _in_order(self.degradations))

    @property
    def motion(self) -> VirtualMotion:
        """How single still pictures move before the sensor."""
        given = {"frames": self.still_frames, "shift": self.still_shift}
        changes: dict[str, Any] = {name: each for name, each in given.items() if each is not None}
        return VirtualMotion(**changes)

    def record(self) -> dict[str, Any]:
        degradations = {each.name: asdict(each) for each in self.degradations}
        events_from = self.events_from if degradations else None
        record = asdict(self) | {"degradations": degradations, "events_from": events_from}
        try:
            json.dumps(degradations)
        except TypeError as error:
            raise InputError(f"a degradation's fields must be plain values ({error})") from error
        # Stores of format version 1 lack these, and must still compare as equal.
        newer = ("keep_grey", "bit_depth", "still_frames", "still_shift")
        return {name: value for name, value in record.items() if value or name not in newer}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "ConvertSettings":
        """The settings that made a store, from its `settings`."""
        from ..degrade import create_degradation

        degradations = record["degradations"].items()
        parts: dict[str, Any] = {
            "windows": Windows(**record["windows"]),
            "sensor": Sensor(**record["sensor"]),
            "events_from": record["events_from"] or cls.events_from,
            "degradations": [create_degradation(name, **values) for name, values in degradations],
        }
        return cls(**record | parts)


def _in_order(degradations: Any) -> tuple["Degradation", ...]:
    if not degradations:
        return ()
    from ..degrade import in_order  # OpenCV loads only when it is needed

    return in_order(degradations if isinstance(degradations, list | tuple) else [degradations])


@dataclass(frozen=True)
class WorkOptions:
    """How the work is done. None of it changes the arrays.

    Args:
        workers: The number of processes. By default there is one for each core.
        ray: The address of a Ray cluster to run on, or "local" to start one.
        overwrite: Replace a store that is there already, and do not resume it.
        skip_bad: Leave out tracklets that cannot be read, and list them in the store.
        progress: Show a progress bar.
    """

    workers: int | None = None
    ray: str | None = None
    overwrite: bool = False
    skip_bad: bool = False
    progress: bool = False

    def __post_init__(self) -> None:
        if self.workers is not None:
            require_range("workers", self.workers, 1)
