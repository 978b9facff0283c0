from pathlib import Path

import click
import cloup

from . import _options as options


@cloup.command()
@click.argument("run", type=options.PATH)
@click.argument("store", type=options.PATH)
@options.output("An npz file.")
@options.device
@options.overwrite
def embed(run: Path, store: Path, output: Path, device: str, overwrite: bool) -> None:
    """Save an embedding for each tracklet of a store."""
    from eventreid_data import open_store
    from eventreid_data.evaluation.embeddings import Embedder
    from eventreid_data.evaluation.search import save_embeddings

    opened = open_store(store)
    save_embeddings(output, Embedder(run, device, progress=True), opened, overwrite)
    click.echo(f"{output}: {len(opened.tracklets):,} embeddings")
