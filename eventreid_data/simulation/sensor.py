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
    """The v2e pixel model's parameters. The defaults are those of v2e's command line."""

    pos_thres: float = _setting(0.2, MIN_THRESHOLD, 100, "Rise in log intensity per ON event.")
    neg_thres: float = _setting(0.2, MIN_THRESHOLD, 100, "Fall in log intensity per OFF event.")
    sigma_thres: float = _setting(0.03, 0, 10, "Deviation of the thresholds between pixels.")
    cutoff_hz: float = _setting(300, 0, 10**9, "Bandwidth of a white pixel; 0 turns it off.")
    leak_rate_hz: float = _setting(0.01, 0, 1000, "Spontaneous ON events per pixel.")
    shot_noise_rate_hz: float = _setting(0.001, 0, 10**6, "Random events per dark pixel.")
    refractory_period_s: float = _setting(0.0005, 0, 10, "Dead time after an event.")
    leak_jitter_fraction: float = _setting(0.1, 0, 10, "Deviation of the leak between steps.")
    noise_rate_cov_decades: float = _setting(0.1, 0, 1, "Deviation of the leak between pixels.")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = float(getattr(self, setting.name))
            require_range(setting.name, value, *setting.metadata["range"])
            object.__setattr__(self, setting.name, value)

    @classmethod
    def preset(cls, name: str, **changes: float) -> "Sensor":
        """`default`, `clean`, `noisy` or `ideal`, with any settings changed."""
        require_choice("sensor", name, PRESETS)
        return cls(**PRESETS[name] | changes)
