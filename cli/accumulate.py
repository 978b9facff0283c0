from pathlib import Path
from typing import Any

import click

from . import _options as options
from ._summary import build_and_report


@click.command()
@click.argument("store", type=options.PATH)
@options.output("The new store.")
@options.windows
@click.option("--keep-events", is_flag=True, help="Copy the events too.")
@options.running
def accumulate(store: Path, output: Path, keep_events: bool, **values: Any) -> None:
    """Cut a store's kept events into other frames, without simulating again."""
    from eventreid_data.pipeline.reaccumulate import reaccumulate

    windows, run = options.take_windows(values), options.take_run_options(values)
    build_and_report(lambda: reaccumulate(store, output, windows, keep_events, run))
