"""Counts a table's reads in runs of variants, so that memory does not grow with their number."""

from __future__ import annotations

from typing import Any, Callable

from ..classifier.assessment import Classifier
from ..counts import Counts
from ..progress import Progress
from ..sequences.packed import Sequences
from .tally import summed

# A variant has some 50 candidate taxa in GTDB, which take 3 kB while its reads are shared.
VARIANTS_AT_ONCE = 150_000

# From the counts of some variants and their assessment, a table that adds up with others.
Counter = Callable[[Counts, Any], Counts]


def counted_in_runs(
    counts: Counts,
    variants: Sequences,
    model: Classifier,
    count: Counter,
    threads: int,
    progress: Progress,
) -> Counts:
    """`variants` has the sequence of each feature in `counts`."""

    def count_run(first: int) -> Counts:
        def overall(step: str, done: int, total: int) -> None:
            progress(step, first + done, len(variants))

        run = slice(first, first + VARIANTS_AT_ONCE)
        assessed = model.assess(variants.take(run), "auto", threads, overall)
        return count(counts.take_features(run), assessed)

    total = count_run(0)
    for first in range(VARIANTS_AT_ONCE, len(variants), VARIANTS_AT_ONCE):
        total = summed([total, count_run(first)])
    return total
