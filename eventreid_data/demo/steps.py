"""From pictures to scores on synthetic figures, with no download."""

from pathlib import Path
from typing import TYPE_CHECKING

from .._support.files import folder_record, new_folder
from ..pipeline.convert import convert
from ..pipeline.settings import ConvertSettings, WorkOptions
from ..store.reader import Store
from ..viz.previews import show_store
from .figures import draw_dataset

if TYPE_CHECKING:
    from ..evaluation.protocols import Evaluation

LABEL = "synthetic-demo"
PREVIEW = "preview.png"
_RECORD = ".synthetic.json"  # hidden, or `convert` would report it as left out


def convert_demo(folder: Path, progress: bool = False) -> Store:
    """Fill `folder` with `pictures`, `store` and a preview. What is there already stays."""
    pictures, record = folder / "pictures", {"content": "synthetic figures; no real people"}
    if folder_record(pictures, _RECORD) != record:
        with new_folder(pictures, _RECORD, record, overwrite=False) as partial:
            draw_dataset(partial)
    settings = ConvertSettings(keep_events=True, keep_rgb=True)
    options = WorkOptions(progress=progress)
    store = convert("folder", pictures, folder / "store", settings, options, LABEL)
    if not (folder / PREVIEW).exists():
        show_store(store, folder / PREVIEW)
    return store


def train_demo(store: Store, run: Path, epochs: int, progress: bool = False) -> "Evaluation":
    """Train spike-lite into the folder `run` for so many `epochs`, and score it."""
    from ..evaluation.protocols import evaluate  # torch loads after the workers have forked
    from ..training.loop import train

    return evaluate(train(store, run, model="spike-lite", epochs=epochs, progress=progress))
