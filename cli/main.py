"""The entry point. Commands import the library inside their bodies, which keeps `--help` quick."""

import logging
import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import click
import cloup

from eventreid_data import __version__
from eventreid_data.errors import InputError

from ._messages import with_flags

SECTIONS = {
    "Try it": ("demo",),
    "Make a store of event frames": ("convert", "blur", "simulate", "crop", "accumulate"),
    "Look at your data": ("info", "show", "verify"),
    "Train and score": ("train", "evaluate", "compare", "cost", "reproduce"),
    "Find people": ("link", "label", "relabel", "identify", "embed", "search"),
    "Take it elsewhere": ("export", "share"),
}
"""The commands in the order of the work. Each lives in the module of its name."""


class Commands(cloup.Group):
    """Imports a command only when it is asked for, and shows bad input as one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = [name for section in SECTIONS.values() for name in section]
        return [name for name in names if find_spec(f".{name}", __package__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f".{cmd_name}", __package__), cmd_name)
        return command

    def resolve_command_name(self, ctx: click.Context, name: str) -> str | None:
        return name

    def list_sections(
        self, ctx: click.Context, include_default_section: bool = True
    ) -> list[cloup.Section]:
        return [
            cloup.Section(
                title, [found for name in names if (found := self.get_command(ctx, name))]
            )
            for title, names in SECTIONS.items()
        ]

    def invoke(self, ctx: click.Context) -> Any:
        warnings.formatwarning = lambda message, *_, **__: f"Warning: {with_flags(str(message))}\n"
        library = logging.getLogger("eventreid_data")
        library.handlers, library.propagate = [_Notes()], False
        library.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe leaves
        except (InputError, OSError) as error:
            raise click.ClickException(with_flags(" ".join(str(error).splitlines()))) from error
        except MemoryError as error:
            raise click.ClickException(f"out of memory ({error}); use a smaller size") from error


class _Notes(logging.Handler):
    """Shows what the library has to say beside its results."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(with_flags(record.getMessage()), err=True)


@cloup.group(
    cls=Commands,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    },
)
@click.version_option(__version__, prog_name="eventreid")
def main() -> None:
    """Person re-identification with event cameras. Start with `eventreid demo`."""
