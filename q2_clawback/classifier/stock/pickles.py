"""The files inside a TaxonomicClassifier: a version, and a pickle in a tar."""

from __future__ import annotations

import gzip
import json
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import sklearn
from sklearn.pipeline import Pipeline

from ...progress import Progress, silent

VERSION_FILE = "sklearn_version.json"
TAR_FILE = "sklearn_pipeline.tar"
PICKLE_FILE = "sklearn_pipeline.pkl"
GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def opened_pipeline(folder: Path) -> Iterator[Pipeline]:
    """The classifier in `folder`. Its tables stay on disk, and last only as long as the context."""
    version = json.loads((folder / VERSION_FILE).read_text())["sklearn-version"]
    if version != sklearn.__version__:
        raise ValueError(
            f"This classifier was made with scikit-learn {version}, and cannot be trusted with the "
            f"{sklearn.__version__} that is installed. You do not need one: give `qiime clawback "
            "classify` the reference sequences and taxonomy instead. For weights from Qiita use "
            "`fetch-Qiita-samples` and `assemble-weights-from-samples`, or make a new classifier "
            "from the reference with `qiime clawback fit-classifier`."
        )
    with TemporaryDirectory(prefix="clawback-") as scratch:
        pickle = Path(scratch, PICKLE_FILE)
        with tarfile.open(folder / TAR_FILE) as tar, pickle.open("wb") as unpacked:
            member: Any = tar.extractfile(PICKLE_FILE)
            # joblib cannot map a compressed pickle, such as ours, into memory.
            is_compressed = member.peek(2).startswith(GZIP_MAGIC)
            source = gzip.GzipFile(fileobj=member) if is_compressed else member
            shutil.copyfileobj(source, unpacked, 2**20)
        yield joblib.load(pickle, mmap_mode="r")


def save_pipeline(pipeline: Pipeline, folder: Path, progress: Progress = silent) -> None:
    """Compressed lightly here, which spares QIIME 2 hashing and zipping gigabytes of zeros."""
    (folder / VERSION_FILE).write_text(json.dumps({"sklearn-version": sklearn.__version__}))
    pickle = folder / PICKLE_FILE
    size = sum(getattr(value, "nbytes", 0) for value in vars(pipeline[-1]).values())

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
