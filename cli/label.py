from pathlib import Path
from typing import Any

import click
import cloup

from . import _options as options
from . import _people_options as people_options
from . import _scores as scores


@cloup.command()
@click.argument("store", type=options.PATH)
@options.output("Write the page to this HTML file.")
@options.overwrite
@cloup.option("--run", type=options.PATH, help="Let this run suggest groups and matches.")
@cloup.option("--people", type=options.PATH, help="Carry on from this CSV file of labels.")
@people_options.linking
@scores.network
def label(store: Path, output: Path, **values: Any) -> None:
    """Write a page on which to say who each track is.

    Open the page in a browser. It needs no server, and saves the CSV file that relabel applies.
    """
    from eventreid_data.identities.labelling import label

    if not values["run"]:
        options.refuse_given(["threshold", "gallery", "embeddings"], "needs --run")
    label(store, output, progress=True, **values)
    scores.say(f"Open {output} in a browser. Apply the CSV that it saves with eventreid relabel.")
