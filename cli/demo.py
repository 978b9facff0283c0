from pathlib import Path

import click
import cloup

from . import _options as options
from ._scores import print_scores
from ._summary import build_and_report


@cloup.command()
@cloup.option("-o", "--output", type=options.PATH, default="eventreid-demo", help="A folder.")
@cloup.option("--epochs", type=click.IntRange(min=0), default=20, help="0 only converts.")
def demo(output: Path, epochs: int) -> None:
    """Draw synthetic walking figures, convert them, train S³CE-Net and score it."""
    from eventreid_data import open_store
    from eventreid_data.demo.steps import PREVIEW, convert_demo, train_demo

    build_and_report(lambda: convert_demo(output, progress=True))
    click.echo(f"{'preview':<13}{output / PREVIEW}")
    if epochs:
        store = open_store(output / "store")
        print_scores(train_demo(store, output / "run", epochs, progress=True).figures())
        click.echo("The figures are synthetic: this shows that everything runs, not how well.")
