from pathlib import Path
from typing import Any

import click

from . import _options as options
from ._scores import print_scores
from ._training import split_or_all


@click.command()
@click.argument("run", type=options.PATH)
@click.argument("store", type=options.PATH, required=False)
@click.option("--split", metavar="K|all", callback=split_or_all, help="[default: the run's own]")
@click.option("--ap", type=click.Choice(["step", "trapezoid"]), default="step", help="The AP rule.")
@click.option("--gallery", type=click.Choice(["official", "no-queries"]), default="official")
@click.option(
    "--other-people", is_flag=True, help="Names shared with the training store mean others."
)
@options.device
@options.as_json
def evaluate(
    run: Path,
    store: Path | None,
    split: int | str | None,
    device: str,
    as_json: bool,
    **values: Any,
) -> None:
    """Score a run on its own store, or on another."""
    from eventreid_data.evaluation.embeddings import Embedder
    from eventreid_data.evaluation.protocols import (
        Protocol,
        evaluate,
        planned_scores,
        summarise_splits,
    )

    plan = planned_scores(run, store, split)
    figures = [
        evaluate(Embedder(path, device, progress=True), store, Protocol(number, **values)).figures()
        for path, number in plan
    ]
    print_scores(summarise_splits(figures) if len(plan) > 1 else figures[0], as_json)
