"""Settings of a conversion. Those that shape the arrays are recorded in the store."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from .._support.arrays import Upsample, require_size
from ..errors import InputError, require_choice, require_range
from ..events.windows import Windows
from ..simulation.sensor import Sensor
from ..tracklets import Id

if TYPE_CHECKING:
    from ..degrade import Degradation

MIN_FPS, MAX_FPS = 0.001, 1_000_000
MIXED_SIZE = (128, 64)
"""Height and width for a source whose pictures or boxes differ in size."""


@dataclass(frozen=True)
class StoreSettings:
    """What every kind of input has in common."""

    height: int | None = None
    width: int | None = None
    windows: Windows = field(default_factory=Windows)
    keep_events: bool = False
    test_people: tuple[Id, ...] = ()

    def __post_init__(self) -> None:
        if (self.height is None) != (self.width is None):
            raise InputError("give both height and width, or neither")
        if self.height is not None and self.width is not None:
            require_size(self.height, self.width)

    @property
    def size(self) -> tuple[int, int]:
        """Once it has been resolved."""
        assert self.height
        assert self.width
        return self.height, self.width

    def record(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class CropSettings(StoreSettings):
    pad: float = 0.0
    """Added on each side of a box, as a fraction of its size."""
    max_gap_ms: float = 1000.0
    """A longer stretch without boxes splits a track; a shorter one is interpolated."""
    min_ms: float = 0.0
    """Shorter tracklets are dropped."""
    trim: bool = False
    """Drop boxes outside the recording's time span, and do not suspect their clock."""
    hot_pixels: bool = False
    denoise_ms: float | None = None
    """Drop events that no neighbouring pixel has fired within this time before."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("pad", self.pad, 0, 10)
        require_range("max_gap_ms", self.max_gap_ms, 0)
        require_range("min_ms", self.min_ms, 0)
        if self.denoise_ms is not None:
            require_range("denoise_ms", self.denoise_ms, 0.001, 10**6)


@dataclass(frozen=True)
class ConvertSettings(StoreSettings):
    """`None` means "as suits the source"; the store records what that came to."""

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

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fps is not None:
            require_range("fps", self.fps, MIN_FPS, MAX_FPS)
        require_choice("engine", self.engine, ("native", "v2e"))
        require_choice("events_from", self.events_from, ("blurred", "sharp"))
        if len({each.name for each in self.degradations}) < len(self.degradations):
            raise InputError("each kind of degradation can be applied once")

    def record(self) -> dict[str, Any]:
        degradations = {each.name: asdict(each) for each in self.degradations}
        events_from = self.events_from if degradations else None
        return asdict(self) | {"degradations": degradations, "events_from": events_from}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "ConvertSettings":
        """The settings that made a store, from its `settings`."""
        from ..degrade import DEGRADATIONS

        parts: dict[str, Any] = {
            "windows": Windows(**record["windows"]),
            "sensor": Sensor(**record["sensor"]),
            "test_people": tuple(record["test_people"]),
            "events_from": record["events_from"] or cls.events_from,
            "degradations": tuple(
                DEGRADATIONS[name](**values) for name, values in record["degradations"].items()
            ),
        }
        return cls(**record | parts)


@dataclass(frozen=True)
class WorkOptions:
    """How the work is done. None of it changes the arrays."""

    workers: int | None = None
    """All cores by default."""
    ray: str | None = None
    overwrite: bool = False
    skip_bad: bool = False
    progress: bool = False

    def __post_init__(self) -> None:
        if self.workers is not None:
            require_range("workers", self.workers, 1)
