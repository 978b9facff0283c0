"""Random numbers for the kernels. Each is a function of a key and a counter, with no state."""

from functools import lru_cache

import numpy as np

from .._support.arrays import Array
from .._support.compiled import kernel

NORMAL_PLACES = 1 << 16
"""How many places in the table of normals a draw may start from."""

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@lru_cache(maxsize=2)
def normal_table(pixel_count: int) -> Array:
    """Standard normals, `NORMAL_PLACES` more than there are pixels.

    Reading them from a random place is many times cheaper than drawing one for each pixel.
    """
    size = pixel_count + NORMAL_PLACES
    return np.random.default_rng(0).standard_normal(size, dtype=np.float32)


@kernel
def random_bits(key: np.uint64, counter: int) -> np.uint64:
    """64 random bits, by SplitMix64."""
    bits = key + np.uint64(counter) * _GOLDEN_GAMMA
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def uniform(key: np.uint64, counter: int) -> float:
    """A number in [0, 1)."""
    return float(random_bits(key, counter) >> np.uint64(11)) * 2.0**-53


@kernel
def _quick_bits(key: np.uint64, counter: int) -> np.uint32:
    """32 random bits, by MurmurHash3's final mix. In 32-bit arithmetic a loop of these vectorises.

    Half of the key enters midway, so that two keys do not give one stream with a shift.
    """
    bits = np.uint32(np.uint32(counter) * np.uint32(0x9E3779B9) + np.uint32(key))
    bits = np.uint32((bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(bits + np.uint32(key >> np.uint64(32)))
    bits = np.uint32((bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(bits ^ (bits >> np.uint32(16)))


@kernel
def uniform_pair(key: np.uint64, counter: int) -> tuple[np.float32, np.float32]:
    """Two numbers in [0, 1) from one draw. They are independent but for their last 8 bits of 24."""
    bits = _quick_bits(key, counter)
    swapped = np.uint32(bits << np.uint32(16) | bits >> np.uint32(16))
    first, second = np.int32(bits >> np.uint32(8)), np.int32(swapped >> np.uint32(8))
    return np.float32(first) * np.float32(2.0**-24), np.float32(second) * np.float32(2.0**-24)
