"""The innermost loops of scoring, written as vector instructions for a block of taxa."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# Taxa are scored this many at a time: their table stays in the processor's cache.
LANES = 64
# Table entries are below 2**24, so this many rows can be summed in 32 bits.
LARGEST_ENTRY = 2**24 - 1
ROWS_PER_SUM = 127


@intrinsic
def exchange_rows(
    typing: Any,
    totals: Any,
    table: Any,
    row_of: Any,
    added: Any,
    removed: Any,
    start: Any,
    stop: Any,
) -> Any:
    """`totals += table[row_of[added[i]]] - table[row_of[removed[i]]]` for i in start..stop.

    Written as plain loops, numba stores the sums after every row and is several times slower.
    `totals` is float64, `table` is int32, and both are LANES wide.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        totals, table, row_of, added, removed = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:5], values)
        )
        integers, floats = (
            ir.VectorType(kind, LANES) for kind in (ir.IntType(32), ir.DoubleType())
        )

        def item(array: Any, index: Any) -> Any:
            return builder.zext(builder.load(builder.gep(array, [index])), cgutils.intp_t)

        def row(features: Any, index: Any) -> Any:
            rows = builder.bitcast(table, integers.as_pointer())
            return builder.load(builder.gep(rows, [item(row_of, item(features, index))]), align=4)

        sums = cgutils.alloca_once_value(builder, ir.Constant(integers, None))
        with cgutils.for_range(builder, values[6], start=values[5]) as loop:
            change = builder.sub(row(added, loop.index), row(removed, loop.index))
            builder.store(builder.add(builder.load(sums), change), sums)
        target = builder.bitcast(totals, floats.as_pointer())
        change = builder.sitofp(builder.load(sums), floats)
        builder.store(builder.fadd(builder.load(target, align=8), change), target, align=8)
        return context.get_dummy_value()

    return types.void(totals, table, row_of, added, removed, types.intp, types.intp), generate


@intrinsic
def largest_sum(typing: Any, block: Any, row: Any, offsets: Any) -> Any:
    """`max(block[row] + offsets)`, for float64 arrays that are LANES wide."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = ir.VectorType(ir.DoubleType(), LANES).as_pointer()
        block, offsets = (
            builder.bitcast(context.make_array(kind)(context, builder, value).data, pointer)
            for kind, value in zip(signature.args[::2], values[::2])
        )
        own = builder.load(builder.gep(block, [values[1]]), align=8)
        sums = builder.fadd(own, builder.load(offsets, align=8))
        while sums.type.count > 1:
            half = sums.type.count // 2
            picks = ir.VectorType(ir.IntType(32), half)
            left, right = (
                builder.shuffle_vector(sums, sums, picks(list(range(first, first + half))))
                for first in (0, half)
            )
            sums = builder.select(builder.fcmp_ordered(">", left, right), left, right)
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float64(block, types.intp, offsets), generate


@intrinsic
def set_bits(typing: Any, word: Any) -> Any:
    """How many bits of a 64-bit word are 1."""
    return types.int64(types.uint64), lambda context, builder, _, values: builder.ctpop(values[0])
