"""The closing words of every command that writes a store."""

import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import click

from ._messages import with_flags

if TYPE_CHECKING:
    from eventreid_data.store.reader import Store


def build_and_report(
    build: Callable[[], "Store"], more: Callable[["Store"], Mapping[str, str]] | None = None
) -> None:
    """Call `build`, and print the store's summary, any `more` rows by label, and the time."""
    from eventreid_data._support.words import duration
    from eventreid_data.store.summary import summary_line, summary_text

    start = time.monotonic()
    store = build()
    click.echo(with_flags(summary_text(store)))
    for label, text in (more(store) if more else {}).items():
        click.echo(summary_line(label, text))
    seconds = time.monotonic() - start
    click.echo(summary_line("took", f"{seconds:.1f} s" if seconds < 10 else duration(seconds)))
