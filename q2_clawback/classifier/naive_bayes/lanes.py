"""The innermost loops of scoring, written as vector instructions for a block of taxa."""

from functools import partial
from math import factorial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...compiled import are_arrays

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

    indices = [(kind, types.uint32) for kind in (row_of, added, removed)]
    if not are_arrays((totals, types.float64), (table, types.int32), *indices):
        return None
    return types.void(totals, table, row_of, added, removed, types.intp, types.intp), generate


def _row_plus_offsets(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """`block[row] + offsets`, from those three first arguments: float64, and LANES wide."""
    pointer = ir.VectorType(ir.DoubleType(), LANES).as_pointer()
    block, offsets = (
        builder.bitcast(context.make_array(kind)(context, builder, value).data, pointer)
        for kind, value in zip(signature.args[:3:2], values[:3:2])
    )
    own = builder.load(builder.gep(block, [values[1]]), align=8)
    return builder.fadd(own, builder.load(offsets, align=8))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _reduced(builder: Any, vector: Any, combine: Any) -> Any:
    while vector.type.count > 1:
        half = vector.type.count // 2
        picks = ir.VectorType(ir.IntType(32), half)
        halves = (picks(list(range(first, first + half))) for first in (0, half))
        vector = combine(*[builder.shuffle_vector(vector, vector, pick) for pick in halves])
    return builder.extract_element(vector, ir.IntType(32)(0))


@intrinsic
def largest_sum(typing: Any, block: Any, row: Any, offsets: Any) -> Any:
    """`max(block[row] + offsets)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = _row_plus_offsets(context, builder, signature, values)
        return _reduced(builder, sums, partial(_larger, builder))

    if not are_arrays((block, types.float64), (offsets, types.float64)):
        return None
    return types.float64(block, types.intp, offsets), generate


@intrinsic
def exponentiate(typing: Any, block: Any, row: Any, offsets: Any, peak: Any, out: Any) -> Any:
    """`out[:] = exp(block[row] + offsets - peak)` in float32, and its sum.

    The library's exp is not vectorised. This is a Taylor series of the 32nd root, squared five
    times: good to about 4e-6 for the exponents that matter, which are at most 0.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        singles, zero = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)(0)

        def constant(value: float) -> Any:
            return singles([ir.FloatType()(value)] * LANES)

        sums = _row_plus_offsets(context, builder, signature, values)
        peak = builder.insert_element(sums, values[3], zero)
        peak = builder.shuffle_vector(peak, peak, ir.VectorType(zero.type, LANES)(None))
        gaps = builder.fptrunc(builder.fsub(sums, peak), singles)
        root = builder.fmul(_larger(builder, gaps, constant(-40)), constant(1 / 32))
        powers, fused = constant(1 / factorial(7)), ["contract"]
        for degree in reversed(range(7)):
            product = builder.fmul(powers, root, flags=fused)
            powers = builder.fadd(product, constant(1 / factorial(degree)), flags=fused)
        for _ in range(5):
            powers = builder.fmul(powers, powers)
        out = context.make_array(signature.args[4])(context, builder, values[4]).data
        builder.store(powers, builder.bitcast(out, singles.as_pointer()), align=4)
        return _reduced(builder, powers, builder.fadd)

    if not are_arrays((block, types.float64), (offsets, types.float64), (out, types.float32)):
        return None
    return types.float32(block, types.intp, offsets, types.float64, out), generate
