import re
from pathlib import Path
from typing import Any

import click
import cloup

from eventreid_data._support.words import counted

from . import _frame_options as frame_options
from . import _options as options


def _margins(ctx: click.Context, param: click.Parameter, text: str | None) -> list[int] | None:
    """v2e takes them with or without brackets."""
    if text is None:
        return None
    numbers = re.split(r"[\s,]+", text.strip("()[] "))
    if len(numbers) != 4 or not all(each.isdecimal() for each in numbers):
        raise click.BadParameter("give four numbers of pixels, such as 10,10,0,40.")
    return list(map(int, numbers))


@cloup.command()
@click.argument("source", metavar="VIDEO_OR_FOLDER", type=options.PATH)
@options.output("Write the events here: .h5, .txt, .csv, .aedat4, or .raw for EVT3.")
@cloup.option_group(
    "The part to simulate",
    cloup.option(
        "--start-time",
        "--start_time",
        type=float,
        metavar="SECONDS",
        help="Start this long after the first image.  [default: 0]",
    ),
    cloup.option(
        "--stop-time",
        "--stop_time",
        type=float,
        metavar="SECONDS",
        help="Stop this long after the first image.  [default: the end]",
    ),
    cloup.option(
        "--crop",
        metavar="LEFT,RIGHT,TOP,BOTTOM",
        callback=_margins,
        help="Cut this many pixels off each side, before resizing.",
    ),
)
@frame_options.size
@frame_options.simulation
@cloup.option("--times", type=options.PATH, help="Read each image's time in seconds from a file.")
@cloup.option("--disable_slomo", is_flag=True, help="This is v2e's name for --upsample 1.")
@options.overwrite
def simulate(source: Path, output: Path, disable_slomo: bool, **values: Any) -> None:
    """Turn a video or a folder of images into an event file.

    A video keeps its own times unless --fps or --times gives it others. Images need one of the two.
    A single picture is moved about in front of the sensor.
    """
    from eventreid_data.pipeline.simulate_file import simulate_file

    if disable_slomo:
        options.refuse_given(["upsample"], "contradicts --disable_slomo")
        values["upsample"] = 1
    sensor = frame_options.take_sensor(values)
    count = simulate_file(source, output, sensor=sensor, progress=True, **values)
    click.echo(f"{output}: {counted(count, 'event')}")
