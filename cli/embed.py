from pathlib import Path
from typing import Any

import click
import cloup

from eventreid_data._support.words import counted

from . import _options as options
from . import _scores as scores


@cloup.command()
@click.argument("run", type=options.PATH)
@click.argument("store", type=options.PATH)
@options.output("Write the embeddings to this npz file.")
@options.overwrite
@scores.network_and_precision
def embed(run: Path, store: Path, output: Path, **values: Any) -> None:
    """Save an embedding for each tracklet of a store.

    The search, link, label and identify commands can reuse the file, which saves their time.
    """
    from eventreid_data.evaluation.embedded import embed

    embedded = embed(run, store, output, progress=True, **values)
    scores.say(f"{output}: {counted(len(embedded.keys), 'embedding')}")
