from pathlib import Path

import click
import cloup

from . import _options as options
from ._scores import print_scores
from ._summary import build_and_report


@cloup.command()
@cloup.option(
    "-o", "--output", type=options.PATH, default="eventreid-demo", help="The folder to fill."
)
@cloup.option(
    "--epochs",
    type=click.IntRange(min=0),
    default=4,
    help="The epochs to train. With 0, it only converts.",
)
def demo(output: Path, epochs: int) -> None:
    """See it all work on drawn figures, with no download.

    It draws walking figures, converts them to events, trains spike-lite and scores it.
    """
    from eventreid_data import open_store
    from eventreid_data.demo.steps import PREVIEW, convert_demo, train_demo

    build_and_report(lambda: convert_demo(output, progress=True))
    click.echo(f"{'preview':<13}{output / PREVIEW}")
    if epochs:
        store = open_store(output / "store")
        print_scores(train_demo(store, output / "run", epochs, progress=True).figures())
        click.echo("The figures are synthetic: this shows that everything runs, not how well.")
