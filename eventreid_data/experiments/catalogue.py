"""The experiments of `tables.toml`."""

import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any


@dataclass(frozen=True)
class Row:
    """One network in one table.

    Attributes:
        paper: The published figures on each dataset. Empty for a network that only we have.
        settings: How its training differs from the default.
        trained_on: For each dataset that it is tested on, another to train on.
        paper_only: We do not ship this network, and only quote its figures.
    """

    label: str
    paper: dict[str, list[float]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    trained_on: dict[str, str] = field(default_factory=dict)
    paper_only: bool = False


@dataclass(frozen=True)
class Experiment:
    """One published table. Each row's figures are in the order of `metrics`."""

    name: str
    title: str
    metrics: list[str]
    rows: list[Row]

    @property
    def tested_on(self) -> list[str]:
        """The datasets of its columns."""
        return list(dict.fromkeys(name for row in self.rows for name in row.paper))

    @property
    def trained_rows(self) -> list[Row]:
        """The rows that we can train."""
        return [row for row in self.rows if not row.paper_only]

    @property
    def varied(self) -> set[str]:
        """The training settings that tell its rows apart, and so cannot be overridden."""
        rows = [row.settings for row in self.trained_rows]
        names = {name for row in rows for name in row} - {"pretrained"}
        return {name for name in names if len({row.get(name) for row in rows}) > 1}


def _read_experiments() -> dict[str, Experiment]:
    tables = tomllib.loads(files(__package__).joinpath("tables.toml").read_text("utf-8"))
    return {
        name: Experiment(name, each["title"], each["metrics"], [Row(**row) for row in each["rows"]])
        for name, each in tables.items()
    }


EXPERIMENTS = _read_experiments()
