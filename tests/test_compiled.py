"""The cache of machine code never gives stale code, and never stops the work."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import q2_clawback

OUTER = """
from .compiled import compiled
from .inner import base

@compiled
def answer():
    return base() + 1
"""
INNER = "from .compiled import compiled\n\n@compiled\ndef base():\n    return {}\n"
RUN = "from toy.outer import answer; print(answer(), len(answer.stats.cache_hits))"
FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
"""


@pytest.fixture
def toy(tmp_path):
    package = tmp_path / "toy"
    package.mkdir()
    (package / "compiled.py").write_text(
        Path(q2_clawback.__file__).with_name("compiled.py").read_text()
    )
    (package / "outer.py").write_text(OUTER)
    (package / "inner.py").write_text(INNER.format(1))
    return package


def answer_and_hits(toy, before=""):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(toy / "cache")}
    command = [sys.executable, "-B", "-c", before + RUN]
    return subprocess.check_output(command, cwd=toy.parent, env=environment, text=True).split()


def test_an_edit_in_another_file_is_noticed(toy):
    assert [answer_and_hits(toy), answer_and_hits(toy)] == [["2", "0"], ["2", "1"]]
    (toy / "inner.py").write_text(INNER.format(5))
    assert answer_and_hits(toy) == ["6", "0"]
    assert len(list(toy.rglob("outer*.nbi"))) == 1


def test_a_full_disk_or_an_emptied_index_costs_only_the_compiling(toy):
    assert [answer_and_hits(toy, FULL_DISK), answer_and_hits(toy)] == [["2", "0"], ["2", "0"]]
    for index in toy.rglob("*.nbi"):
        index.write_bytes(b"")
    assert [answer_and_hits(toy), answer_and_hits(toy)] == [["2", "0"], ["2", "1"]]


def test_the_user_is_told_of_compiling_once(toy):
    listen = "import logging, sys; logging.basicConfig(level='INFO', stream=sys.stdout)\n"
    assert " ".join(answer_and_hits(toy, listen)).count("Compiling for this machine") == 1
    assert answer_and_hits(toy, listen) == ["2", "1"]
