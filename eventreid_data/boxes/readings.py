"""The ways to put a file's boxes on a recording: the stated one, and the other likely ones."""

from dataclasses import dataclass
from itertools import product

from .._support.words import listed
from ..events.windows import RECORDING_WINDOW_US
from .box import Size
from .evidence import Evidence, Reading
from .survey import Survey

_USUAL_RATES = (
    *(30, 25, 24, 20, 15, 12.5, 12, 10, 7.5, 6, 5, 2, 1, 40, 48, 50, 60, 90, 100, 120, 200, 240),
    *(30_000 / 1001, 24_000 / 1001, 60_000 / 1001),
)
_USUAL_SIZES = (
    *((240, 320), (260, 346), (360, 640), (480, 640), (576, 720), (576, 768), (540, 960)),
    *((720, 1280), (1080, 1440), (1080, 1920), (1440, 2560), (2160, 3840)),
)
_OVERHANG = 1.25  # a box may reach past the edge of its image


@dataclass(frozen=True)
class Statement:
    """What the user and the box file say of the boxes. The rest is left to the events.

    Attributes:
        reading: What they say, with defaults for the rest.
        rate: Whether the rate is given.
        offset: Whether the offset is given.
        size: Whether the image's size is given.
        renumbering: The other way to count the frames, as in `Reading`, or 0 if there is none.
        first_time_us: The first frame's own time, if frames have their own times.
        any_offset: Whether the user asked for the offset to be searched for.
    """

    reading: Reading
    rate: bool = False
    offset: bool = False
    size: bool = False
    renumbering: int = 0
    first_time_us: int | None = None
    any_offset: bool = False

    def allows(self, reading: Reading) -> bool:
        """Whether a reading agrees with all that is given."""
        stated = self.reading
        return (
            (not self.rate or reading.period_us == stated.period_us)
            and (not self.offset or reading.offset_us == stated.offset_us)
            and (not self.size or reading.image_size == stated.image_size)
        )

    def origins_us(self, survey: Survey) -> list[int]:
        """The likely offsets: the stated one, the clock's zero, and the recording's start."""
        origins = [self.reading.offset_us, 0]
        # A first event within the first frame says only that the scene was quiet until then.
        if abs(survey.first_us) >= self.reading.period_us:
            origins.append(survey.first_us)
        if self.first_time_us:
            origins.append(survey.first_us - self.first_time_us)
        return list(dict.fromkeys(origins))

    def periods_us(self) -> list[float]:
        """The likely lengths of a frame, the stated one first."""
        usual = [RECORDING_WINDOW_US, *(1e6 / rate for rate in _USUAL_RATES)]
        listed_times = self.first_time_us is not None
        return list(dict.fromkeys([self.reading.period_us, *([] if listed_times else usual)]))

    def arguments(self, reading: Reading) -> str:
        """What to pass to get this reading, such as "`fps=10` and `offset_ms=2000`"."""
        stated, named = self.reading, []
        if reading.period_us != stated.period_us:
            named.append(f"`fps={rate_text(reading.period_us)}`")
        offset_us = reading.offset_us + reading.renumbered * reading.period_us
        if offset_us != stated.offset_us or (not named and reading == stated):
            named.append(f"`offset_ms={_decimal(offset_us / 1000)}`")
        if reading.image_size != stated.image_size:
            height, width = reading.image_size
            named += [f"`image_height={height}`", f"`image_width={width}`"]
        return listed(named)


def likely_readings(
    statement: Statement, evidence: Evidence, survey: Survey, sensor: Size
) -> list[Reading]:
    """Every mix of a likely rate, origin and image size, whether or not the statement allows it."""
    height, width = sensor
    multiples = [(round(height * times), round(width * times)) for times in (1, 0.5, 2, 3, 4)]
    sizes = [statement.reading.image_size] + [
        size
        for size in (*multiples, *_USUAL_SIZES)
        if min(size) > 0 and (evidence.extent <= [_OVERHANG * side for side in size]).all()
    ]
    mixes = product(statement.periods_us(), statement.origins_us(survey), dict.fromkeys(sizes))
    return [Reading(*mix) for mix in mixes]


def rate_text(period_us: float) -> str:
    """Frames a second as people write them: 30, 29.97."""
    return _decimal(1e6 / period_us)


def _decimal(number: float) -> str:
    return f"{number:.3f}".rstrip("0").rstrip(".")
