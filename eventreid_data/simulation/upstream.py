"""The emulator of github.com/SensorsINI/v2e behind the interface of our own simulator."""

import atexit
import logging
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from .._support.arrays import Array, Events, TimedImage
from ..errors import InputError
from ..events.array import join_events, make_events, sort_events
from .sensor import Sensor

_HOW_TO_INSTALL = (
    "pip install --no-deps git+https://github.com/SensorsINI/v2e && "
    "pip install dv-processing easygui engineering-notation screeninfo tqdm"
)


def emulator_class() -> Any:
    """v2e's `EventEmulator`, or an error that says how to install it."""
    logging.getLogger("v2ecore").setLevel(logging.ERROR)  # it looks for a screen at every start
    try:
        from v2ecore.emulator import EventEmulator
    except ImportError as error:
        raise InputError(
            f"`engine='v2e'` needs v2e and Python's tkinter ({error}); run: {_HOW_TO_INSTALL}"
        ) from error
    return EventEmulator


class UpstreamSimulator:
    """v2e seeds and draws from torch's global generator, so run one at a time in a process."""

    def __init__(self, height: int, width: int, sensor: Sensor, seed: int):
        self._size = (height, width)
        self._now_us = self.event_count = 0
        never_zero = seed % (2**31 - 1) + 1  # v2e takes 0 for "unseeded"
        self._emulator = emulator_class()(**asdict(sensor), seed=never_zero, device="cpu")
        atexit.unregister(self._emulator.cleanup)  # which would keep every emulator alive

    def events(self, images: Iterable[TimedImage]) -> Events:
        parts = []
        for t_us, image in images:
            levels = image.astype(np.float32) / (np.iinfo(image.dtype).max // 255)
            rows = self._emulator.generate_events(levels, t_us / 1e6)
            if rows is not None and len(rows):
                times_s, x, y, polarity = rows.T
                stamps = np.rint(times_s.astype(np.float64) * 1e6) - 1
                times = stamps.clip(self._now_us, t_us - 1)
                parts.append(sort_events(make_events(x, y, times, polarity)))
                self.event_count += len(rows)
            self._now_us = t_us
        return join_events(parts)

    def counts(self, images: Iterable[TimedImage]) -> Array:
        events = self.events(images)
        frame = np.zeros((2, *self._size), np.uint32)
        np.add.at(frame, (events["p"].view(np.uint8), events["y"], events["x"]), 1)
        return frame
