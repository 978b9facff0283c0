"""What the reader of each file format returns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .._support.arrays import Events

PART_EVENTS = 1 << 18
"""Few enough to stay in the cache, and enough to hide Python's overhead."""


@dataclass(frozen=True)
class Contents:
    format: str
    size: tuple[int, int] | None
    """Height and width, if the file tells."""
    parts: Callable[[], Iterator[Events]]
