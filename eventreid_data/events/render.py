"""Event frames as pictures: ON in red and OFF in blue, on white."""

import numpy as np

from .._support.arrays import Array, Image

# Each further event darkens a pixel by a fixed share, so that no frame needs a scale of its own.
_LIGHT_LEFT = np.rint(255 * 0.55 ** np.arange(16)).astype(np.uint8)


def render(frame: Array) -> Image:
    """`(2, H, W)` counts, or a signed voxel grid, as `(H, W, 3)` RGB."""
    if frame.dtype.kind == "f":
        falls, rises = -frame.clip(max=0).sum(0), frame.clip(min=0).sum(0)
        frame = np.rint([falls, rises])
    off, on = _LIGHT_LEFT.take(frame.clip(max=15).astype(np.uint8))
    return np.stack([off, np.minimum(off, on), on], axis=-1)
