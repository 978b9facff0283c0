"""Event frames as PNG files. An export may write a million, so this is built for speed."""

import struct
from functools import cache

import numpy as np
from isal import isal_zlib

from .._support.arrays import Array, Image
from .._support.compiled import kernel
from ..events.render import render

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BIT_DEPTH, _TRUE_COLOUR = 8, 2


def frame_as_png(frame: Array) -> bytes:
    """The picture that `render` gives, as the bytes of a file.

    Event frames have nothing smooth in them, so PNG's row filters would only make them larger.
    """
    _, height, width = frame.shape
    rows = np.zeros((height, 1 + 3 * width), np.uint8)  # each starts with its filter: 0, or none
    if frame.dtype == np.uint8:
        _paint(frame, _colours(), rows)
    else:
        rows[:, 1:] = render(frame).reshape(height, -1)
    header = struct.pack(">IIBB3x", width, height, _BIT_DEPTH, _TRUE_COLOUR)
    pixels = isal_zlib.compress(rows.data, 1)
    return _SIGNATURE + _chunk(b"IHDR", header) + _chunk(b"IDAT", pixels) + _chunk(b"IEND", b"")


def _chunk(name: bytes, body: bytes) -> bytes:
    checksum = isal_zlib.crc32(name + body)
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", checksum)


@cache
def _colours() -> Image:
    """At `[off, on]`, the colour of a pixel with those counts."""
    return np.ascontiguousarray(render(np.indices((256, 256), np.uint8)))


@kernel
def _paint(counts: Array, colours: Image, rows: Array) -> None:
    for y in range(counts.shape[1]):
        row = rows[y, 1:]
        for x in range(counts.shape[2]):
            off, on = counts[0, y, x], counts[1, y, x]
            for channel in range(3):
                row[3 * x + channel] = colours[off, on, channel]
