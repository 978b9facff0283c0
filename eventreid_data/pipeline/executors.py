"""Running independent jobs: in this process, on this machine's cores, or on a cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import wait

import cv2

from .._support.progress import progress_bar
from .cluster import on_ray
from .settings import WorkOptions

Advance = Callable[[int], None]
Job = Callable[[Advance], None]
"""It reports each amount of work that it has done."""

_FORKS = sys.platform == "linux"
_inherited_jobs: list[Job] = []  # filled only inside a forked worker


def usable_cores() -> int:
    """Schedulers such as SLURM grant fewer cores than the machine has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_with_progress(jobs: Sequence[Job], frames: int, options: WorkOptions) -> None:
    """Run every job, in any order. However this ends, it leaves no process behind.

    Args:
        jobs: The jobs. For Ray, and on systems other than Linux, they must pickle.
        frames: The sum of the work that the jobs will report.
        options: Where they run, and whether progress is shown.
    """
    workers = min(options.workers or usable_cores(), len(jobs))
    bar = progress_bar("Frames", frames, shown=options.progress)
    with _one_opencv_thread():
        if workers <= 1 and not options.ray:
            with bar as advance:
                for job in jobs:
                    _run(job, advance)
            return
        running = (
            on_ray([partial(_work_of, job) for job in jobs], options.ray, options.workers)
            if options.ray
            else _on_workers(jobs, workers)
        )
        # The workers start first: a process should not fork once the bar's thread is running.
        with running as results, bar as advance:
            for work in results:
                advance(work)


def _run(job: Job, advance: Advance) -> None:
    try:
        job(advance)
    except cv2.error as error:
        if "Insufficient memory" in str(error) or "bad_alloc" in str(error):
            raise MemoryError("a picture does not fit") from error
        raise


def _work_of(job: Job) -> int:
    amounts: list[int] = []
    _run(job, amounts.append)
    return sum(amounts)


def _work_of_inherited(place: int) -> int:
    return _work_of(_inherited_jobs[place])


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
def _on_workers(jobs: Sequence[Job], workers: int) -> Iterator[Iterator[int]]:
    """Forked workers inherit the jobs, which spares pickling a large store for each of them."""
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("fork" if _FORKS else "spawn")
    pool = ProcessPoolExecutor(workers, context, _prepare_worker, (jobs if _FORKS else (),))
    try:
        futures = [
            pool.submit(_work_of_inherited, place) if _FORKS else pool.submit(_work_of, job)
            for place, job in enumerate(jobs)
        ]
        yield (future.result() for future in as_completed(futures))
    except BrokenProcessPool as error:
        raise ChildProcessError(
            "a worker was killed, perhaps for lack of memory; run the same command to go on, "
            "with fewer `workers` if it happens again"
        ) from error
    except KeyboardInterrupt:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker(jobs: Sequence[Job]) -> None:
    _inherited_jobs[:] = jobs
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    cv2.setNumThreads(1)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)
