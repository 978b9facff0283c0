"""Small pictures of tracklets, for pages and contact sheets. They show events, never kept RGB."""

import base64
import io
from collections.abc import Sequence

import numpy as np
import PIL.Image

from .._support.arrays import Image
from ..events.render import render
from ..store.reader import Store
from ..store.schema import StoredTracklet
from .previews import spread

_FRAMES_TRIED = 5


def busiest_frame(
    store: Store, tracklet: StoredTracklet, among: Sequence[int] | None = None
) -> Image:
    """The busiest of a few of the tracklet's frames, since a quiet one would show nobody."""
    if not tracklet.frame_count:
        return render(np.zeros((2, store.height, store.width), np.uint8))
    frames = store.frames(tracklet.key, among or spread(tracklet.frame_count, _FRAMES_TRIED))
    return render(max(frames, key=np.count_nonzero))


def data_address(image: Image, format: str = "png") -> str:
    """An RGB picture as a `data:` address, so that a page needs no other file."""
    data = io.BytesIO()
    PIL.Image.fromarray(image).save(data, format)
    return f"data:image/{format};base64,{base64.b64encode(data.getvalue()).decode()}"
