from pathlib import Path

import click
import cloup

from . import _options as options


@cloup.command()
@click.argument("store", type=options.PATH)
def verify(store: Path) -> None:
    """Check every byte of a store against its checksums."""
    from eventreid_data.store.reader import REPAIR
    from eventreid_data.store.verify import verify

    faults = verify(store, progress=True)
    for fault in faults[1:]:
        click.echo(fault)
    if faults:
        others = f", and {len(faults) - 1} more shards are at fault" if faults[1:] else ""
        raise click.ClickException(f"{faults[0]}{others}; {REPAIR}")
    click.echo(f"{store}: every shard is whole")
