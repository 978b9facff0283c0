"""The Event-ReID dataset to a store."""

from pathlib import Path

from ..formats.options import ReadOptions
from ..sources import event_reid
from ..store.reader import Store
from .ready_made import convert_events
from .settings import StoreSettings, WorkOptions


def convert_event_reid(
    root: str | Path,
    output: str | Path,
    settings: StoreSettings | None = None,
    options: WorkOptions | None = None,
    time_unit: str | None = None,
) -> Store:
    """The same as `convert("event-reid", ...)`. By default each 33.3 ms becomes one frame.

    Args:
        root: The dataset's folder, or the one above it.
        output: The store, a folder.
        settings: The frames' size and windows, and what else to keep.
        options: How the work is done.
        time_unit: The unit of the files' times, such as "ms", if their frames do not fix it.
    """
    dataset = event_reid.read(Path(root), ReadOptions(time_unit=time_unit))
    return convert_events(dataset, "event-reid", output, settings, options)
