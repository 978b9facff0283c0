"""What the commands that use a trained run share: their options, and printing scores."""

import json
from typing import Any

import click
import cloup

from eventreid_data._support.words import counted
from eventreid_data.evaluation.ranks import is_first_rank
from eventreid_data.evaluation.settings import AP_RULES, GALLERIES, PEOPLE, PROTOCOLS

from . import _options as options

_MODEL = cloup.option(
    "--model",
    "module",
    metavar="FILE.py:NAME",
    help="Name your own network again, for a run that was trained with one.",
)
_PRECISION = cloup.option(
    "--precision",
    type=click.Choice(["auto", "no", "bf16", "fp16"]),
    default="auto",
    help="Use mixed precision. With auto, a GPU follows the training and the CPU uses none.",
)
network = cloup.option_group("Running the network", _MODEL, options.device)
network_and_precision = cloup.option_group(
    "Running the network", _MODEL, options.device, _PRECISION
)


def _split_or_all(ctx: click.Context, param: click.Parameter, text: str | None) -> int | str | None:
    return text if text in (None, "all") else click.IntRange(min=0)(text, param, ctx)


protocol = cloup.option_group(
    "What is scored",
    cloup.option(
        "--split",
        metavar="K|all",
        callback=_split_or_all,
        help="Score this split of the store, or all of them.  [default: the run's own]",
    ),
    cloup.option(
        "--people",
        type=click.Choice(PEOPLE),
        help="Score these people.  [default: validation if the run has any, else test]",
    ),
    cloup.option(
        "--protocol",
        type=click.Choice(PROTOCOLS),
        help="Choose what is ranked against what.  [default: tracklets; evreid on that dataset]",
    ),
    cloup.option(
        "--ap",
        type=click.Choice(AP_RULES),
        help="Average precision by this rule.  [default: step; trapezoid for frames]",
    ),
    cloup.option(
        "--gallery",
        type=click.Choice(GALLERIES),
        default="official",
        help="With no-queries, take the queries out of the gallery, as torchreid does on MARS.",
    ),
    cloup.option(
        "--other-people",
        is_flag=True,
        help="Vouch that names shared with the training data mean other people here.",
    ),
)

refinements = cloup.option_group(
    "Refinements, which use the whole test set and are reported apart",
    cloup.option("--rerank", is_flag=True, help="Apply k-reciprocal re-ranking."),
    cloup.option("--camera-norm", is_flag=True, help="Subtract each camera's mean embedding."),
)

table_format = cloup.option(
    "--format",
    type=click.Choice(["md", "csv", "tex"]),
    default="md",
    help="Print the table as Markdown, CSV or LaTeX.",
)


def say(text: str) -> None:
    """Under `torchrun`, only the first rank speaks."""
    if is_first_rank():
        click.echo(text)


def print_scores(figures: dict[str, Any], as_json: bool = False) -> None:
    """Print one run's figures, or a summary of several, always with their protocol."""
    if as_json:
        say(json.dumps(figures, indent=2))
        return
    runs = figures.get("splits", [figures])
    several_seeds = len({each["seed"] for each in runs}) > 1
    for each in runs:
        seed = f", seed {each['seed']}" if several_seeds else ""
        queries = counted(each["queries"], "query")
        if unmatched := each["unmatched_queries"]:
            queries += f" (and {unmatched:,} with no match)"
        say(f"{each['protocol']}{seed}: {queries}, gallery of {each['gallery']:,}")
        say(_ranking_line(each))
    if len(runs) > 1:
        say(f"mean ± deviation over {figures['over']}\n{_ranking_line(figures)}")
    if "eer" in figures:
        say(_verification_line(figures))
    if figures["used_pictures"]:
        say("Training used pictures as well as events.")


def _ranking_line(figures: dict[str, Any]) -> str:
    from eventreid_data.evaluation.summaries import mean_and_deviation
    from eventreid_data.metrics import RANKS

    rule = figures["ap"]
    other_rule = "trapezoid" if rule == "step" else "step"
    main, other = (mean_and_deviation(figures, f"map_{each}") for each in (rule, other_rule))
    ranks = "  ".join(f"Rank-{k} {mean_and_deviation(figures, f'rank{k}')}" for k in RANKS)
    return f"  mAP {main} by {rule}s ({other} by {other_rule}s)  {ranks}"


def _verification_line(figures: dict[str, Any]) -> str:
    from eventreid_data.evaluation.summaries import mean_and_deviation

    errors, matched = (mean_and_deviation(figures, name) for name in ("eer", "match_rate"))
    line = f"  equal error rate {errors}%  match rate {matched}% at 1% false accepts"
    if "threshold" in figures:
        line += f" (similarity above {figures['threshold']:.3f})"
    return line
