from pathlib import Path
from typing import Any

import click

from . import _options as options
from ._summary import build_and_report


@click.command()
@click.argument("source", type=click.Choice(options.VIDEO_SOURCES))
@options.conversion
@click.option("--keep-rgb", is_flag=True, help="Store the colour images too.")
def convert(source: str, root: Path, output: Path, **values: Any) -> None:
    """Turn a Re-ID dataset into a store of event frames.

    Run the same command again to resume it, or to mend a damaged store.
    """
    from eventreid_data.pipeline.convert import convert
    from eventreid_data.pipeline.settings import ConvertSettings

    run = options.take_run_options(values)
    sensor, windows = options.take_sensor(values), options.take_windows(values)
    settings = ConvertSettings(sensor=sensor, windows=windows, **values)
    build_and_report(lambda: convert(source, root, output, settings, run))
