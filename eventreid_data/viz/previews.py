"""`show`: a contact sheet or an animation of a store or a recording."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw

from .._support.arrays import Array, Image
from .._support.files import new_file, require_outside
from .._support.progress import progress_bar
from ..errors import InputError
from ..events.render import render
from ..store.reader import Store, open_store

_STILLS = (".png", ".jpg", ".jpeg")
_ANIMATIONS = (".gif", ".mp4")
_MOST_GIF_FRAMES = 200  # a GIF is built in memory
_MOST_GIF_PIXELS = 200_000_000
_TRACKLETS_SHOWN = 12
_STORE_FPS = 12.5
_SHEET_WIDTH = 1400
_GAP, _CAPTION_HEIGHT, _LETTER_WIDTH, _PAPER = 4, 14, 6, (235, 235, 235)
LEGEND = "ON in red, OFF in blue"

_log = logging.getLogger(__name__)


def show_store(
    store: str | Path | Store,
    path: str | Path,
    keys: Sequence[str] = (),
    frames: int = 8,
    overwrite: bool = False,
    progress: bool = False,
) -> None:
    """Draw tracklets, with any kept colour pictures above their events.

    Args:
        store: The store, or its folder.
        path: A contact sheet (.png, .jpg) or an animation (.gif, .mp4).
        keys: The tracklets. By default, twelve are taken from all over the store.
        frames: How many frames of each a sheet shows, evenly spread.
        overwrite: Replace a file that is there.
        progress: Show a progress bar.
    """
    store, path = open_store(store), Path(path)
    require_outside(path, store.path)
    tracklets = [store.tracklet(key) for key in keys] or store.tracklets
    tracklets = [tracklet for tracklet in tracklets if tracklet.frame_count]
    if not tracklets:
        raise InputError(f"{store.path}: has no frames to show")
    if not keys:
        tracklets = [tracklets[place] for place in spread(len(tracklets), _TRACKLETS_SHOWN)]
    lengths = {tracklet.key: tracklet.frame_count for tracklet in tracklets}
    title = f"{store.source}: {LEGEND}"
    if not is_animation(path):
        tiles = [(key, strip(store, key, spread(count, frames))) for key, count in lengths.items()]
        save(path, [sheet(title, tiles)], 1, overwrite)
        return

    def page(step: int) -> Image:
        advance(1)
        tiles = [(key, strip(store, key, [step % count])) for key, count in lengths.items()]
        return sheet(title, tiles)

    steps = min(_MOST_GIF_FRAMES, max(lengths.values()))
    with progress_bar("Frames", steps, shown=progress) as advance:
        save(path, map(page, range(steps)), _STORE_FPS, overwrite)


def spread(count: int, most: int) -> list[int]:
    """At most `most` places among `count`, evenly apart."""
    shown = min(count, most)
    return [(2 * step + 1) * count // (2 * shown) for step in range(shown)]


def strip(store: Store, key: str, indices: Sequence[int]) -> Image:
    """These frames of a tracklet side by side, below their colour pictures if those were kept."""
    rows: list[Array] = [np.hstack([render(frame) for frame in store.frames(key, indices)])]
    if store.has_rgb:
        rows.insert(0, np.hstack(list(store.rgb(key, store.image_of_frame(key)[list(indices)]))))
    return np.vstack(rows)


def sheet(title: str, tiles: Sequence[tuple[str, Image]]) -> Image:
    """Pictures in rows below a title. Each tile is a caption and an RGB image."""
    cell_height = max(image.shape[0] for _, image in tiles) + _CAPTION_HEIGHT + _GAP
    cell_width = max(96, *(image.shape[1] for _, image in tiles)) + _GAP
    across = min(len(tiles), max(2, _SHEET_WIDTH // cell_width))
    down, top = -(-len(tiles) // across), _CAPTION_HEIGHT + _GAP
    size = (max(320, across * cell_width + _GAP), top + down * cell_height)
    page = PIL.Image.new("RGB", size, _PAPER)
    draw = PIL.ImageDraw.Draw(page)
    draw.text((_GAP, 2), _printable(title), "black")
    for place, (caption, image) in enumerate(tiles):
        x, y = _GAP + place % across * cell_width, top + place // across * cell_height
        draw.text((x, y + 1), _printable(caption)[-(cell_width // _LETTER_WIDTH) :], "black")
        page.paste(PIL.Image.fromarray(image), (x, y + _CAPTION_HEIGHT))
    return np.asarray(page)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def is_animation(path: Path) -> bool:
    """Whether a file's ending asks for an animation, and not a sheet."""
    if path.suffix.lower() not in _STILLS + _ANIMATIONS:
        raise InputError(f"{path}: must end in one of {', '.join(_STILLS + _ANIMATIONS)}")
    return path.suffix.lower() in _ANIMATIONS


def save(path: Path, images: Iterable[Image], fps: float, overwrite: bool) -> None:
    """Write RGB images in the format that `path` ends in. A GIF takes only the first of many."""
    with new_file(path, overwrite) as partial:
        if path.suffix.lower() == ".mp4":
            from ..media.video import write_video  # FFmpeg takes a while to load

            write_video(partial, images, fps)
        elif path.suffix.lower() == ".gif":
            first, *rest = _gif_frames(path, images)
            first.save(partial, save_all=True, append_images=rest, duration=1000 / fps, loop=0)
        else:
            PIL.Image.fromarray(next(iter(images))).save(partial)


def _gif_frames(path: Path, images: Iterable[Image]) -> Iterator[PIL.Image.Image]:
    """With a byte for each pixel, and only as many as fit in memory."""
    for count, image in enumerate(images):
        if count >= _MOST_GIF_FRAMES or count * image[..., 0].size > _MOST_GIF_PIXELS:
            _log.info(f"{path} shows the first {count} frames. An .mp4 would show them all.")
            return
        yield PIL.Image.fromarray(image).quantize(method=PIL.Image.Quantize.FASTOCTREE)
