"""Under `torchrun`, every rank does the work and only the first one writes."""

import os


def is_first_rank() -> bool:
    """True also where there are no ranks."""
    return os.environ.get("RANK", "0") == "0"


def wait_for_ranks() -> None:
    """Return once all ranks are here, so that each sees the files that the first one wrote."""
    from torch import distributed

    if distributed.is_available() and distributed.is_initialized():
        distributed.barrier()
