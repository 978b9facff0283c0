"""What a store's frames really are, so that a run is never used on other frames unawares."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ..events.windows import Windows

Origin = Literal["simulated", "real", "pictures"]

ORIGINS: dict[Origin, str] = {
    "simulated": "simulated events",
    "real": "real events",
    "pictures": "pictures of events",
}

# Frames of 33.3 ms and of a thirtieth of a second are alike to any network.
_LENGTH_TOLERANCE = 0.02


@dataclass(frozen=True)
class FrameKind:
    """What a frame means. Stores and runs both have one.

    Args:
        origin: "simulated" for events made from video, "real" for an event camera's, and
            "pictures" for counts read back from pictures of events. None if unknown.
        windows: How the events were cut into frames, and whether into counts or voxel grids.
        frame_us: How long a frame lasts, in microseconds. Where there is a frame per image, it is
            the median. None where frames have no set length, as with count windows.
        sensor: The settings of the simulated sensor. None unless the events were simulated.
    """

    origin: Origin | None = None
    windows: Windows = field(default_factory=Windows)
    frame_us: int | None = None
    sensor: dict[str, Any] | None = None

    @property
    def is_voxels(self) -> bool:
        """Whether frames are signed voxel grids, and not counts of OFF and ON events."""
        return self.windows.voxel_bins is not None

    def record(self) -> dict[str, Any]:
        """The fields as plain values, for JSON."""
        return asdict(self)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "FrameKind":
        """The kind whose `record()` this is."""
        windows = Windows(**record["windows"])
        return cls(record["origin"], windows, record["frame_us"], record["sensor"])

    def differences(self, other: "FrameKind") -> list[str]:
        """How these frames differ from `other`. What either side does not know is not compared.

        Example:
            `store.kind.differences(run.data.kind)` may give
            `["real events, not simulated events", "frames of 100 ms, not frames of 40 ms"]`.
        """
        found = []
        if self.origin and other.origin and self.origin != other.origin:
            found.append(f"{ORIGINS[self.origin]}, not {ORIGINS[other.origin]}")
        if self.windows.voxel_bins != other.windows.voxel_bins:
            found.append(f"{self._values()}, not {other._values()}")
        if not self._cut_like(other):
            found.append(f"{self._cut()}, not {other._cut()}")
        if self.sensor and other.sensor:
            changes = [
                f"{name} {value:g}, not {other.sensor[name]:g}"
                for name, value in self.sensor.items()
                if other.sensor.get(name, value) != value
            ]
            if changes:
                found.append(f"another sensor ({'; '.join(changes)})")
        return found

    def __str__(self) -> str:
        origin = f" from {ORIGINS[self.origin]}" if self.origin else ""
        return f"{self._values()} in {self._cut()}{origin}"

    def _cut_like(self, other: "FrameKind") -> bool:
        if (self.windows.count, self.windows.bins) != (other.windows.count, other.windows.bins):
            return False
        if not (self.frame_us and other.frame_us):
            return True
        return abs(self.frame_us / other.frame_us - 1) <= _LENGTH_TOLERANCE

    def _values(self) -> str:
        return f"voxel grids of {self.windows.voxel_bins} bins" if self.is_voxels else "counts"

    def _cut(self) -> str:
        if self.windows.count:
            return f"frames of {self.windows.count:,} events"
        if self.windows.bins:
            return f"frames cut {self.windows.bins:,} to a tracklet"
        if self.frame_us:
            return f"frames of {round(self.frame_us / 1000, 3 if self.frame_us < 1000 else 1):g} ms"
        return "frames of unknown length"
