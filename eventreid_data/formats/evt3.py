"""EVT3 through the `evt3` package: evutils drops the short vectors that faery writes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .._support.arrays import Array, Events
from .._support.compiled import kernel
from .._support.extras import import_extra
from ..events.array import make_events
from .contents import PART_EVENTS

_TIME_HIGH = 0x8
_WRAP_DROP = 256  # about a second; real sensors step back by less
# The decoder sees a wrap only as a sensor writes it, tick by tick, and sparse files skip ticks.
_LAST_AND_FIRST_TICK = np.array([0x8FFF, 0x8000], "<u2")


def evt3_parts(path: Path, header_bytes: int) -> Iterator[Events]:
    decoder = import_extra("evt3", "recordings").Decoder(2048, 2048)
    high = 0
    with path.open("rb") as file:
        file.seek(header_bytes)
        while block := file.read(4 * PART_EVENTS):
            words = np.frombuffer(block, "<u2")
            wraps, high = _wraps(words, high)
            if len(wraps):
                ticks = np.tile(_LAST_AND_FIRST_TICK, len(wraps))
                block = np.insert(words, wraps.repeat(2), ticks).tobytes()
            part = decoder.feed(block)
            yield make_events(part.x, part.y, part.t, part.p, path)


@kernel
def _wraps(words: Array, high: int) -> tuple[Array, int]:
    """Where the 24-bit clock starts over, and its last upper half."""
    places, count = np.empty(len(words), np.int64), 0
    for place, word in enumerate(words):
        if word >> 12 == _TIME_HIGH:
            places[count] = place
            count += high - (word & 0xFFF) > _WRAP_DROP
            high = np.int64(word & 0xFFF)  # type: ignore[assignment]
    return places[:count], high
