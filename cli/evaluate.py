from pathlib import Path
from typing import Any

import click
import cloup

from . import _options as options
from ._scores import is_first_rank, print_scores
from ._training import split_or_all


@cloup.command()
@click.argument("run", type=options.PATH)
@click.argument("store", type=options.PATH, required=False)
@cloup.option("--split", metavar="K|all", callback=split_or_all, help="[default: the run's own]")
@cloup.option("--protocol", "unit", type=click.Choice(["tracklets", "frames"]), default="tracklets")
@cloup.option("--ap", type=click.Choice(["step", "trapezoid"]), help="[default: the protocol's]")
@cloup.option("--gallery", type=click.Choice(["official", "no-queries"]), default="official")
@cloup.option("--rerank", is_flag=True, help="Apply k-reciprocal re-ranking.")
@cloup.option("--other-people", is_flag=True, help="Names shared with training mean others here.")
@cloup.option(
    "--report",
    is_flag=False,
    flag_value="",
    metavar="[FILE]",
    help="Write an HTML page, by default RUN/report.html.",
)
@options.overwrite
@options.device
@options.as_json
def evaluate(run: Path, store: Path | None, report: str | None, **values: Any) -> None:
    """Score a run on its own store, or on another."""
    from eventreid_data._support.files import require_new
    from eventreid_data.evaluation.embeddings import Embedder
    from eventreid_data.evaluation.protocols import (
        ScoreSettings,
        evaluate,
        planned_scores,
        summarise_splits,
    )

    split, device, as_json, overwrite = options.take(
        values, "split", "device", "as_json", "overwrite"
    ).values()
    page = None if report is None else Path(report or run / "report.html")
    if page:
        require_new(page, overwrite)
    results = [
        evaluate(Embedder(path, device, progress=True), store, ScoreSettings(number, **values))
        for path, number in planned_scores(run, store, split)
    ]
    figures = [each.figures() for each in results]
    print_scores(summarise_splits(figures) if figures[1:] else figures[0], as_json)
    if page and is_first_rank():
        from eventreid_data.viz.report import write_report

        write_report(results, page, overwrite)
        click.echo(f"Report: {page}", err=as_json)
