"""The entry point. Commands import the library inside their bodies, which keeps `--help` quick."""

import pkgutil
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from eventreid_data.errors import InputError


class Commands(click.Group):
    """Each module here whose name has no leading underscore holds the command of that name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
        return [name for name in names if name != "main" and not name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f".{cmd_name}", __package__), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe leaves
        except (InputError, OSError) as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="eventreid")
def main() -> None:
    """Person re-identification with event cameras. Start with `eventreid demo`."""
