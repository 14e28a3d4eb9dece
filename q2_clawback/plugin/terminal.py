"""Notices and progress on the terminal, where q2cli's redirection of output cannot hide them."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ..progress import Progress, silent

BAR_FORMAT = "{l_bar}{bar}| {n:,}/{total:,} [{elapsed}<{remaining}]"


# One entry for each pipeline that is speaking for its steps.
_hushes: list[None] = []


@contextmanager
def hushed() -> Iterator[None]:
    """Silence the steps of a pipeline, which would each say the same. It speaks for them."""
    _hushes.append(None)
    try:
        yield
    finally:
        _hushes.pop()


def say(line: str) -> None:
    """Tell the user something, in the log or notebook and on the terminal."""
    # Parsl's workers run nothing but steps.
    if not _hushes and "PARSL_WORKER_RANK" not in os.environ:
        _write(line)


def _write(line: str) -> None:
    print(line, file=sys.stderr)
    if not sys.stderr.isatty():
        with suppress(OSError), open("/dev/tty", "w", errors="replace") as terminal:
            print(line, file=terminal)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _write(record.getMessage())


# Compiling starts wherever a function is first called, out of reach of a progress callback.
_compiling = logging.getLogger("q2_clawback.compiled")
_compiling.setLevel(logging.INFO)
_compiling.addHandler(_Notices())


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    """A progress callback that draws one bar per step, or nothing if there is no terminal."""
    with ExitStack() as stack:
        try:
            terminal = stack.enter_context(open("/dev/tty", "w"))
        except OSError:
            terminal = None
        if terminal is None:
            yield silent
            return

        from tqdm import tqdm

        bar: Any = None
        current = stack.enter_context(ExitStack())

        def draw(step: str, done: int, total: int) -> None:
            nonlocal bar
            if bar is None or (bar.desc, bar.total) != (step, total):
                current.close()
                bar = current.enter_context(
                    tqdm(
                        desc=step,
                        total=total,
                        file=terminal,
                        leave=False,
                        # tqdm would draw nothing on a terminal that reports no size.
                        ncols=(os.get_terminal_size(terminal.fileno()).columns or 80) - 1,
                        nrows=24,
                        bar_format=BAR_FORMAT,
                    )
                )
            bar.update(done - bar.n)

        yield draw
