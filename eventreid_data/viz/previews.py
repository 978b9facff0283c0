"""`show`: a contact sheet or an animation of a store or a recording."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw

from .._support.arrays import Array, Image
from .._support.files import new_file, require_outside
from ..boxes.frames import sensor_frames, time_span_us
from ..boxes.tracks import Clock
from ..errors import InputError
from ..events.render import render
from ..events.windows import RECORDING_WINDOW_US
from ..formats.readers import EventStream
from ..store.reader import Store

_STILLS = (".png", ".jpg", ".jpeg")
_ANIMATIONS = (".gif", ".mp4")
_MOST_GIF_FRAMES = 200  # a GIF is built in memory
_SHEET_WIDTH = 1400
_GAP, _CAPTION_HEIGHT, _PAPER = 4, 14, (235, 235, 235)


def show_store(
    store: Store, path: Path, keys: Sequence[str] = (), frames: int = 8, overwrite: bool = False
) -> None:
    """These tracklets, or twelve from all over the store, with any kept RGB above the events."""
    require_outside(path, store.path)
    tracklets = [store.tracklet(key) for key in keys] or store.tracklets
    tracklets = [tracklet for tracklet in tracklets if tracklet.frame_count]
    if not tracklets:
        raise InputError(f"{store.path}: has no frames to show")
    tracklets = tracklets if keys else [tracklets[place] for place in spread(len(tracklets), 12)]
    title = f"{store.source}: ON in red, OFF in blue"
    if not _is_animation(path):
        strips = [(t.key, strip(store, t.key, spread(t.frame_count, frames))) for t in tracklets]
        _save(path, [sheet(title, strips)], 1, overwrite)
        return
    steps = range(min(_MOST_GIF_FRAMES, max(tracklet.frame_count for tracklet in tracklets)))
    pages = (
        sheet(title, [(t.key, strip(store, t.key, [step % t.frame_count])) for t in tracklets])
        for step in steps
    )
    _save(path, pages, 12.5, overwrite)


def show_recording(
    stream: EventStream,
    path: Path,
    window_us: int | None = None,
    frames: int = 8,
    overwrite: bool = False,
) -> None:
    """A sheet spreads its frames over the whole recording. A GIF shows only the beginning."""
    animated, (first_us, last_us) = _is_animation(path), time_span_us(stream)
    window_us = window_us or min(RECORDING_WINDOW_US, (last_us - first_us) // frames + 1)
    counts = sensor_frames(stream, Clock(window_us, first_us))
    if animated:
        _save(path, (render(each) for _, each in counts), min(60, 1e6 / window_us), overwrite)
        return
    chosen = spread((last_us - first_us) // window_us + 1, frames)
    tiles = [
        (f"{(first_us + frame * window_us) / 1e6:.4f} s", render(each))
        for frame, each in counts
        if frame in chosen
    ]
    title = f"{stream.path.name}: {window_us / 1000:g} ms a frame, ON in red, OFF in blue"
    _save(path, [sheet(title, tiles)], 1, overwrite)


def spread(count: int, most: int) -> list[int]:
    """At most `most` places among `count`, evenly apart."""
    shown = min(count, most)
    return [(2 * step + 1) * count // (2 * shown) for step in range(shown)]


def strip(store: Store, key: str, indices: Sequence[int]) -> Image:
    rows: list[Array] = [np.hstack([render(frame) for frame in store.frames(key, indices)])]
    if store.has_rgb:
        rows.insert(0, np.hstack(list(store.rgb(key, store.image_of_frame(key)[list(indices)]))))
    return np.vstack(rows)


def sheet(title: str, tiles: Sequence[tuple[str, Image]]) -> Image:
    """Captioned pictures in rows."""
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
        draw.text((x, y + 1), _printable(caption)[-(cell_width // 6) :], "black")
        page.paste(PIL.Image.fromarray(image), (x, y + _CAPTION_HEIGHT))
    return np.asarray(page)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _is_animation(path: Path) -> bool:
    if path.suffix.lower() not in _STILLS + _ANIMATIONS:
        raise InputError(f"{path}: must end in one of {', '.join(_STILLS + _ANIMATIONS)}")
    return path.suffix.lower() in _ANIMATIONS


def _save(path: Path, images: Iterable[Image], fps: float, overwrite: bool) -> None:
    with new_file(path, overwrite) as partial:
        if path.suffix.lower() == ".mp4":
            from ..media.video import write_video  # FFmpeg takes a while to load

            write_video(partial, images, fps)
            return
        first, *rest = map(PIL.Image.fromarray, islice(images, _MOST_GIF_FRAMES))
        first.save(partial, save_all=bool(rest), append_images=rest, duration=1000 / fps, loop=0)
