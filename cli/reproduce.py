from pathlib import Path
from typing import Any

import click
import cloup

from eventreid_data.experiments.catalogue import EXPERIMENTS

from . import _options as options
from ._scores import say
from ._training import given, setting_flags


def _named_paths(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> dict[str, Path]:
    pairs = (
        ("*", text) if Path(text).exists() or "=" not in text else text.split("=", 1)
        for text in texts
    )
    return {name: Path(path).expanduser() for name, path in pairs}


@cloup.command()
@click.argument("experiment", type=click.Choice(list(EXPERIMENTS)))
@cloup.option("-o", "--output", type=options.PATH, default="eventreid-results", help="A folder.")
@cloup.option(
    "--data",
    metavar="DATASET=FOLDER",
    multiple=True,
    callback=_named_paths,
    help="A dataset to convert.",
)
@cloup.option(
    "--store",
    metavar="[NAME=]STORE",
    multiple=True,
    callback=_named_paths,
    help="A store to use instead.",
)
@cloup.option("--splits", type=options.POSITIVE, help="Use only the first few.")
@cloup.option("--format", type=click.Choice(["md", "csv", "tex"]), default="md", help="To print.")
@cloup.option("--dry-run", is_flag=True, help="List the runs and stop.")
@options.device
@setting_flags("split", "model")
def reproduce(experiment: str, output: Path, format: str, dry_run: bool, **values: Any) -> None:
    """Rebuild one of the papers' tables, with our figures beside theirs.

    Run the same command again to resume it. Training flags override the paper's recipe.
    """
    from eventreid_data._support.tables import as_markdown
    from eventreid_data.experiments.reproduce import Reproduction
    from eventreid_data.experiments.stores import Data
    from eventreid_data.training.loop import TrainOptions

    data, splits = Data(values.pop("data"), values.pop("store")), values.pop("splits")
    how = TrainOptions(values.pop("device"), progress=True)
    job = Reproduction(EXPERIMENTS[experiment], data, output, given(values), splits, how)
    say((as_markdown(job.plan()) if dry_run else job.run()[f".{format}"]).rstrip())
