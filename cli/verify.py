from pathlib import Path

import click
import cloup

from . import _options as options


@cloup.command()
@click.argument("store", type=options.PATH)
def verify(store: Path) -> None:
    """Check every byte of a store against its checksums.

    Use it after copying a store. It names each shard that is damaged, missing or unfinished.
    """
    from eventreid_data._support.words import counted
    from eventreid_data.store.shards import REPAIR
    from eventreid_data.store.verify import verify

    if not (faults := verify(store, progress=True)):
        click.echo(f"{store}: every shard is whole")
        return
    first, *others = faults
    for fault in others:
        click.echo(fault)
    more = f" (and {counted(len(others), 'other shard')}, listed above)" if others else ""
    raise click.ClickException(f"{first}{more}; {REPAIR}")
