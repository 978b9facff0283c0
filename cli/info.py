import json
from pathlib import Path
from typing import Any

import click
import cloup

from . import _options as options
from . import _recording_options as recording_options


@cloup.command()
@click.argument("path", metavar="STORE_OR_RECORDING", type=options.PATH)
@recording_options.recording
@options.as_json
def info(path: Path, as_json: bool, **values: Any) -> None:
    """Describe a store or a recording."""
    if path.is_file():
        from eventreid_data.formats import readers, summary

        stream = readers.stream_events(path, *recording_options.take_recording(values).values())
        facts = summary.summarise(stream)
        click.echo(json.dumps(facts, indent=2) if as_json else summary.summary_text(facts))
        return
    from eventreid_data.store.reader import Store
    from eventreid_data.store.summary import summarise, summary_text

    store = Store(path, allow_unfinished=True)
    click.echo(json.dumps(summarise(store), indent=2) if as_json else summary_text(store))
