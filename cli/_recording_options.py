"""Options for reading a recording."""

import cloup

from eventreid_data.formats.options import ReadOptions

from ._options import POSITIVE, Values

reading = cloup.option_group(
    "Reading event files",
    cloup.option(
        "--sensor-height",
        type=POSITIVE,
        metavar="PX",
        help="The sensor's height, if the file does not give it.",
    ),
    cloup.option(
        "--sensor-width",
        type=POSITIVE,
        metavar="PX",
        help="The sensor's width, if the file does not give it.",
    ),
    cloup.option(
        "--time-unit",
        metavar="UNIT",
        help="The unit of times in a text or array file that names none: s, ms, 100us, us or ns.",
    ),
    cloup.option(
        "--stream", metavar="NAME", help="The camera to read, if the file holds more than one."
    ),
    cloup.option(
        "--columns",
        metavar="t,x,y,p",
        help="What the columns of a text or array file hold.  [default: as the file names them]",
    ),
)


def take_reading(values: Values) -> ReadOptions:
    """Remove the options of `reading` from `values`, and return them as one object."""
    return ReadOptions.take(values)
