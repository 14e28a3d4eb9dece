import os
import subprocess
import sys
from pathlib import Path

QIIME = Path(sys.executable).with_name("qiime")


def qiime_environment(prefix):
    # q2cli keeps its list of actions under CONDA_PREFIX, and renews it only for a new version.
    path = os.pathsep.join([str(QIIME.parent), os.environ["PATH"]])
    # Two runs of a pipeline share its result pool under TMPDIR, and the first to end deletes it.
    return {**os.environ, "CONDA_PREFIX": str(prefix), "TMPDIR": str(prefix), "PATH": path}


def run_qiime(*words, prefix, check=True, cwd=None):
    done = subprocess.run(
        [QIIME, *map(str, words)],
        env=qiime_environment(prefix),
        cwd=cwd,
        capture_output=True,
        text=True,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done
