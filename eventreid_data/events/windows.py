"""How a stream of events is cut into frames."""

from dataclasses import dataclass

from ..errors import InputError, require_range

MAX_FRAMES = 1_000_000
"""The most frames of one tracklet or one call: over nine hours at 33.3 ms."""

RECORDING_WINDOW_US = 33_300


@dataclass(frozen=True)
class Windows:
    """How events are cut into frames.

    Give one of `window_us`, `count` and `bins`, or none for a frame per image interval.

    Args:
        window_us: Frames of this duration, in microseconds.
        count: Frames of this many events.
        bins: This many frames of equal duration.
        voxel_bins: Make each frame a signed voxel grid of this many time bins, in place of counts.

    Example:
        `Windows(window_us=20_000, voxel_bins=5)`
    """

    window_us: int | None = None
    count: int | None = None
    bins: int | None = None
    voxel_bins: int | None = None

    def __post_init__(self) -> None:
        limits = {"window_us": 2**53, "count": 2**53, "bins": MAX_FRAMES, "voxel_bins": 256}
        for name, limit in limits.items():
            if (value := getattr(self, name)) is not None:
                require_range(name, value, 1, limit)
                if abs(value - round(value)) > 1e-6:
                    raise InputError(f"`{name}` must be a whole number, not {value}")
                object.__setattr__(self, name, round(value))
        if sum(map(bool, (self.window_us, self.count, self.bins))) > 1:
            raise InputError("give only one of a window length, a count and a number of bins")

    @classmethod
    def of(cls, window_ms: float | None = None, **others: int | None) -> "Windows":
        """Like `Windows(...)`, but the duration may be given in milliseconds."""
        if window_ms is None:
            return cls(**others)
        if others.pop("window_us", None) is not None:
            raise InputError("give the frames' duration once, in milliseconds or in microseconds")
        require_range("window_ms", window_ms, 0.001, 10**12)
        return cls(round(window_ms * 1000), **others)

    @property
    def per_image(self) -> bool:
        """Whether there is a frame for each interval between two images."""
        return not (self.window_us or self.count or self.bins)

    @property
    def channels(self) -> int:
        """OFF and ON, or the bins of a voxel grid."""
        return self.voxel_bins or 2

    def on_image_grid(self, fps: float | None) -> bool:
        """Whether the frames are blind to when, between two images, each event fell."""
        if self.voxel_bins or self.count or self.bins:
            return False
        if self.window_us is None:
            return True
        return fps is not None and self.window_us * fps % 1e6 == 0

    def __str__(self) -> str:
        cut = "one per image interval"
        if self.window_us:
            cut = f"{self.window_us / 1000:g} ms each"
        elif self.count or self.bins:
            cut = f"{self.count:,} events each" if self.count else f"{self.bins:,} per tracklet"
        return cut + (f", voxel grids of {self.voxel_bins} bins" if self.voxel_bins else "")


def require_few_frames(
    count: float, start_us: int, end_us: int, owner: object = "the stream"
) -> None:
    """Refuse times that would make more frames than the limit. The message begins with `owner`."""
    if count > MAX_FRAMES:
        raise InputError(
            f"{owner}: times from {start_us:,} to {end_us:,} µs would make {count:,.0f} frames, "
            f"over the limit of {MAX_FRAMES:,}; look for a stray timestamp, or use longer windows"
        )
