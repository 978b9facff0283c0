from pathlib import Path
from typing import Any

import click
import cloup

from . import _frame_options as frame_options
from . import _options as options


@cloup.command()
@click.argument("source", metavar="VIDEO_OR_FOLDER", type=options.PATH)
@options.output("The events: .h5, .txt, .csv, .aedat4, or .raw for EVT3.")
@frame_options.size
@frame_options.simulation
@cloup.option("--times", type=options.PATH, help="A file with each image's time in seconds.")
@cloup.option("--disable_slomo", is_flag=True, help="v2e's name for --upsample 1.")
@options.overwrite
def simulate(
    source: Path, output: Path, times: Path | None, overwrite: bool, **values: Any
) -> None:
    """Turn any video, or a folder of images, into a file of events."""
    from eventreid_data.pipeline.settings import ConvertSettings
    from eventreid_data.pipeline.simulate_file import simulate_file

    if values.pop("disable_slomo"):
        options.refuse_given(["upsample"], "contradicts --disable_slomo")
        values["upsample"] = 1
    settings = ConvertSettings(sensor=frame_options.take_sensor(values), **values)
    count = simulate_file(source, output, settings, times, overwrite, progress=True)
    click.echo(f"{output}: {count:,} events")
