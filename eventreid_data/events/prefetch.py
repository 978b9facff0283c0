"""Asking the processor for events before they are needed."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

EVENTS_AHEAD = 256


@intrinsic
def prefetch(typing_context: Any, events: Any, index: Any) -> Any:
    """In a kernel, start loading `events[index]`. An index past the end does no harm."""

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
