"""Printing scores, always with their protocol."""

import json
import os
from typing import Any

import click

_RANKS = ("1", "5", "10", "20")


def is_first_rank() -> bool:
    return os.environ.get("RANK", "0") == "0"


def say(text: str) -> None:
    """Under `torchrun`, only the first rank speaks."""
    if is_first_rank():
        click.echo(text)


def print_scores(figures: dict[str, Any], as_json: bool = False) -> None:
    if as_json:
        say(json.dumps(figures, indent=2))
        return
    for split in figures.get("splits", [figures]):
        unmatched = split["unmatched_queries"]
        say(
            f"{split['protocol']}: {split['queries']:,} queries"
            + (f" ({unmatched:,} more have no match)" if unmatched else "")
            + f", gallery of {split['gallery']:,}\n{_line(split)}"
        )
    if "splits" in figures:
        say(f"mean ± deviation over {len(figures['splits'])} splits\n{_line(figures)}")


def _line(figures: dict[str, Any]) -> str:
    def cell(name: str) -> str:
        spread = f" ± {figures[f'{name}_std']:.1f}" if f"{name}_std" in figures else ""
        return f"{figures[name]:.1f}{spread}"

    other = "trapezoid" if figures["ap"] == "step" else "step"
    ranks = "".join(f"  Rank-{k} {cell(f'rank{k}')}" for k in _RANKS)
    return f"  mAP {cell('map')} by {figures['ap']}s ({cell(f'map_{other}')} by {other}s){ranks}"
