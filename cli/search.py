import json
from pathlib import Path

import click
import cloup

from . import _options as options


@cloup.command()
@click.argument("run", type=options.PATH)
@click.argument("store", type=options.PATH)
@cloup.option("--query", metavar="KEY", required=True, help="A tracklet of the store.")
@cloup.option("--top", type=options.POSITIVE, default=10, help="How many to list.")
@cloup.option("--rerank", is_flag=True, help="Apply k-reciprocal re-ranking.")
@cloup.option("--embeddings", "saved", type=options.PATH, help="Reuse what `embed` saved.")
@options.device
@options.as_json
def search(
    run: Path,
    store: Path,
    query: str,
    top: int,
    rerank: bool,
    saved: Path | None,
    device: str,
    as_json: bool,
) -> None:
    """List the tracklets that look most like one."""
    from eventreid_data import open_store
    from eventreid_data._support.tables import as_markdown
    from eventreid_data.evaluation.embeddings import Embedder
    from eventreid_data.evaluation.search import load_embeddings, search

    opened = open_store(store)
    opened.tracklet(query)
    embedder = Embedder(run, device, progress=True)
    embeddings = load_embeddings(saved, embedder, opened) if saved else embedder.tracklets(opened)
    rows = [
        {"rank": rank, "distance": round(match.distance, 4)}
        | {name: getattr(match.tracklet, name) for name in ("key", "person", "camera")}
        for rank, match in enumerate(search(opened, embeddings, query, top, rerank), 1)
    ]
    table: list[list[object]] = [
        ["rank", "distance", "key", "person", "camera"],
        *([*row.values()] for row in rows),
    ]
    click.echo(json.dumps(rows, indent=2) if as_json else as_markdown(table, escape=False).rstrip())
