"""The one way that this package compiles a function, and keeps the machine code."""

from __future__ import annotations

import hashlib
import logging
import re
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Callable

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.types import unliteral
from numba.extending import intrinsic

CACHE_LINE = 64
RELATIVE_IMPORT = re.compile(rb"^from (\.+)([\w.]+) import", re.MULTILINE)


def compiled(function: Callable | None = None, **options: Any) -> Any:
    """Compile with numba, release the GIL, and keep the machine code for the next run."""
    if function is None:
        return partial(compiled, **options)
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", **options)
    # Called from compiled code, it would be compiled again for every constant that it is given.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template([*map(unliteral, args)], kws)
    with suppress(RuntimeError):  # Neither the package nor the user's cache folder is writable.
        dispatcher._cache = _Cache(function)
    return dispatcher


# For code that allocates no array. Counting references to shared arrays is slow, and makes threads
# wait for each other.
kernel = partial(compiled, _nrt=False)


@cache
def _fingerprint(module: Path) -> str:
    """Of a module and all that it imports from the package: numba watches only the module."""
    source = module.read_bytes()
    for dots, name in RELATIVE_IMPORT.findall(source):
        imported = module.parents[len(dots) - 1] / f"{name.decode().replace('.', '/')}.py"
        source += _fingerprint(imported).encode()
    return hashlib.sha256(source).hexdigest()[:16]


@cache
def _announce() -> None:
    logging.getLogger(__name__).info("Compiling for this machine: a few seconds, this time only.")


class _Cache(FunctionCache):
    """A damaged file or a full disk costs only the time to compile again."""

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        self.base, stamp = (
            self._impl.filename_base,
            _fingerprint(Path(function.__code__.co_filename)),
        )
        self.current = f"{self.base}.{stamp}"
        self._cache_file = IndexDataCacheFile(self.cache_path, self.current, stamp)

    def load_overload(self, *arguments: Any) -> Any:
        try:
            found = super().load_overload(*arguments)
        except Exception:
            found = None
            self._remove_files()
        if found is None:
            _announce()
        return found

    def save_overload(self, *arguments: Any) -> None:
        try:
            self._remove_files(but=self.current)
            super().save_overload(*arguments)
        except Exception:
            self._remove_files()

    def _remove_files(self, but: str = "/") -> None:
        with suppress(OSError):
            for file in Path(self.cache_path).glob(f"{self.base}.*"):
                if not file.name.startswith(but):
                    file.unlink()


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """An array that starts on a cache line; vector loads that straddle two are twice as slow."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)


def are_arrays(*pairs: tuple[Any, Any]) -> bool:
    """Whether each type is a contiguous array of its dtype. Intrinsics read memory on trust."""
    return all(
        isinstance(kind, numba.types.Array) and kind.dtype == dtype and kind.layout == "C"
        for kind, dtype in pairs
    )


@intrinsic
def set_bits(typing: Any, word: Any) -> Any:
    """How many bits of a 64-bit word are 1."""
    return numba.int64(numba.uint64), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for the item at a flat index to be brought near. No index can do harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address, word = (
            builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t),
            ir.IntType(32),
        )
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return numba.void(array, numba.intp), generate
