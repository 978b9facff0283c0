import json
from pathlib import Path

import click

from . import _options as options


@click.command()
@click.argument("path", type=options.PATH)
@options.as_json
def info(path: Path, as_json: bool) -> None:
    """Describe a store."""
    from eventreid_data.store.reader import Store
    from eventreid_data.store.summary import summarise, summary_text

    store = Store(path, allow_unfinished=True)
    click.echo(json.dumps(summarise(store), indent=2) if as_json else summary_text(store))
