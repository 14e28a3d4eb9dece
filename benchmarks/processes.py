"""Times whole `qiime` processes, ours and the stock ones, and prints Markdown tables."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

OURS = Path(sys.executable).with_name("qiime")
# QIIME 2 2024.5 with q2-clawback 0.0.8, as `ci/build-env original` makes it.
STOCK = (
    Path(os.environ.get("CLAWBACK_PEER", Path(__file__).parents[1] / ".envs/original"))
    / "bin/qiime"
)

# A child's peak memory starts from its parent's, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys, time
if int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
start = time.perf_counter()
code = subprocess.call(sys.argv[2:], stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def in_sequence(costs: Sequence[Cost]) -> Cost:
    return Cost(sum(cost.seconds for cost in costs), max(cost.gigabytes for cost in costs))


def measure(*command: object, cap: int = 0, **environment: str) -> Cost:
    """Run a command, under a cap in bytes on its data if one is given."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, str(cap), *map(str, command)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    seconds, kilobytes = map(float, done.stdout.split())
    return Cost(seconds, kilobytes * 1024 / 1e9)


def options(**values: object) -> list[object]:
    """`i_reads=x` becomes `--i-reads x`. A list gives several values."""
    words: list[object] = []
    for name, value in values.items():
        words += ["--" + name.replace("_", "-"), *(value if isinstance(value, list) else [value])]
    return words


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as soon as it is made."""
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
