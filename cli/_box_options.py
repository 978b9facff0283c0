"""Options for reading boxes and placing them on a recording."""

import cloup

from ._options import PATH

boxes = cloup.option_group(
    "Boxes",
    cloup.option("--boxes", type=PATH, help="A MOT or JSON file, or a folder of YOLO or JSON."),
    cloup.option("--fps", type=float, help="Box frames a second.  [default: one per 33.3 ms]"),
    cloup.option("--offset-ms", type=float, help="The first box frame's time on the recording."),
    cloup.option("--trim", is_flag=True, help="Drop boxes outside the recording's time span."),
)
