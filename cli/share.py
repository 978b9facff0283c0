from pathlib import Path

import click
import cloup

from . import _options as options


@cloup.command()
@cloup.argument("run", type=options.PATH)
@options.output("The file to write, which ends in .safetensors.")
@options.overwrite
def share(run: Path, output: Path, overwrite: bool) -> None:
    """Copy a run without people's names or your paths.

    The copy is one file, which every command takes in place of a run.
    """
    from eventreid_data.training.sharing import share

    share(run, output, overwrite)
    click.echo(
        f"{output}: the weights and settings of {run}, with no names of people and no paths."
    )
