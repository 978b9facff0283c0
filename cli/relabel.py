from pathlib import Path

import click
import cloup

from . import _options as options
from . import _store_options as store_options
from ._summary import build_and_report


@cloup.command()
@click.argument("store", type=options.PATH)
@click.argument("people", metavar="PEOPLE.csv", type=options.PATH)
@options.output("The folder of the new store.")
@store_options.test_people
@options.overwrite
def relabel(
    store: Path, people: Path, output: Path, test_people: tuple[str, ...], overwrite: bool
) -> None:
    """Copy a store, with the people that a CSV names.

    The CSV has the columns key and person, as link and label write it. An empty person leaves a
    tracklet unlabelled, and the status discarded leaves it out. Nothing is cropped again.
    """
    from eventreid_data.pipeline.relabel import relabel

    build_and_report(lambda: relabel(store, people, output, test_people, overwrite, progress=True))
