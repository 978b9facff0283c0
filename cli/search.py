import json
from pathlib import Path
from typing import Any

import click
import cloup

from eventreid_data.evaluation.ranks import is_first_rank

from . import _options as options
from . import _scores as scores


@cloup.command()
@click.argument("run", type=options.PATH)
@click.argument("store", type=options.PATH)
@cloup.option_group(
    "The search",
    cloup.option("--query", metavar="KEY", required=True, help="Look for this tracklet of STORE."),
    cloup.option(
        "--gallery",
        metavar="STORE",
        type=options.PATH,
        multiple=True,
        help="Search this store. Give it once for each store.  [default: STORE itself]",
    ),
    cloup.option("--top", type=options.POSITIVE, default=10, help="List this many matches."),
    cloup.option("--rerank", is_flag=True, help="Apply k-reciprocal re-ranking."),
    cloup.option(
        "--embeddings",
        type=options.PATH,
        multiple=True,
        help="Reuse what the embed command saved of a searched store.",
    ),
)
@cloup.option_group(
    "Output",
    options.as_json,
    cloup.option("--picture", type=options.PATH, help="Draw the matches into this PNG or JPEG."),
    options.overwrite,
)
@scores.network
def search(
    run: Path, store: Path, picture: Path | None, as_json: bool, overwrite: bool, **values: Any
) -> None:
    """List the tracklets that look most like one."""
    from eventreid_data import open_store
    from eventreid_data._support.tables import as_markdown
    from eventreid_data.viz.matches import draw_matches, require_picture

    opened = open_store(store)
    query = opened.tracklet(values["query"])
    if picture:
        require_picture(picture, overwrite)

    from eventreid_data.evaluation.search import search

    matches = search(run, opened, progress=True, **values)
    columns = ["rank", "distance", "key", "person", "camera"]
    rows: list[list[object]] = []
    for rank, match in enumerate(matches, 1):
        found = match.tracklet
        rows.append([rank, round(match.distance, 4), found.key, found.person, found.camera])
        if values["gallery"]:
            rows[-1].append(str(match.store.path))
    if values["gallery"]:
        columns.append("store")
    if as_json:
        scores.say(json.dumps([dict(zip(columns, row, strict=True)) for row in rows], indent=2))
    else:
        scores.say(as_markdown([columns, *rows], escape=False).rstrip())
    if picture and is_first_rank():
        draw_matches(opened, query, matches, picture, overwrite)
