import io
import tarfile

import pytest
from qiime2 import Artifact


@pytest.fixture
def outdated_classifier(tmp_path):
    """Its pickle is empty, so any attempt to load it fails with another error."""
    folder = tmp_path / "outdated"
    folder.mkdir()
    (folder / "sklearn_version.json").write_text('{"sklearn-version": "0.21.2"}')
    with tarfile.open(folder / "sklearn_pipeline.tar", "w") as tar:
        tar.addfile(tarfile.TarInfo("sklearn_pipeline.pkl"), io.BytesIO())
    return Artifact.import_data("TaxonomicClassifier", str(folder))
