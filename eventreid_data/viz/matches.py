"""A search as a picture: the query, and then its matches."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import PIL.Image

from .._support.arrays import Image
from .._support.files import new_file, require_new
from ..errors import InputError
from ..events.render import render
from ..store.reader import Store
from ..store.schema import StoredTracklet
from .previews import sheet, spread

if TYPE_CHECKING:
    from ..evaluation.search import Match

_ENDINGS = (".png", ".jpg", ".jpeg")
_FRAMES_SHOWN = 4
_TILE_SIZE = (64, 128)


def require_picture(path: Path, overwrite: bool) -> None:
    """Refuse a place where no picture can be written, before the work is done."""
    if path.suffix.lower() not in _ENDINGS:
        raise InputError(f"{path}: must end in one of {', '.join(_ENDINGS)}")
    require_new(path, overwrite)


def draw_matches(
    store: Store,
    query: StoredTracklet,
    matches: "Sequence[Match]",
    path: str | Path,
    overwrite: bool = False,
) -> None:
    """Draw a few event frames of a query and of each of its matches.

    Args:
        store: The store that holds the query.
        query: The tracklet that was searched for.
        matches: What `search` found.
        path: The PNG or JPEG file to write.
        overwrite: Replace that file if it exists.
    """
    require_picture(Path(path), overwrite)
    tiles = [(f"query: {query.key}", _frames(store, query))]
    for rank, match in enumerate(matches, 1):
        elsewhere = f"{match.store.path.name}: " if match.store.path != store.path else ""
        caption = f"{rank}. {elsewhere}{match.tracklet.key} ({match.distance:.3f})"
        tiles.append((caption, _frames(match.store, match.tracklet)))
    page = sheet("The nearest tracklets, with their distances", tiles)
    with new_file(Path(path), overwrite) as partial:
        PIL.Image.fromarray(page).save(partial)


def _frames(store: Store, tracklet: StoredTracklet) -> Image:
    """Stores differ in size, so every frame is brought to one."""
    width, height = _TILE_SIZE
    strip = PIL.Image.new("RGB", (_FRAMES_SHOWN * width, height), "white")
    for place, index in enumerate(spread(tracklet.frame_count, _FRAMES_SHOWN)):
        frame = PIL.Image.fromarray(render(store.frames(tracklet.key, [index])[0]))
        strip.paste(frame.resize(_TILE_SIZE), (place * width, 0))
    return np.asarray(strip)
