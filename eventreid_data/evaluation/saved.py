"""Scores kept with their run, so that `compare` needs neither the store nor the network."""

import hashlib
import json
import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._support.files import checksum, write_text
from .settings import ScoreSettings

if TYPE_CHECKING:
    from ..training.runs import Run

SCORES = "scores"
_VERSION = 1

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SavedScore:
    """One run's score under one protocol on one store.

    Attributes:
        figures: What `Evaluation.figures()` gives.
        settings: The `ScoreSettings`, with nothing left as None.
        by_default: The names of the settings that have the value that None stands for.
        store: The store's digest.
        store_name: The name of its folder.
        own_store: Whether the store lay where the run's training data did.
        frames: The store's settings that shape its frames, for telling runs apart.
        test: A digest of the footage, labels and conditions. Equal tests can be compared.
        by_person: For each person, by a hash, the sum of their queries' AP and their number.
    """

    figures: dict[str, Any]
    settings: dict[str, Any]
    by_default: list[str]
    store: str
    store_name: str
    own_store: bool
    frames: dict[str, Any]
    test: str
    by_person: dict[str, list[float]]

    def answers(self, asked: ScoreSettings) -> bool:
        """Whether scoring with these settings would give this score."""
        return all(
            name in self.by_default if value is None else value == self.settings[name]
            for name, value in asdict(asked).items()
            if name != "other_people"
        )


def digest(*contents: object) -> str:
    """A short hash of plain values."""
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()[:16]


def save_score(run: "Run", saved: SavedScore) -> None:
    """Keep a score beside the run's checkpoint. A read-only run is scored all the same."""
    path = _folder(run) / f"{digest(saved.store, saved.settings)}.json"
    record = {"version": _VERSION, "checkpoint": checksum(run.checkpoint)} | vars(saved)
    try:
        path.parent.mkdir(exist_ok=True)
        write_text(path, json.dumps(record, indent=1) + "\n")
    except OSError as error:
        _log.warning(f"The scores were not saved with the run: {error}")


def saved_scores(run: "Run", asked: ScoreSettings) -> list[SavedScore]:
    """The scores of the run's present weights under these settings, the newest first."""
    weights = checksum(run.checkpoint)
    found = []
    for path in sorted(_folder(run).glob("*.json"), key=lambda each: -each.stat().st_mtime_ns):
        try:
            record = dict(json.loads(path.read_bytes()))
            if (record.pop("version"), record.pop("checkpoint")) == (_VERSION, weights):
                found.append(SavedScore(**record))
        except (ValueError, TypeError, KeyError):
            _log.warning(f"{path} is not a score that eventreid saved, and is left out.")
    return [each for each in found if each.answers(asked)]


def _folder(run: "Run") -> Path:
    """A lone checkpoint may lie among others, so its scores' folder bears its name."""
    return run.path / SCORES if run.path.is_dir() else run.path.with_suffix(f".{SCORES}")
