from pathlib import Path
from typing import Any

import click
import cloup

from . import _options as options
from ._scores import print_scores, say
from ._training import given, setting_flags, split_or_all


@cloup.command()
@click.argument("store", type=options.PATH)
@options.output("The run, a folder.")
@cloup.option(
    "--settings", "file", type=options.PATH, help="A TOML or JSON file; flags override it."
)
@cloup.option("--split", metavar="K|all", callback=split_or_all, help="`all` also scores each one.")
@setting_flags("split")
@options.device
@cloup.option("--workers", type=click.IntRange(min=0), help="Processes that load clips.")
@cloup.option("--compile", is_flag=True, help="Run the network through torch.compile.")
@options.overwrite
def train(store: Path, output: Path, file: Path | None, **values: Any) -> None:
    """Train a Re-ID network on a store.

    Run the same command again to resume it. A setting left out comes from the recipe.
    """
    from eventreid_data.training.settings import TrainSettings, read_settings

    how = {name: values.pop(name) for name in ("device", "workers", "compile", "overwrite")}
    every_split = values["split"] == "all" and values.pop("split")
    settings = TrainSettings(**(read_settings(file) if file else {}) | given(values))

    from eventreid_data.evaluation.embeddings import Embedder
    from eventreid_data.evaluation.protocols import evaluate, summarise_splits
    from eventreid_data.training import loop

    run_options = loop.TrainOptions(**how, progress=True)
    if every_split:
        runs = loop.train_every_split(store, output, settings, run_options)
        embedders = (Embedder(run, run_options.device, progress=True) for run in runs)
        print_scores(summarise_splits([evaluate(each).figures() for each in embedders]))
        return
    history = loop.train(store, output, settings, run_options).history
    outcome = "untrained"
    if history:
        seconds = sum(epoch["seconds"] for epoch in history)
        outcome = f"{len(history)} epochs in {seconds:,.0f} s, last loss {history[-1]['loss']:.3f}"
    say(f"{output}: {settings.model}, {outcome}. Score it with `eventreid evaluate`.")
