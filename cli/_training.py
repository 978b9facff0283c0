"""A flag for each training setting."""

from collections.abc import Callable
from dataclasses import Field, fields
from typing import Any

import click

from eventreid_data.training.settings import TrainSettings

from . import _options as options


def _flag(setting: "Field[Any]") -> Any:
    """Left out, a flag is None, and so does not override the recipe or the settings file."""
    name, facts = setting.name.replace("_", "-"), setting.metadata
    meaning = facts["help"]
    if facts["type"] is bool:
        return click.option(f"--{name}/--no-{name}", default=None, help=meaning, show_default=False)
    kind = click.Choice(facts["choices"]) if "choices" in facts else facts["type"]
    return click.option(f"--{name}", type=kind, help=meaning)


def setting_flags(*left_out: str) -> Callable[[options.Command], options.Command]:
    return options.group(
        *(_flag(each) for each in fields(TrainSettings) if each.name not in left_out)
    )


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def split_or_all(ctx: click.Context, param: click.Parameter, text: str | None) -> int | str | None:
    return text if text in (None, "all") else click.IntRange(min=0)(text, param, ctx)
