from pathlib import Path
from typing import Any

import click
import cloup

from . import _options as options
from . import _scores as scores


@cloup.command()
@click.argument("runs", metavar="RUN...", type=options.PATH, nargs=-1, required=True)
@scores.table_format
@cloup.option(
    "--store", type=options.PATH, help="Score all runs on this store.  [default: each on its own]"
)
@scores.protocol
@scores.refinements
@scores.network
def compare(runs: tuple[Path, ...], format: str, **values: Any) -> None:
    """Put runs side by side in a table.

    Each RUN is a run, or a folder of seeds and splits. The others are compared with the first.
    Scores that a run has saved are reused, and missing ones are made.
    """
    from eventreid_data.evaluation.comparison import compare

    scores.say(compare(runs, progress=True, **values).table(format).rstrip())
