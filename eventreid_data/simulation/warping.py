"""Images between two others, where each pixel blends where it came from with where it is going."""

from functools import lru_cache

import numpy as np

from .._support.arrays import Array, Pixels
from .._support.compiled import kernel

_STILL_PX = 0.15  # slower than this is noise, and resampling would make static texture flicker
_RUN = 128  # pixels that are warped, or passed over, together
_LONGEST_SPAN = 2048  # pixels that are warped in one go, so that their scratch stays in the cache


class Warp:
    """Two grey images and the optical flow `(H, W, 2)` from the first to the second.

    Attributes:
        fastest_px: The length of the longest flow vector.
    """

    def __init__(self, before: Pixels, after: Pixels, flow: Array):
        self._before, self._after = before, after
        self._motion = np.empty((2, before.size), np.float32)
        self.fastest_px = _split_flow(flow.reshape(-1), self._motion)
        self._moving_spans = _moving_spans(self._motion)
        self._squares = _squares(before), _squares(after)

    def at(self, part: float) -> Pixels:
        """The image at `part` of the way, from 0 to 1."""
        return _between(
            self._before,
            self._after,
            self._squares,
            _places(*self._before.shape),
            self._motion,
            self._moving_spans,
            np.float32(part),
        )


@lru_cache(maxsize=2)
def _places(height: int, width: int) -> Array:
    """Each pixel's x and y, as two rows."""
    return np.indices((height, width), np.float32)[::-1].reshape(2, -1).copy()


def _squares(image: Pixels) -> Array:
    """For each pixel, one integer that holds it and its neighbours to the right and below.

    A bilinear sample then takes one load from an arbitrary place, and the rest vectorises.
    """
    squares = np.empty(image.shape, np.uint32 if image.dtype == np.uint8 else np.uint64)
    _pack_squares(image, squares)
    return squares.ravel()


@kernel
def _pack_squares(image: Pixels, squares: Array) -> None:
    (height, width), bits = image.shape, np.iinfo(image.dtype).bits
    for y in range(height):
        upper, lower, row = image[y], image[min(y + 1, height - 1)], squares[y]
        for x in range(width):
            row[x] = np.int64(upper[x]) | np.int64(lower[x]) << 2 * bits
        for x in range(width - 1):
            row[x] |= row[x + 1] << np.uint8(bits)


@kernel
def _split_flow(flow: Array, motion: Array) -> float:
    """Fill `motion` with rows of dx and dy, 0 where a pixel is still. Returns the top speed."""
    across, down, longest = motion[0], motion[1], np.int32(0)
    for i in range(across.size):
        dx, dy = flow[2 * i], flow[2 * i + 1]
        squared = dx * dx + dy * dy
        moves = squared >= np.float32(_STILL_PX**2)
        across[i], down[i] = (dx, dy) if moves else (np.float32(0), np.float32(0))
        # Positive floats are in the order of their bits, and a maximum of integers vectorises.
        longest = max(longest, np.float32(squared).view(np.int32))
    return float(np.sqrt(np.int32(longest).view(np.float32)))


@kernel
def _moving_spans(motion: Array) -> Array:
    """The start and end of each stretch of pixels that moves. Before a fixed camera, few do."""
    across, down = motion[0], motion[1]
    spans, count = np.empty((across.size // _RUN + 1, 2), np.int64), 0
    for start in range(0, across.size, _RUN):
        end, moves = min(start + _RUN, across.size), False
        for i in range(np.uint64(start), np.uint64(end)):
            moves |= (across[i] != 0) | (down[i] != 0)
        if not moves:
            continue
        if count and spans[count - 1, 1] == start and end - spans[count - 1, 0] <= _LONGEST_SPAN:
            spans[count - 1, 1] = end
        else:
            spans[count] = start, end
            count += 1
    return spans[:count]


@kernel
def _sample(
    image: Pixels,
    squares: Array,
    xs: Array,
    ys: Array,
    dxs: Array,
    dys: Array,
    part: np.float32,
    scratch: tuple[Array, Array, Array],
    levels: Array,
) -> None:
    """Sample bilinearly, at each pixel's place plus `part` of its flow."""
    (height, width), (across, corners, fetched), down = image.shape, scratch, levels
    bits, white = np.iinfo(image.dtype).bits, np.iinfo(image.dtype).max
    for i in range(xs.size):
        x = min(np.float32(width - 1), max(np.float32(0), xs[i] + part * dxs[i]))
        y = min(np.float32(height - 1), max(np.float32(0), ys[i] + part * dys[i]))
        left, top = np.int32(x), np.int32(y)
        across[i], down[i] = x - np.float32(left), y - np.float32(top)
        corners[i] = top * np.int32(width) + left
    for i in range(xs.size):
        fetched[i] = squares[corners[i]]
    for i in range(xs.size):
        square = np.int64(fetched[i])
        top_left = np.float32(np.int32(square & white))
        top_right = np.float32(np.int32(square >> bits & white))
        bottom_left = np.float32(np.int32(square >> 2 * bits & white))
        bottom_right = np.float32(np.int32(square >> 3 * bits & white))
        upper = top_left + across[i] * (top_right - top_left)
        lower = bottom_left + across[i] * (bottom_right - bottom_left)
        levels[i] = upper + down[i] * (lower - upper)


@kernel
def _blend(early: Array, late: Array, part: np.float32, blended: Pixels) -> None:
    rest = np.float32(1) - part
    for i in range(blended.size):
        level = rest * np.float32(early[i]) + part * np.float32(late[i])
        blended[i] = np.int32(level + np.float32(0.5))


@kernel
def _between(
    before: Pixels,
    after: Pixels,
    squares: tuple[Array, Array],
    places: Array,
    motion: Array,
    moving_spans: Array,
    part: np.float32,
) -> Pixels:
    between = np.empty_like(before)
    blended = between.reshape(-1)
    _blend(before.reshape(-1), after.reshape(-1), part, blended)
    early, late = np.empty(_LONGEST_SPAN, np.float32), np.empty(_LONGEST_SPAN, np.float32)
    corners, fetched = np.empty(early.size, np.uint32), np.empty(early.size, squares[0].dtype)
    scratch = np.empty_like(early), corners, fetched
    for start, end in moving_spans:
        span = slice(start, end)
        xs, ys, dxs, dys = places[0][span], places[1][span], motion[0][span], motion[1][span]
        _sample(before, squares[0], xs, ys, dxs, dys, -part, scratch, early)
        _sample(after, squares[1], xs, ys, dxs, dys, np.float32(1) - part, scratch, late)
        _blend(early, late, part, blended[span])
    return between
