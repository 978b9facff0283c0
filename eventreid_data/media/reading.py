"""Reading many small files, ahead of their use where the file system is slow to open them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from uuid import UUID, uuid4

from ..errors import InputError

FILES_AHEAD = 128
"""Enough to hide 5 ms of waiting behind pictures that take 50 µs each."""

_BYTES_AHEAD = 64 << 20
_SLOW_S = 0.0002  # several times what handing a file to a thread costs
_SLOW_READS_IN_A_ROW = 3


def read_file(path: str | Path) -> bytes:
    """A file's bytes, or an error that names it."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


class FileReader:
    """Reads files in order. Once they prove slow to come, threads fetch those that come next.

    Files in the page cache are read directly, since threads would only add to their cost.
    """

    def __init__(self) -> None:
        self._identity = uuid4()
        self._slow_reads = 0
        self._files_ahead = FILES_AHEAD
        self._threads: ThreadPoolExecutor | None = None
        self._fetching: dict[str, Future[bytes]] = {}

    def __reduce__(self) -> tuple[Callable[[UUID], "FileReader"], tuple[UUID]]:
        return _reader_in_worker, (self._identity,)

    def close(self) -> None:
        """End the threads now. They also end when the reader is no longer used."""
        if self._threads:
            self._threads.shutdown(cancel_futures=True)

    def read(self, paths: Sequence[str], upcoming: Iterable[str] = ()) -> Iterator[bytes]:
        """The bytes of each of `paths`. `upcoming` is what the next calls will probably ask for."""
        queue: list[str] = []
        requested = 0
        for place, path in enumerate(paths):
            if self._threads:
                if not queue:
                    queue = [*paths, *upcoming]
                    for unwanted in self._fetching.keys() - set(queue):
                        self._fetching.pop(unwanted).cancel()
                until = min(len(queue), place + self._files_ahead)
                for ahead in queue[max(place, requested) : until]:
                    if ahead not in self._fetching:
                        self._fetching[ahead] = self._threads.submit(read_file, ahead)
                requested = until
            fetch = self._fetching.pop(path, None)
            data = fetch.result() if fetch else self._read_and_time(path)
            self._files_ahead = min(FILES_AHEAD, 2 + _BYTES_AHEAD // (len(data) + 1))
            yield data

    def _read_and_time(self, path: str) -> bytes:
        start_s = time.perf_counter()
        data = read_file(path)
        was_slow = time.perf_counter() - start_s > _SLOW_S
        self._slow_reads = self._slow_reads + 1 if was_slow else 0
        if self._slow_reads >= _SLOW_READS_IN_A_ROW and not self._threads:
            self._threads = ThreadPoolExecutor(FILES_AHEAD)
        return data


@lru_cache(maxsize=1)
def _reader_in_worker(identity: UUID) -> FileReader:
    """The jobs of one conversion share a reader in each worker, and so its threads."""
    return FileReader()
