from pathlib import Path
from typing import Any

import click
import cloup

from . import _frame_options as frame_options
from . import _options as options
from . import _store_options as store_options
from ._summary import build_and_report


@cloup.command()
@click.argument("store", type=options.PATH)
@options.output("The folder of the new store.")
@frame_options.windows
@cloup.option("--keep-events", is_flag=True, help="Keep the events in the new store too.")
@store_options.running
def accumulate(store: Path, output: Path, keep_events: bool, **values: Any) -> None:
    """Cut a store's kept events into other frames.

    Nothing is simulated or cropped again. The store must have been made with --keep-events.
    """
    from eventreid_data.pipeline.reaccumulate import reaccumulate

    windows, run = frame_options.take_windows(values), store_options.take_work_options(values)
    build_and_report(lambda: reaccumulate(store, output, windows, keep_events, run))
