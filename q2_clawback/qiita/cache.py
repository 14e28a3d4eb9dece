"""Keeps downloaded preparations on disk.

A file holds counts together with their feature names, never the server's indices, so nothing that
happens on the server can rename them. It appears whole or not at all, so processes need no lock.
"""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import time
import uuid
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np

from ..machine import cache_folder

LAYOUT = "qiita-1"
# A rebuild that changes only some counts can escape every check, so nothing is trusted for longer.
LIFETIME_SECONDS = 30 * 24 * 3600
# What zipfile raises, depending on where the damage is. Each member has a checksum.
DAMAGE = (BadZipFile, zlib.error, OSError, EOFError, KeyError, ValueError, RuntimeError)
ARRAYS = {"lengths": "<i8", "rows": "<i4", "counts": "<i8"}


class Batch(NamedTuple):
    """Preparations laid end to end: each has `lengths[i]` rows of `features`, with counts."""

    preparations: list[str]
    features: list[str]
    lengths: np.ndarray
    rows: np.ndarray
    counts: np.ndarray


class Cache:
    """The batches of one build of one context on one host. Disk faults only cost downloads."""

    def __init__(self, url: str, context: str, fingerprint: str) -> None:
        host = _folder_name(url.rpartition("@")[2])
        self._folder = cache_folder() / LAYOUT / host / _folder_name(context) / fingerprint[:16]
        self._contents: dict[Path, list[str]] = {}
        with suppress(OSError):
            for build in list(self._folder.parent.iterdir()):
                if build != self._folder:
                    shutil.rmtree(build, ignore_errors=True)
            for path in sorted(self._folder.glob("*.zip")):
                with _dropped_if_damaged(path), ZipFile(path) as archive:
                    if _has_expired(path, archive):
                        _remove(path)
                    else:
                        self._contents[path] = json.loads(archive.read("preparations"))

    def read(self, wanted: Collection[str]) -> Iterator[Batch]:
        """Each sound batch that holds any of these preparations."""
        for path, preparations in self._contents.items():
            if any(name in wanted for name in preparations):
                batch = None
                with _dropped_if_damaged(path), ZipFile(path) as archive:
                    arrays = [np.frombuffer(archive.read(n), kind) for n, kind in ARRAYS.items()]
                    batch = Batch(preparations, json.loads(archive.read("features")), *arrays)
                if batch:
                    yield batch

    def write(self, batch: Batch) -> None:
        partial = self._folder / f"{uuid.uuid4().hex}.partial"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                archive.writestr("preparations", json.dumps(batch.preparations))
                archive.writestr("features", json.dumps(batch.features))
                for name, kind in ARRAYS.items():
                    archive.writestr(name, getattr(batch, name).astype(kind).tobytes())
            partial.rename(partial.with_suffix(".zip"))
        except OSError:
            _remove(partial)

    def discard(self) -> None:
        self._contents = {}
        shutil.rmtree(self._folder, ignore_errors=True)


def _has_expired(path: Path, archive: ZipFile) -> bool:
    """Copying or touching a file renews its date, but not the one that the archive records."""
    recorded = time.mktime((*archive.getinfo("preparations").date_time, 0, 0, -1))
    return abs(time.time() - min(recorded, path.stat().st_mtime)) > LIFETIME_SECONDS


@contextmanager
def _dropped_if_damaged(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE:
        _remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _folder_name(text: str) -> str:
    """Legible, and distinct even where the file system ignores case."""
    legible = re.sub(r"[^A-Za-z0-9]+", "-", text)[:80]
    return f"{legible}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
