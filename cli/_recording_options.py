"""Options for reading a recording."""

import cloup

from ._options import POSITIVE, Values, take

time_unit = cloup.option("--time-unit", help="Of a text file: s, ms, 100us, us or ns.")


recording = cloup.option_group(
    "Reading the recording",
    cloup.option("--sensor-height", type=POSITIVE, help="For a recording that gives no size."),
    cloup.option("--sensor-width", type=POSITIVE),
    time_unit,
)


def take_recording(values: Values) -> Values:
    return take(values, "sensor_height", "sensor_width", "time_unit")
