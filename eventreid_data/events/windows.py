"""How a stream of events is cut into frames."""

from dataclasses import dataclass

from ..errors import InputError, require_range

MAX_FRAMES = 1_000_000
"""The most frames of one tracklet or one call: over nine hours at 33.3 ms."""

RECORDING_WINDOW_US = 33_300


@dataclass(frozen=True)
class Windows:
    """Give one of `window_us`, `count` and `bins`, or none for a frame per image interval."""

    window_us: int | None = None
    """Frames of a fixed duration."""
    count: int | None = None
    """Frames of a fixed number of events."""
    bins: int | None = None
    """A fixed number of frames of equal duration."""
    voxel_bins: int | None = None
    """Makes each frame a signed voxel grid of this many time bins, in place of two counts."""

    def __post_init__(self) -> None:
        limits = {"window_us": 2**53, "count": 2**53, "bins": MAX_FRAMES, "voxel_bins": 256}
        for name, limit in limits.items():
            if (value := getattr(self, name)) is not None:
                require_range(name, value, 1, limit)
                if abs(value - round(value)) > 1e-6:
                    raise InputError(f"{name} must be a whole number, not {value}")
                object.__setattr__(self, name, round(value))
        if sum(map(bool, (self.window_us, self.count, self.bins))) > 1:
            raise InputError("give only one of a window length, a count and a number of bins")

    @property
    def per_image(self) -> bool:
        return not (self.window_us or self.count or self.bins)

    @property
    def channels(self) -> int:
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
    if count > MAX_FRAMES:
        raise InputError(
            f"{owner}: times from {start_us:,} to {end_us:,} µs would make {count:,.0f} frames, "
            f"over the limit of {MAX_FRAMES:,}; look for a stray timestamp, or use longer windows"
        )
