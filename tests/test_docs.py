"""The demo runs, and so do the manual's commands on its results."""

import json
import re
import runpy
import shlex
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import biom
import pandas as pd
import pytest
from q2_types.feature_data import DNAFASTAFormat
from qiime2 import Artifact, Visualization
from qiime2.sdk import PluginManager

from examples import demo
from tests.support.oracles import weights_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    lines = "\n".join(blocks).replace("\\\n", " ").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("qiime clawback")]


@pytest.fixture(scope="module")
def demo_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout") / "demo-results"
    with redirect_stdout(StringIO()) as printed:
        demo.main(folder)
    return folder, printed.getvalue()


def test_the_demo_shows_fewer_errors_with_weights(demo_run):
    folder, printed = demo_run
    uniform, bespoke = map(float, re.search(r"species +([\d.]+)% +([\d.]+)%", printed).groups())
    assert bespoke < uniform
    assert "simulated" in printed
    reference, table = (Artifact.load(folder / f"{name}.qza") for name in ("ref-seqs", "table"))
    lines = reference.view(DNAFASTAFormat).path.read_text().split()
    starts = {line[: demo.READ_LENGTH] for line in lines}
    assert not starts & set(table.view(biom.Table).ids("observation"))


def test_the_tutorial_runs(demo_run, qiime, empty_host, open_page):
    folder, _ = demo_run
    table = Artifact.load(folder / "table.qza").view(biom.Table)
    metadata = pd.DataFrame({"empo_3": "animal distal gut"}, table.ids())
    empty_host.load("Deblur_2021.09-Illumina-16S-V4-150nt-ac8c0b", table, metadata)
    commands = commands_in(ROOT / "docs/tutorial.md")
    assert commands_in(ROOT / "README.md") == commands[:2]
    for command in commands:
        qiime(*command, cwd=folder)
    own, public = (
        weights_of(Artifact.load(folder / f"{n}.qza")) for n in ("weights", "gut-weights")
    )
    pd.testing.assert_series_equal(own, public, rtol=1e-9)
    assert "bespoke" in open_page(Visualization.load(folder / "cross-validation.qzv")).text(
        ".answer"
    )


def test_the_notebook_runs(demo_run, monkeypatch):
    monkeypatch.chdir(demo_run[0])
    namespace = {}
    for cell in json.loads((ROOT / "docs/example.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), namespace)
    assert 0 < len(namespace["changed"]) < len(namespace["calls"])


def test_the_reference_of_actions_is_current():
    generated = runpy.run_path(str(ROOT / "docs/generate_actions.py"))["page"]()
    assert (ROOT / "docs/actions.md").read_text() == generated + "\n", "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
    actions = PluginManager().plugins["clawback"].actions
    for _, action, *words in commands_in(page):
        signature = actions[action.replace("-", "_")].signature
        used = {word[4:].replace("-", "_") for word in words if re.match("--[ipo]-", word)}
        assert used <= {*signature.signature_order, *signature.outputs}
