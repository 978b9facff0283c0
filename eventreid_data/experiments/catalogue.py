"""The experiments of `tables.toml`."""

import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any


@dataclass(frozen=True)
class Row:
    label: str
    paper: dict[str, list[float]]
    settings: dict[str, Any] = field(default_factory=dict)
    trained_on: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    metrics: list[str]
    rows: list[Row]

    @property
    def tested_on(self) -> list[str]:
        return list(self.rows[0].paper)


EXPERIMENTS = {
    name: Experiment(name, each["title"], each["metrics"], [Row(**row) for row in each["rows"]])
    for name, each in tomllib.loads(
        files(__package__).joinpath("tables.toml").read_text("utf-8")
    ).items()
}
