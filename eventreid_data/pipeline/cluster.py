"""Running independent jobs on a Ray cluster."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import cv2

from .._support.extras import import_extra
from ..errors import InputError

Result = TypeVar("Result")

_RETRIES = 3


@contextmanager
def on_ray(
    jobs: Sequence[Callable[[], Result]], address: str, workers: int | None
) -> Iterator[Iterator[Result]]:
    """Yield results as they come. Ray runs a job again if its worker dies."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray = import_extra("ray", "ray")
    ours = not ray.is_initialized()
    if ours:
        on_loopback = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
        own_cluster = {"num_cpus": workers} | on_loopback if address == "local" else {}
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own_cluster)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"`ray={address}`: no cluster answers there ({error})") from error
    remote = ray.remote(num_cpus=1, max_retries=_RETRIES)(_call)
    pending = [remote.remote(job) for job in jobs]
    try:
        yield _as_completed(ray, pending)
    finally:
        for reference in pending:
            ray.cancel(reference, force=True)
        if ours:
            ray.shutdown()


def _call(job: Callable[[], Result]) -> Result:
    cv2.setNumThreads(1)
    return job()


def _as_completed(ray: Any, pending: list[Any]) -> Iterator[Any]:
    while pending:
        (done,), pending[:] = ray.wait(pending)
        try:
            yield ray.get(done)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise ChildProcessError(
                f"Ray lost a job ({type(error).__name__}); run the same command to go on"
            ) from error
