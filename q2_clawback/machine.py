"""The cores, memory and cache folder that this process may use."""

from __future__ import annotations

import gc
import os
import resource
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Callable

import joblib
import platformdirs
import psutil


def cache_folder() -> Path:
    folder = os.environ.get("CLAWBACK_CACHE_DIR") or platformdirs.user_cache_dir("q2-clawback")
    return Path(os.path.expanduser(folder))


def thread_count(n_jobs: int | str) -> int:
    """0, -1 and 'auto' mean all cores; -2 means all but one, and so on, as in joblib."""
    cores = joblib.cpu_count()
    if n_jobs in (0, "auto"):
        return cores
    return min(int(n_jobs), cores) if int(n_jobs) > 0 else max(cores + 1 + int(n_jobs), 1)


@contextmanager
def mapper(threads: int) -> Iterator[Callable]:
    """A `map` on so many threads, which drops the work not yet begun when the context ends."""
    pool = ThreadPoolExecutor(threads)
    try:
        # A lone worker would only fail to reuse the memory that this thread has freed.
        yield pool.map if threads > 1 else map
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many lasting objects. With QIIME 2 loaded, each collection that they
    would set off takes a tenth of a second."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def usable_memory() -> int:
    """Bytes left under the machine's memory, `ulimit -v`, and a container's or a job's limit."""
    used = psutil.Process().memory_info()
    limits = [limit - used.rss for limit in (psutil.virtual_memory().total, *_cgroup_limits())]
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:
        limits.append(address_space - used.vms)
    return max(min(limits), 0)


def _cgroup_limits() -> list[int]:
    membership, root = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
    files = []
    for line in membership.read_text().splitlines() if membership.exists() else []:
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for folder in (group, *group.parents):
            files += [
                root / folder / "memory.max",
                root / "memory" / folder / "memory.limit_in_bytes",
            ]
    values = [file.read_text().strip() for file in files if file.exists()]
    return [int(value) for value in values if value.isdigit()]
