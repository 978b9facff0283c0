"""Options for reading or detecting boxes, and for placing them on a recording."""

import click
import cloup

from ._options import PATH, POSITIVE, Values, take


def _offset(ctx: click.Context, param: click.Parameter, text: str | None) -> float | str | None:
    if text is None or text.lower() == "auto":
        return text and "auto"
    try:
        return float(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither a number nor auto.") from None


boxes = cloup.option_group(
    "Boxes",
    cloup.option(
        "--boxes",
        type=PATH,
        help="Read the boxes from this MOT, JSON or Prophesee file, or folder of YOLO files.",
    ),
    cloup.option(
        "--fps",
        type=float,
        help="The boxes have this many frames a second.  [default: the rate that fits the events]",
    ),
    cloup.option(
        "--offset-ms",
        metavar="MS|auto",
        callback=_offset,
        help="The first box frame starts at this time on the recording's clock; auto searches for "
        "it.  [default: 0 or the recording's start, whichever fits]",
    ),
    cloup.option(
        "--frame-times",
        metavar="FILE|triggers",
        help="Take the time of each box frame from this file, or from the recording's triggers.",
    ),
    cloup.option(
        "--image-height",
        type=POSITIVE,
        metavar="PX",
        help="The boxes were drawn on images of this height.  [default: the size that fits]",
    ),
    cloup.option(
        "--image-width", type=POSITIVE, metavar="PX", help="Those images have this width."
    ),
    cloup.option(
        "--person-class",
        metavar="CLASS",
        help="The class with this number or name marks people.  [default: the one named person]",
    ),
    cloup.option(
        "--check-boxes/--no-check-boxes",
        default=True,
        help="Compare the boxes with the events, and stop if they do not fit.",
    ),
    cloup.option("--trim", is_flag=True, help="Drop boxes outside the recording's time span."),
)

DETECT = cloup.option("--detect", metavar="WEIGHTS", help="Find the boxes with this YOLO model.")
CONFIDENCE = cloup.option(
    "--confidence", default=0.45, help="A detection needs this confidence to start a track."
)
detection = cloup.option_group("Detection", DETECT, CONFIDENCE)

LABELLING: tuple[str, ...] = (
    "boxes",
    "fps",
    "offset_ms",
    "frame_times",
    "image_height",
    "image_width",
)
LABELLING += ("person_class", "check_boxes")


def take_labelling(values: Values) -> Values:
    """Remove the options of `boxes` but `trim`, and return them as `LabelledRecording`'s fields."""
    return take(values, *LABELLING)
