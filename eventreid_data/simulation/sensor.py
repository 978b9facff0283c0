"""Settings of the simulated event camera."""

from dataclasses import dataclass, field, fields
from typing import Any

from ..errors import require_choice, require_range

MIN_THRESHOLD = 0.01

PRESETS: dict[str, dict[str, float]] = {
    "default": {},
    "clean": {
        "sigma_thres": 0.02,
        "cutoff_hz": 0,
        "leak_rate_hz": 0,
        "shot_noise_rate_hz": 0,
        "refractory_period_s": 0,
    },
    "noisy": {
        "sigma_thres": 0.05,
        "cutoff_hz": 30,
        "leak_rate_hz": 0.1,
        "shot_noise_rate_hz": 5,
        "refractory_period_s": 0,
    },
}
PRESETS["ideal"] = PRESETS["clean"] | {"sigma_thres": 0}


def _setting(default: float, low: float, high: float, meaning: str) -> Any:
    return field(default=default, metadata={"range": (low, high), "help": meaning})


@dataclass(frozen=True)
class Sensor:
    """The v2e pixel model's parameters. The defaults are those of v2e's command line.

    Args:
        pos_thres: The rise in log intensity that makes an ON event.
        neg_thres: The fall in log intensity that makes an OFF event.
        sigma_thres: The standard deviation of the thresholds between pixels.
        cutoff_hz: The bandwidth of a white pixel. Darker pixels are slower. 0 turns it off.
        leak_rate_hz: Spontaneous ON events a second, for each pixel.
        shot_noise_rate_hz: Random events a second, for each dark pixel.
        refractory_period_s: How long a pixel is dead after an event.
        leak_jitter_fraction: The relative deviation of the leak from step to step.
        noise_rate_cov_decades: The deviation of the leak between pixels, in powers of ten.

    Example:
        `Sensor(pos_thres=0.3)`, or `Sensor.preset("noisy", cutoff_hz=50)`.
    """

    pos_thres: float = _setting(0.2, MIN_THRESHOLD, 100, "The rise in log intensity per ON event.")
    neg_thres: float = _setting(0.2, MIN_THRESHOLD, 100, "The fall in log intensity per OFF event.")
    sigma_thres: float = _setting(0.03, 0, 10, "How much the thresholds vary between pixels.")
    cutoff_hz: float = _setting(300, 0, 10**9, "The bandwidth of a white pixel; 0 turns it off.")
    leak_rate_hz: float = _setting(0.01, 0, 1000, "Each pixel's spontaneous ON events a second.")
    shot_noise_rate_hz: float = _setting(0.001, 0, 10**6, "A dark pixel's random events a second.")
    refractory_period_s: float = _setting(0.0005, 0, 10, "How long a pixel rests after an event.")
    leak_jitter_fraction: float = _setting(0.1, 0, 10, "How much the leak varies between steps.")
    noise_rate_cov_decades: float = _setting(0.1, 0, 1, "How much the leak varies between pixels.")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = float(getattr(self, setting.name))
            require_range(setting.name, value, *setting.metadata["range"])
            object.__setattr__(self, setting.name, value)

    @classmethod
    def preset(cls, name: str, **changes: float) -> "Sensor":
        """A preset, with any of its settings changed.

        Args:
            name: "default", "clean", "noisy" or "ideal".
            **changes: Fields of `Sensor`.
        """
        require_choice("sensor", name, PRESETS)
        return cls(**PRESETS[name] | changes)

    @classmethod
    def of(cls, sensor: "Sensor | str | None") -> "Sensor":
        """The sensor itself, the preset that it names, or the default one for None."""
        return sensor if isinstance(sensor, Sensor) else cls.preset(sensor or "default")
