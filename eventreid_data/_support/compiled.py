"""How every numba kernel here is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., object])


class _OptionalCache(FunctionCache):
    """A cache only saves time, so a full disk must not stop the work."""

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]
        except OSError:
            with suppress(OSError):
                # Otherwise its index could point to code from an older source.
                self.flush()  # type: ignore[no-untyped-call]


def kernel(function: Function) -> Function:
    """Compile on first use, without Python's division check, which would stop vectorisation.

    The result is cached beside the source, or else in the home folder. Where neither can be
    written, each process compiles anew. Nothing checks indices inside a kernel: its caller, or
    the kernel itself, has to.
    """
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # numba found no folder that it can write
        # This is all that `cache=True` does, but with our own class.
        compiled._cache = _OptionalCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, compiled)
