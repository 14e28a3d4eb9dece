"""The files inside a TaxonomicClassifier: a version, and a pickle in a tar."""

from __future__ import annotations

import gzip
import json
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import joblib
import numpy as np
import sklearn
from joblib.numpy_pickle import NumpyUnpickler
from sklearn.pipeline import Pipeline

from ...progress import Progress, silent
from .tables import STEPS, Deferred, stored_bytes

VERSION_FILE = "sklearn_version.json"
TAR_FILE = "sklearn_pipeline.tar"
PICKLE_FILE = "sklearn_pipeline.pkl"
# Beside the version: whether the tables are those of `deferred_tables`.
DEFERRED = "clawback-deferred-tables"
GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def opened_pipeline(folder: Path) -> Iterator[Pipeline]:
    """The classifier in `folder`. Its tables stay on disk, and last only as long as the context."""
    facts = json.loads((folder / VERSION_FILE).read_text())
    version = facts["sklearn-version"]
    if version != sklearn.__version__:
        raise ValueError(
            f"This classifier was made with scikit-learn {version}, and cannot be trusted with the "
            f"{sklearn.__version__} that is installed. You do not need one: give `qiime clawback "
            "classify` the reference sequences and taxonomy instead. For weights from Qiita use "
            "`fetch-Qiita-samples` and `assemble-weights-from-samples`, or make a new classifier "
            "from the reference with `qiime clawback fit-classifier`."
        )
    with ExitStack() as stack:
        tar = stack.enter_context(tarfile.open(folder / TAR_FILE, "r:"))
        member: Any = tar.extractfile(PICKLE_FILE)
        file: Any
        if member.peek(2).startswith(GZIP_MAGIC):  # As ours are. It cannot be mapped into memory.
            file = stack.enter_context(NamedTemporaryFile(prefix="clawback-"))
            shutil.copyfileobj(gzip.GzipFile(fileobj=member), file, 2**20)
            file.seek(0)
        else:
            file = stack.enter_context((folder / TAR_FILE).open("rb"))
            file.seek(tar.getmember(PICKLE_FILE).offset_data)
        yield _Unpickler(file, facts.get(DEFERRED, False)).load()


class _Unpickler(NumpyUnpickler):
    """`joblib.load` maps only a whole file, and would carry out the deferred steps."""

    def __init__(self, file: Any, defers: bool) -> None:
        # Before joblib 1.5 the third argument is `mmap_mode`; since then it forces the byte order.
        super().__init__(file.name, file, False)
        self.mmap_mode, self.defers = "r", defers

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return partial(Deferred, found) if self.defers and found in STEPS else found


def save_pipeline(pipeline: Pipeline, folder: Path, progress: Progress = silent) -> None:
    """Compressed lightly here, which spares QIIME 2 its slower hashing and zipping."""
    counts = getattr(pipeline[-1], "feature_count_", np.empty(0))
    facts = {"sklearn-version": sklearn.__version__, DEFERRED: isinstance(counts, Deferred)}
    (folder / VERSION_FILE).write_text(json.dumps(facts))
    pickle, size = folder / PICKLE_FILE, stored_bytes(counts)

    class ReportingGzipFile(gzip.GzipFile):
        saved = 0

        def write(self, data: Any) -> int:
            written = super().write(data)
            self.saved = min(self.saved + written, size)
            progress("Saving megabytes", self.saved // 10**6, size // 10**6)
            return written

    with ReportingGzipFile(pickle, "wb", compresslevel=1) as compressed:
        joblib.dump(pipeline, compressed)
    with tarfile.open(folder / TAR_FILE, "w") as tar:
        tar.add(pickle, PICKLE_FILE)
    pickle.unlink()
