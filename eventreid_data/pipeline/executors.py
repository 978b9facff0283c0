"""Running independent jobs: in this process, on this machine's cores, or on a cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import wait
from typing import TypeVar

import cv2

from .cluster import on_ray
from .settings import WorkOptions

Result = TypeVar("Result")


def usable_cores() -> int:
    """Schedulers such as SLURM grant fewer cores than the machine has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def worker_count(options: WorkOptions, jobs: int) -> int:
    return min(options.workers or usable_cores(), jobs)


@contextmanager
def running(
    jobs: Sequence[Callable[[], Result]], options: WorkOptions
) -> Iterator[Iterator[Result]]:
    """Yield the jobs' results as they come. Leaving the block leaves no process behind."""
    workers = worker_count(options, len(jobs))
    with _one_opencv_thread():
        if options.ray:
            with on_ray(jobs, options.ray, options.workers) as results:
                yield results
        elif workers <= 1:
            yield (job() for job in jobs)
        else:
            with _pool(workers) as pool:
                futures: list[Future[Result]] = [pool.submit(job) for job in jobs]
                yield (future.result() for future in as_completed(futures))


@contextmanager
def _one_opencv_thread() -> Iterator[None]:
    """Workers already fill the cores, and OpenCV's threads would not survive a fork."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)


@contextmanager
def _pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(workers, context, _prepare_worker)
    try:
        yield pool
    except BrokenProcessPool as error:
        raise ChildProcessError(
            "a worker was killed, perhaps for lack of memory; run the same command to go on"
        ) from error
    except KeyboardInterrupt:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business
    cv2.setNumThreads(1)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)
