"""Choices that come from a registry."""

from collections.abc import Callable

import click


class RegistryChoice(click.Choice[str]):
    """Asks for the names only when it needs them.

    It then sees what a user's own script has registered, and `eventreid --help` imports nothing.
    """

    def __init__(self, names: Callable[[], tuple[str, ...]]):
        self._names = names
        self.case_sensitive = True

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._names()
