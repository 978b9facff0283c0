from pathlib import Path
from typing import Any

import click
import cloup

from eventreid_data._support.words import counted

from . import _options as options
from . import _people_options as people_options
from . import _scores as scores


@cloup.command()
@click.argument("run", type=options.PATH)
@click.argument("store", type=options.PATH)
@options.output("Write each tracklet's person to this CSV file.")
@options.overwrite
@people_options.linking
@scores.network
def link(run: Path, store: Path, output: Path, **values: Any) -> None:
    """Group a store's tracklets into people, without labels.

    Two tracklets that one camera saw at once are never one person. The groups are suggestions:
    check them with the label command, and apply them with relabel.
    """
    from eventreid_data.identities.linking import link

    people = link(run, store, output, progress=True, **values)
    tracklets, found = len(people), len(set(people.values()))
    scores.say(f"{output}: {counted(tracklets, 'tracklet')}, {counted(found, 'suggested person')}")
