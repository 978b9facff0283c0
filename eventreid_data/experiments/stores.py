"""The stores that experiments run on: given, or converted from dataset folders when needed."""

from dataclasses import dataclass, field
from pathlib import Path

from ..degrade import LineBlur
from ..errors import InputError, require_choice
from ..pipeline.convert import convert
from ..pipeline.event_reid import SOURCE as EVENT_REID
from ..pipeline.event_reid import convert_event_reid
from ..pipeline.settings import ConvertSettings, WorkOptions
from ..store.reader import Store, open_store

DATASETS = ("mars", "prid", "ilids", EVENT_REID)
NAMES = (*DATASETS, "prid-blurred", "ilids-blurred")
ANY = "*"


@dataclass(frozen=True)
class Data:
    folders: dict[str, Path] = field(default_factory=dict)
    """By dataset: its own folder, to convert."""
    stores: dict[str, Path] = field(default_factory=dict)
    """By a name in `NAMES`: a store that stands in for it. `ANY` stands in for all the others."""

    def __post_init__(self) -> None:
        for name in self.folders:
            require_choice("a dataset", name, DATASETS)
        for name in self.stores.keys() - {ANY}:
            require_choice("a store's name", name, NAMES)

    def path(self, name: str, output: Path) -> Path | None:
        if name in self.stores:
            return self.stores[name]
        converted = name.removesuffix("-blurred") in self.folders
        return output / "stores" / name if converted else self.stores.get(ANY)

    def open(self, name: str, output: Path, progress: bool) -> Store:
        path, dataset = self.path(name, output), name.removesuffix("-blurred")
        if path is None:
            raise InputError(f"no data for {name}; pass --data {dataset}=FOLDER or --store STORE")
        if path in self.stores.values():
            return open_store(path)
        root, options = self.folders[dataset], WorkOptions(progress=progress)
        if dataset == EVENT_REID:
            return convert_event_reid(root, path, options=options)
        # Table 9 trains on RGB, and its two datasets are small enough to keep it always.
        blur = (LineBlur(),) if dataset != name else ()
        settings = ConvertSettings(degradations=blur, keep_rgb=dataset != "mars")
        return convert(dataset, root, path, settings, options)
