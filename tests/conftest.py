import hashlib
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.command import run_qiime

# Nothing may reach the public server, even a test that forgets to start its own.
os.environ["REDBIOM_HOST"] = "http://127.0.0.1:1"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

pytest_plugins = [
    "tests.support.browser",
    "tests.support.redbiom_server",
    "tests.support.qiita_world",
]


@pytest.fixture(scope="session")
def data():
    """The folder of public data, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CLAWBACK_DATA", default)).resolve()
    if not folder.is_dir():
        pytest.skip(f"no public data in {folder}; set CLAWBACK_DATA")
    return folder


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAWBACK_CACHE_DIR", str(tmp_path / "clawback-cache"))


@pytest.fixture
def made_up_hmp(private_cache, monkeypatch):
    """The path of a small table that stands in the cache for the Human Microbiome Project's."""
    from q2_clawback.profiles import hmp

    table = (
        b"\tgut1\tgut2\tmouth\tnose\tskin\tvagina\n"
        b"VISNO\t1\t2\t1\t1\t1\t1\n"
        b"STArea\tGut\tGut\tOral_cavity\tAirway\tSkin\tVagina\n"
        b"Bacteroides_ovatus\t100.0\t10.0\t0.0\t0.0\t0.0\t0.0\n"
        b"Alistipes_shahii\t0.0\t10.0\t0.0\t0.0\t0.0\t0.0\n"
        b"Streptococcus_mitis\t0.0\t0.0\t100.0\t0.0\t0.0\t0.0\n"
        b"Staphylococcus_aureus\t0.0\t0.0\t0.0\t100.0\t0.0\t0.0\n"
        b"Propionibacterium_acnes\t0.0\t0.0\t0.0\t0.0\t100.0\t0.0\n"
        b"Lactobacillus_iners\t0.0\t0.0\t0.0\t0.0\t0.0\t100.0\n"
    )
    monkeypatch.setattr(hmp, "SHA256", hashlib.sha256(table).hexdigest())
    hmp.cached_path().parent.mkdir(parents=True)
    hmp.cached_path().write_bytes(table)
    return hmp.cached_path()


@pytest.fixture(scope="session")
def clawback():
    """The plugin's actions, through the Artifact API."""
    from qiime2.plugins import clawback

    return clawback.actions


@pytest.fixture(scope="session")
def qiime(tmp_path_factory):
    """Runs the `qiime` command, with a list of actions made from this checkout."""
    prefix = tmp_path_factory.mktemp("q2cli")
    return lambda *words, **options: run_qiime(*words, prefix=prefix, **options)
