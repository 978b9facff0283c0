"""Which frames of a tracklet make a clip."""

import math
import random

SAMPLINGS = ("random", "even", "all", "parts")


def clip_starts(frame_count: int, clip_len: int) -> list[int]:
    """Consecutive clips that cover every frame. The last one overlaps rather than run over."""
    last = max(0, frame_count - clip_len)
    return [*range(0, last, clip_len), last]


def random_start(frame_count: int, clip_len: int, seed: int) -> int:
    """Where a clip of consecutive frames starts."""
    return random.Random(seed).randint(0, max(0, frame_count - clip_len))


def consecutive(frame_count: int, clip_len: int, start: int) -> list[int]:
    """A tracklet shorter than the clip is repeated from its first frame."""
    return [(start + step) % frame_count for step in range(clip_len)]


def evenly_spread(frame_count: int, clip_len: int) -> list[int]:
    """The middle frame of each of `clip_len` equal parts."""
    if frame_count < clip_len:
        return consecutive(frame_count, clip_len, 0)
    return [(2 * step + 1) * frame_count // (2 * clip_len) for step in range(clip_len)]


def one_of_each_part(frame_count: int, clip_len: int, seed: int | None = None) -> list[int]:
    """EvReID's clip: each part's first frame, or a random one. The last frame pads the parts."""
    length = math.ceil(frame_count / clip_len)
    draws = random.Random(seed)
    offsets = [0 if seed is None else draws.randrange(length) for _ in range(clip_len)]
    return [min(part * length + offset, frame_count - 1) for part, offset in enumerate(offsets)]
