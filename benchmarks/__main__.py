"""Runs the benchmarks named on the command line; by default, those beside the stock tools."""

import subprocess
import sys

from .pooled import DATA

if not DATA.is_dir():
    print(f"Skipped: the benchmarks need public data, and {DATA} is missing. Set CLAWBACK_DATA.")
    sys.exit()
for name in sys.argv[1:] or ["speed", "exactness", "fetch"]:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
