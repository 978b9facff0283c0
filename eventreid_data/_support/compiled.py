"""How every numba kernel here is compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Cached on disk, and without Python's division check, which would stop vectorisation.

    Nothing checks indices inside a kernel: its caller, or the kernel itself, has to.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
