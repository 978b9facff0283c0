from pathlib import Path
from typing import Any

import cloup

from . import _options as options
from ._messages import with_flags
from ._scores import print_scores, say
from ._training import given, named_values, seed_list, setting_flags, split_or_all


@cloup.command()
@cloup.argument("stores", metavar="STORE...", type=options.PATH, nargs=-1, required=True)
@options.output("The folder for the run.")
@cloup.option(
    "--settings",
    "file",
    type=options.PATH,
    help="A TOML or JSON file of settings. Flags override it.",
)
@cloup.option(
    "--set",
    "own",
    metavar="NAME=VALUE",
    multiple=True,
    callback=named_values,
    help="Give a setting of your own model. Repeat it for each one.",
)
@setting_flags(
    split=cloup.option(
        "--split",
        metavar="K|all",
        callback=split_or_all,
        help="The store's split to train on. With all, each is trained and scored.  [default: 0]",
    ),
    seed=cloup.option(
        "--seed",
        metavar="0,1,2",
        callback=seed_list,
        help="Seeds all that is random. With several, each is trained and scored.  [default: 0]",
    ),
)
@cloup.option_group(
    "How the work is done",
    options.device,
    cloup.option(
        "--workers",
        type=cloup.IntRange(min=0),
        help="The processes that load batches.  [default: as a GPU needs]",
    ),
    cloup.option(
        "--compile/--no-compile",
        default=None,
        show_default=False,
        help="Compile the neurons, or else the network.  [default: neurons, in long runs]",
    ),
    options.overwrite,
)
def train(stores: tuple[Path, ...], output: Path, file: Path | None, **values: Any) -> None:
    """Train a network on one store, or on several.

    Run the same command again to resume it, or with more --epochs to extend it. The defaults that
    are shown are those of s3ce's tuned recipe; each model and recipe has its own.
    """
    from eventreid_data.training.settings import TrainSettings
    from eventreid_data.training.settings_file import read_settings

    how = options.take(values, "device", "workers", "compile", "overwrite")
    how["progress"] = True
    own, seeds = values.pop("own"), values.pop("seed")
    every_split = values["split"] == "all"
    if every_split:
        del values["split"]
    if len(seeds) == 1:
        values["seed"] = seeds.pop()
    from_file = read_settings(file, values["model"]) if file else {}
    settings = TrainSettings(stated=from_file | own | given(values))
    if not output.exists() and not settings.from_run:  # so no run can supply the model
        TrainSettings(settings.model, stated=settings.stated)

    from eventreid_data.training import loop
    from eventreid_data.training.summary import outcome

    module = settings.model if ".py:" in settings.model else None
    if seeds or every_split:
        runs = loop.train_many(
            stores, output, settings, seeds=seeds, every_split=every_split, **how
        )
        _score(runs, module, how["device"])
        return
    run = loop.train(stores, output, settings, **how)
    say(f"{output}: {run.settings.model}, {outcome(run)}.")
    if module:  # `compare` never imports a model's file, so it needs these scores to be saved
        _score([output], module, how["device"])
    else:
        say(f"Score it with: eventreid evaluate {output}")


def _score(runs: list[Path], module: str | None, device: str) -> None:
    from eventreid_data.errors import InputError
    from eventreid_data.evaluation.protocols import evaluate
    from eventreid_data.evaluation.summaries import summarise_splits

    try:
        scores = [
            evaluate(run, module=module, device=device, progress=True).figures() for run in runs
        ]
    except InputError as error:
        say(f"Training is finished, but it cannot be scored: {with_flags(str(error))}")
    else:
        print_scores(summarise_splits(scores) if len(scores) > 1 else scores[0])
