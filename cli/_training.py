"""A flag for each training setting, made from the settings' own descriptions."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import click
import cloup

from eventreid_data.models.options import Option
from eventreid_data.models.recipes import Rule
from eventreid_data.models.registry import MODELS, SHARED_OPTIONS, model_spec
from eventreid_data.training.settings import OPTIONS

from . import _options as options

_GROUPS = {
    "What to train": ("model", "recipe", "from_run", "pretrained", "weights", "seed"),
    "Who to train on": ("split", "validation_people", "eval_every", "keep_best"),
    "The input": (
        *("modality", "height", "width", "clip_len", "people_per_batch", "clips_per_person"),
        *("augment", "virtual_motion"),
    ),
    "Optimising": (
        *("epochs", "epoch_steps", "optimiser", "lr", "schedule", "lr_step", "lr_factor"),
        *("weight_decay", "precision"),
    ),
    "The losses": (
        *("triplet", "unit_triplet", "margin", "triplet_weight", "ce_weight", "label_smoothing"),
    ),
}
_METAVARS = {"from_run": "RUN", "weights": "FILE", "model": "NAME", "augment": "NAMES"}


def _flag(option: Option, default: Any, owners: Iterable[str] = ()) -> Any:
    """Left out, a flag is None, and so does not override the recipe or the settings file."""
    flag = "--from" if option.name == "from_run" else f"--{option.name.replace('_', '-')}"
    meaning = option.meaning + (f" For {', '.join(owners)}." if owners else "")
    if shown := _shown(default):
        meaning += f"  [default: {shown}]"
    if option.kind is bool:
        both = f"{flag}/--no-{flag[2:]}"
        return cloup.option(both, option.name, default=None, help=meaning, show_default=False)
    kind = click.Choice(option.choices) if option.choices else option.kind
    return cloup.option(
        flag, option.name, type=kind, help=meaning, metavar=_METAVARS.get(option.name)
    )


def _shown(default: Any) -> str:
    if default is None or isinstance(default, Rule):
        return "by the data"
    if isinstance(default, bool):
        return "on" if default else "off"
    return f"{default:.3g}" if isinstance(default, float) else str(default)


def _model_flags() -> list[Any]:
    owners: dict[str, list[str]] = {}
    found: dict[str, Option] = {}
    for spec in MODELS.values():
        for name, option in spec.own_options.items():
            if option.meaning and name not in OPTIONS:
                found.setdefault(name, option)
                owners.setdefault(name, []).append(spec.name)
    return [_flag(option, option.default, owners[name]) for name, option in found.items()]


def setting_flags(*left_out: str, **replaced: Any) -> Callable[[options.Command], options.Command]:
    """The groups of flags, without those `left_out`, and with some `replaced` by the command's."""
    recipe = model_spec(OPTIONS["model"].default).recipe(OPTIONS["recipe"].default)

    def flags(described: dict[str, Option], names: Iterable[str]) -> list[Any]:
        return [
            replaced.get(name) or _flag(described[name], recipe.get(name, described[name].default))
            for name in names
            if name not in left_out
        ]

    return options.group(
        *(cloup.option_group(title, *flags(OPTIONS, names)) for title, names in _GROUPS.items()),
        cloup.option_group("Settings of every network", *flags(SHARED_OPTIONS, SHARED_OPTIONS)),
        cloup.option_group("Settings of some networks", *_model_flags()),
    )


def given(values: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed."""
    return {name: value for name, value in values.items() if value is not None}


def split_or_all(ctx: click.Context, param: click.Parameter, text: str | None) -> int | str | None:
    """Read `--split`."""
    return text if text in (None, "all") else click.IntRange(min=0)(text, param, ctx)


def seed_list(ctx: click.Context, param: click.Parameter, text: str | None) -> list[int]:
    """Read `--seed 0,1,2`."""
    seeds = [click.INT(each, param, ctx) for each in options.comma_list(ctx, param, text)]
    if len(set(seeds)) < len(seeds):
        raise click.BadParameter("a seed is given twice")
    return seeds


def named_values(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> dict[str, Any]:
    """Read `--set NAME=VALUE`. A value is a number, true, false or a list as in JSON, or text."""
    values = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals:
            raise click.BadParameter(f"{text} is not of the form NAME=VALUE")
        name = name.strip().replace("-", "_")
        try:
            values[name] = json.loads(value.lower() if value in ("True", "False") else value)
        except ValueError:
            values[name] = value
    return values
