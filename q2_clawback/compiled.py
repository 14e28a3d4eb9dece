"""The one way that this package compiles a function."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

import numba


def compiled(function: Callable | None = None, **options: Any) -> Any:
    """Compile with numba, release the GIL, and keep the machine code for the next run."""
    if function is None:
        return partial(compiled, **options)
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
    try:
        return jit(cache=True)
    except RuntimeError:  # Neither the package nor the user's cache folder is writable.
        return jit()
