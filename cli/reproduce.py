from pathlib import Path
from typing import Any

import click
import cloup

from eventreid_data.experiments.catalogue import EXPERIMENTS

from . import _options as options
from ._scores import say, table_format
from ._training import given, setting_flags


def _named_paths(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> dict[str, Path]:
    """A path without `NAME=` stands for every name."""
    paths = {}
    for text in texts:
        is_named = "=" in text and not Path(text).exists()
        name, path = text.split("=", 1) if is_named else ("*", text)
        paths[name] = Path(path).expanduser()
    return paths


@cloup.command()
@click.argument("experiment", type=click.Choice(list(EXPERIMENTS)), metavar="EXPERIMENT")
@cloup.option_group(
    "Data",
    cloup.option(
        "--data",
        metavar="DATASET=FOLDER",
        multiple=True,
        callback=_named_paths,
        help="Convert this folder as mars, prid, ilids, event-reid or evreid.",
    ),
    cloup.option(
        "--store",
        metavar="[NAME=]STORE",
        multiple=True,
        callback=_named_paths,
        help="Use this store in place of one dataset, or of all.",
    ),
    cloup.option(
        "--splits", type=options.POSITIVE, help="Use only this many splits.  [default: all]"
    ),
)
@cloup.option_group(
    "Output",
    cloup.option(
        "-o",
        "--output",
        type=options.PATH,
        default="eventreid-results",
        help="Keep stores, runs and tables in this folder.",
    ),
    table_format,
    cloup.option("--dry-run", is_flag=True, help="List the runs and stop."),
)
@options.device
@setting_flags("split", "model")
def reproduce(experiment: str, output: Path, format: str, dry_run: bool, **values: Any) -> None:
    """Rebuild a published table, with our figures added.

    EXPERIMENT is one of s3ce-table1 to s3ce-table9, cmtc-table1, cmtc-table2 and evreid. Run the
    same command again to resume it. Training options override the paper's recipe.
    """
    from eventreid_data._support.tables import as_markdown
    from eventreid_data.experiments.reproduce import Reproduction
    from eventreid_data.experiments.stores import Data
    from eventreid_data.training.loop import TrainOptions

    data, splits = Data(values.pop("data"), values.pop("store")), values.pop("splits")
    how = TrainOptions(values.pop("device"), progress=True)
    job = Reproduction(EXPERIMENTS[experiment], data, output, given(values), splits, how)
    say((as_markdown(job.plan()) if dry_run else job.run()[f".{format}"]).rstrip())
