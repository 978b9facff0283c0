"""The stores that experiments run on: given, or converted from dataset folders when needed."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..degrade import LineBlur
from ..errors import InputError, require_choice
from ..evaluation.ranks import is_first_rank
from ..pipeline.convert import convert
from ..store.reader import Store, open_store

# RGB is kept where some row trains on it. EvReID's size is the one that its authors use.
_CONVERSION: dict[str, dict[str, Any]] = {
    "mars": {},
    "prid": {"keep_rgb": True},
    "ilids": {"keep_rgb": True},
    "event-reid": {},
    "evreid": {"keep_rgb": True, "height": 256, "width": 128},
}
DATASETS = tuple(_CONVERSION)
NAMES = (*DATASETS, "prid-blurred", "ilids-blurred")
ANY = "*"
_POLL_S = 1


@dataclass(frozen=True)
class Data:
    """Where an experiment finds each dataset.

    Args:
        folders: By a name in `DATASETS`, the dataset's own folder, which is converted.
        stores: By a name in `NAMES`, a store that stands in for it. `ANY` stands for all others.
    """

    folders: dict[str, Path] = field(default_factory=dict)
    stores: dict[str, Path] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in self.folders:
            require_choice("a dataset", name, DATASETS)
        for name in self.stores.keys() - {ANY}:
            require_choice("a store's name", name, NAMES)

    def path(self, name: str, output: Path) -> Path | None:
        """Where the store for `name` is or will be. None if there is no data for it."""
        if name in self.stores:
            return self.stores[name]
        if name.removesuffix("-blurred") in self.folders:
            return output / "stores" / name
        return self.stores.get(ANY)

    def open(self, name: str, output: Path, progress: bool) -> Store:
        """The store for `name`, converted first if need be."""
        path, dataset = self.path(name, output), name.removesuffix("-blurred")
        if path is None:
            raise InputError(
                f"there is no data for {name}; pass `data={dataset}=FOLDER` or `store`"
            )
        if path in self.stores.values():
            return open_store(path)
        if not is_first_rank():
            return _once_converted(path)
        settings = dict(_CONVERSION[dataset])
        if name.endswith("-blurred"):
            settings["degradations"] = (LineBlur(),)
        return convert(dataset, self.folders[dataset], path, progress=progress, **settings)


def _once_converted(path: Path) -> Store:
    """Wait for the first rank. A barrier would time out, and torchrun ends us if it fails."""
    while True:
        try:
            return open_store(path)
        except InputError:
            time.sleep(_POLL_S)
