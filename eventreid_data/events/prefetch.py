"""Asking the processor for events before they are needed."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

EVENTS_AHEAD = 256


def _prefetch(typing_context: Any, events: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(events)(context, builder, arguments[0])
        address = builder.bitcast(
            builder.gep(array.data, [arguments[1]]), ir.IntType(8).as_pointer()
        )
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        for_reading, into_every_cache, as_data = number(0), number(3), number(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", fnty=kind)
        builder.call(function, [address, for_reading, into_every_cache, as_data])
        return context.get_dummy_value()

    return types.void(events, index), generate


prefetch: Callable[..., None] = intrinsic(_prefetch)
"""In a kernel, `prefetch(events, index)` starts to load one. An index past the end does no harm."""
