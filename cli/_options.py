"""Options and helpers that any command may use."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click
import cloup
from click.core import ParameterSource

Command = TypeVar("Command", bound=Callable[..., Any])
Values = dict[str, Any]

PATH = click.Path(path_type=Path)
POSITIVE = click.IntRange(min=1)


def group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def output(what: str) -> Callable[[Command], Command]:
    """The required `-o`, with `what` as its help."""
    return cloup.option("-o", "--output", type=PATH, required=True, help=what)


def comma_list(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[str, ...]:
    """Read an option such as `3,7,10`."""
    return tuple(name.strip() for name in (text or "").split(",") if name.strip())


overwrite = cloup.option("--overwrite", is_flag=True, help="Replace an existing output.")
device = cloup.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda", "mps"]),
    default="auto",
    help="Where the network runs. With auto it is a GPU if there is one.",
)
as_json = cloup.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def take(values: Values, *names: str) -> Values:
    """Each `take` function removes its options from `values`."""
    return {name: values.pop(name) for name in names}


def refuse_given(names: Iterable[str], reason: str) -> None:
    """An option that would have no effect is an error, not a silent surprise."""
    context = click.get_current_context()
    for name in names:
        if context.get_parameter_source(name) == ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} {reason}")
