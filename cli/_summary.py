"""The closing words of every command that writes a store."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from eventreid_data.store.reader import Store


def build_and_report(build: Callable[[], "Store"]) -> None:
    from eventreid_data.store.summary import summary_text

    start = time.monotonic()
    click.echo(summary_text(build()))
    click.echo(f"{'took':<13}{time.monotonic() - start:,.1f} s")
