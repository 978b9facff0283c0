"""Cleaning up after `kill` or a closed terminal, as after Ctrl-C."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def cleanup_on_kill() -> Iterator[None]:
    """Let `finally` clauses in the block run, and only then let the signal end the process.

    A signal that the program handles or ignores itself, as under nohup, is left alone.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    ours = [
        each
        for each in _ENDING_SIGNALS
        if in_main_thread and signal.getsignal(each) == signal.SIG_DFL
    ]
    process, received = os.getpid(), list[int]()

    def interrupt(number: int, frame: object) -> None:
        if os.getpid() != process:  # a forked worker, which has nothing of ours to clean up
            _die_of(number)
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    for each in ours:
        signal.signal(each, interrupt)
    try:
        yield
    finally:
        for each in ours:
            signal.signal(each, signal.SIG_DFL)
        if received:
            _die_of(received[0])


def _die_of(number: int) -> None:
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    raise SystemExit(128 + number)  # a container's first process is immune to the signal
