"""The fetch beside q2-clawback 0.0.8's, and its memory at scale, against servers on loopback.

Name `speed` or `memory` on the command line to run only that part.
"""

import sys
import tempfile
from pathlib import Path

import biom
import numpy as np
import pandas as pd
from qiime2 import Artifact

from q2_clawback.counts import Counts
from tests.support.proxy import Proxy
from tests.support.redbiom_server import RedbiomServer

from .inputs import load_table
from .pooled import unpacked
from .processes import OURS, STOCK, measure, options, print_table

CONTEXT = "Deblur_2021.09-Illumina-16S-V4-150nt-ac8c0b"
DELAY = 0.05
SAMPLES, FEATURES, FEATURES_PER_SAMPLE = 20_000, 1_000_000, 500
# Times the action apart from starting QIIME 2 and saving, which are the same for both.
FETCH = """
import pathlib, sys, time
from qiime2.plugins.clawback.actions import fetch_Qiita_samples
start = time.perf_counter()
(samples,) = fetch_Qiita_samples(["stool"], sys.argv[1])
pathlib.Path(sys.argv[2] + ".seconds").write_text(str(time.perf_counter() - start))
samples.save(sys.argv[2] + ".qza")
"""


def speed(folder: Path) -> None:
    table = load_table("thdmi-gut").to_biom()
    # Isolated, the original cannot import this checkout in place of itself.
    pythons = {
        "original": [STOCK.with_name("python"), "-I"],
        "ours": [sys.executable],
        "rerun": [sys.executable],
    }
    runs = {}
    with RedbiomServer() as server, Proxy(server, DELAY) as proxy:
        server.load(CONTEXT, table, pd.DataFrame({"sample_type": "stool"}, table.ids()))
        for name, python in pythons.items():
            proxy.reset()
            cost = measure(
                *python, "-c", FETCH, CONTEXT, folder / name, CLAWBACK_CACHE_DIR=str(folder)
            )
            runs[name] = {
                "Action, s": float((folder / f"{name}.seconds").read_text()),
                "Whole process, s": cost.seconds,
                "Requests": len(proxy.requests),
                "MB received": proxy.bytes_down / 1e6,
                "MB both ways": (proxy.bytes_down + proxy.bytes_up) / 1e6,
            }
    original, *others = (Artifact.load(folder / f"{name}.qza").view(biom.Table) for name in runs)
    for other in others:
        assert (original.align_to(other, "both").matrix_data != other.matrix_data).nnz == 0
    print_table(
        f"Fetching thdmi-gut, {1000 * DELAY:.0f} ms added to each request; the tables are equal",
        ["", "Original", "Ours", "Rerun", "Original / ours", "Ours / rerun"],
        (
            [
                name,
                *(
                    f"{x:,.2f}".removesuffix(".00")
                    for x in (*row, *(row.to_numpy()[:-1] / row.to_numpy()[1:]))
                ),
            ]
            for name, row in pd.DataFrame(runs).iterrows()
        ),
    )


def memory(folder: Path) -> None:
    rng = np.random.default_rng(0)
    letters = np.frombuffer(b"ACGT", np.uint8)[rng.integers(0, 4, (FEATURES, 150), np.uint8)]
    private = FEATURES // SAMPLES

    def preparations():
        """Every feature is in some sample, and a few are in many."""
        for number in range(SAMPLES):
            shared = (FEATURES ** rng.random(FEATURES_PER_SAMPLE * 2)).astype(int)
            own = np.arange(number * private, (number + 1) * private)
            indices = pd.unique(np.concatenate([own, shared]))[:FEATURES_PER_SAMPLE]
            yield f"1_1.{number}", indices, rng.geometric(0.02, len(indices))

    output = folder / "large.qza"
    arguments = options(p_metadata_value="stool", p_context=CONTEXT, o_samples=output)
    with RedbiomServer() as server, server.as_host():
        server.write_context(CONTEXT, (row.tobytes().decode() for row in letters), preparations())
        server.write_metadata("sample_type", {f"1.{n}": "stool" for n in range(SAMPLES)})
        command = [OURS, "clawback", "fetch-Qiita-samples", *arguments]
        costs = [measure(*command, CLAWBACK_CACHE_DIR=str(folder / "large")) for _ in range(2)]
    with unpacked(output, "feature-table.biom") as path:
        matrix = Counts.read_biom(path).matrix
    cached = sum(file.stat().st_size for file in (folder / "large").rglob("*.zip"))
    print_table(
        "Fetching a simulated table through the `qiime` command",
        ["Features", "Samples", "Counts", "First run", "Rerun", "Cache"],
        [[*(f"{n:,}" for n in (*matrix.shape, matrix.nnz)), *costs, f"{cached / 1e6:,.0f} MB"]],
    )


def main() -> None:
    parts = {"speed": speed, "memory": memory}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
