"""Edit distances within a band of 64 diagonals, for many entries side by side.

This is the bit-vector algorithm of Myers (1999) in the diagonal form of Hyyrö (2003). It is written
as vector instructions, because in plain loops numba stores the state at every base.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...compiled import are_arrays

LANES = 32
# A, C, G, T, and a row of ones for a read's letter that can be anything.
ROWS = 5


@intrinsic
def fill_bands(typing: Any, codes: Any, length: Any, windows: Any, least: Any) -> Any:
    """`least[lane]` becomes the distance from `codes[:length]` to the best stretch of a lane.

    `windows` is words by ROWS by LANES. Its bits say where the entry can be each base, starting
    32 places before the read.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        codes, windows, least = (
            context.make_array(signature.args[at])(context, builder, values[at]).data
            for at in (0, 2, 3)
        )
        word = ir.IntType(64)
        vector, both, either = ir.VectorType(word, LANES), builder.and_, builder.or_
        zero, one = vector(None), vector([1] * LANES)
        rows = builder.bitcast(windows, vector.as_pointer())
        funnel = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fshr.v{LANES}i64"
        )

        def spread(value: Any) -> Any:
            first = builder.insert_element(zero, value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, zero, ir.VectorType(ir.IntType(32), LANES)(None))

        def change(cell: Any, operation: Any, value: Any) -> None:
            builder.store(operation(builder.load(cell), value), cell)

        # How the distance rises and falls down the band, and its value along the band's top edge.
        rises, falls = (cgutils.alloca_once_value(builder, zero) for _ in range(2))
        distance = cgutils.alloca_once_value(builder, spread(values[1]))
        with cgutils.for_range(builder, values[1]) as loop:
            code = builder.zext(builder.load(builder.gep(codes, [loop.index])), word)
            row = builder.add(builder.mul(builder.lshr(loop.index, word(6)), word(ROWS)), code)
            high, low = (
                builder.load(builder.gep(rows, [builder.add(row, word(n))]), align=8)
                for n in (ROWS, 0)
            )
            match = builder.call(funnel, [high, low, spread(loop.index)])
            rise, fall = builder.load(rises), builder.load(falls)
            free = either(
                builder.xor(builder.add(both(match, rise), rise), rise), either(match, fall)
            )
            rise_across, below = (
                either(fall, builder.not_(either(rise, free))),
                builder.lshr(free, one),
            )
            builder.store(either(both(rise, free), builder.not_(either(below, rise_across))), rises)
            builder.store(both(below, rise_across), falls)
            change(distance, builder.sub, both(free, one))

        best = cgutils.alloca_once_value(builder, builder.load(distance))
        with cgutils.for_range(builder, word(63)):
            step = builder.sub(*(both(builder.load(cell), one) for cell in (rises, falls)))
            change(distance, builder.add, step)
            here, before = builder.load(distance), builder.load(best)
            builder.store(
                builder.select(builder.icmp_signed("<", here, before), here, before), best
            )
            for cell in rises, falls:
                change(cell, builder.lshr, one)
        builder.store(builder.load(best), builder.bitcast(least, vector.as_pointer()), align=8)
        return context.get_dummy_value()

    if are_arrays((codes, types.uint8), (windows, types.uint64), (least, types.int64)):
        return types.void(codes, types.intp, windows, least), generate
