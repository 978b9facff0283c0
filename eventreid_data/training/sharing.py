"""A copy of a run that can be passed on: one file, with no names of people and no local paths."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._support.files import new_file
from ..errors import InputError
from ..models.checkpoints import save_checkpoint
from .runs import Run, load_run
from .settings import TrainSettings

_HUB_REPOSITORY = re.compile(r"(hf-hub:)?timm/[\w.-]+")


def share(run: str | Path | Run, output: str | Path, overwrite: bool = False) -> Path:
    """Write a run's weights and settings to one file, which every command takes as a run.

    It keeps hashes of the training footage, so that those people are still never scored.

    Args:
        run: A run's folder or checkpoint.
        output: The file, which ends in `.safetensors`.
        overwrite: Replace that file if it exists.

    Example:
        >>> Embedder(share("my-run", "for-the-paper.safetensors"))
    """
    run, output = load_run(run), Path(output)
    if output.suffix != ".safetensors":
        raise InputError(f"{output}: a shared run is one file, and must end in .safetensors")
    if output.exists() and output.samefile(run.checkpoint):
        raise InputError(f"{output}: is the run itself; name another file")
    settings = {name: _without_path(value) for name, value in run.settings.record().items()}
    if run.settings.from_run:
        settings["from_run"] = "another run"
    shared = replace(
        run,
        settings=TrainSettings.from_record(settings),
        data=replace(run.data, stores=[], names={}, validation_people=[]),
    )
    weights = {f"model/{name}": each for name, each in run.part("model").items()}
    with new_file(output, overwrite) as partial:
        save_checkpoint(partial, weights, shared.record())
    return output


def _without_path(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_path(each) for each in value]
    if isinstance(value, str) and not _HUB_REPOSITORY.fullmatch(value):
        return re.split(r"[/\\]", value)[-1]
    return value
