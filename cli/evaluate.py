from pathlib import Path
from typing import Any

import click
import cloup

from eventreid_data.evaluation.ranks import is_first_rank

from . import _options as options
from . import _scores as scores


@cloup.command()
@click.argument("run", type=options.PATH)
@click.argument("store", type=options.PATH, required=False)
@scores.protocol
@scores.refinements
@cloup.option_group(
    "Output",
    options.as_json,
    cloup.option(
        "--report",
        is_flag=False,
        flag_value="",
        metavar="[FILE]",
        help="Also write an HTML page with charts and matches, by default in the run's folder.",
    ),
    options.overwrite,
)
@scores.network_and_precision
def evaluate(
    run: Path, store: Path | None, report: str | None, as_json: bool, overwrite: bool, **values: Any
) -> None:
    """Score a run on people that it has not seen.

    RUN is a run, its checkpoint, or a folder of seeds and splits. It is scored on its own store,
    or on STORE. The scores are saved with the run, for the compare command.
    """
    from eventreid_data._support.files import require_new

    page = None
    if report is not None:
        page = Path(report or (run / "report.html" if run.is_dir() else run.with_suffix(".html")))
        require_new(page, overwrite)

    from eventreid_data.evaluation.protocols import evaluate_all
    from eventreid_data.evaluation.summaries import summarise_splits
    from eventreid_data.viz.report import Report

    details = Report(progress=True) if page and is_first_rank() else None
    figures = []
    for evaluation in evaluate_all(run, store, progress=True, **values):
        figures.append(evaluation.figures())
        if details:
            details.add(evaluation)
        del evaluation  # frees its network before the next one loads
    scores.print_scores(summarise_splits(figures) if len(figures) > 1 else figures[0], as_json)
    if page and details:
        details.write(page, overwrite)
        click.echo(f"The report is in {page}.", err=as_json)
