"""The demo runs, and so do the manual's commands on its results."""

import base64
import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import biom
import numpy as np
import pandas as pd
import pytest
from qiime2 import Artifact, Visualization
from qiime2.sdk import PluginManager

from examples import demo, greengenes
from q2_clawback.profiles import hmp
from tests.support.command import qiime_environment
from tests.support.made_up import mutated, random_dna
from tests.support.oracles import (
    reference_artifacts,
    sequences_artifact,
    table_artifact,
    weights_artifact,
)

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
V3_V4 = "CCTACGGG.GGC[AT]GCAG(.{380,450})GGATTAGATACCC"
# The `qiime` command, started once for all, with the checksum of the made-up profiles. Debian's
# q2templates links to system copies of Bootstrap, which need not be installed.
RUN_COMMANDS = """
import json, shutil, sys
from pathlib import Path
import q2templates
from q2_clawback.profiles import hmp
from q2cli.__main__ import qiime

hmp.SHA256, commands = json.loads(sys.argv[1])
assets = Path(q2templates.__file__).with_name("templates") / "assets"
if not all(path.exists() for path in assets.rglob("*")):
    q2templates._templates.copy_assets = lambda *folders: None
for command in commands:
    assert not qiime(command, standalone_mode=False), command
"""


def commands_in(page, start="qiime clawback"):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    lines = "\n".join(blocks).replace("\\\n", " ").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith(start)]


@pytest.fixture(scope="module")
def genes():
    """Less of Greengenes than the demo takes, for speed, but all the genera of the profiles."""
    whole = greengenes.full_length()
    is_gut = whole.taxon.str.contains("g__(?:Bacteroides|Alistipes|Blautia); s__.")
    return whole[is_gut | (np.arange(len(whole)) % 20 == 0)]


@pytest.fixture(scope="module")
def demo_run(tmp_path_factory, genes):
    folder = tmp_path_factory.mktemp("checkout") / "demo-results"
    with redirect_stdout(StringIO()) as printed:
        demo.main(folder, genes)
    return folder, printed.getvalue()


def test_the_demo_gives_false_names_beside_errors(demo_run, open_page):
    folder, printed = demo_run
    assert "simulated" in printed
    assert re.search(r"naive Bayes +assign-taxonomy\n( +error +false){2}\n", printed)
    figures = re.search(r"\nspecies" + r" +([\d.]+)%" * 4, printed).groups()
    _, _, error, false = map(float, figures)
    assert false <= min(error, 30)
    assert "trimmed to the region of the reads" in open_page(folder / "report").text("#methods")
    assert (folder / "report" / "depth-reads.svg").exists()


def test_the_demo_counts_a_short_or_blank_name_as_an_error_but_not_as_false():
    names = ["g__A; s__a", "g__A", "g__A; s__", "g__A; s__b", "g__B", "Unassigned"]
    calls, truth = pd.Series(names), pd.Series(["g__A; s__a"] * len(names))
    reads = np.array([1, 2, 4, 8, 16, 32])
    assert demo.errors(calls, truth, reads, 2) == pytest.approx([62 / 63, 24 / 63])
    assert demo.errors(calls, truth, reads, 1) == pytest.approx([48 / 63, 16 / 63])


def save_other_studies(folder, genes):
    """The tutorial's files that the demo does not make. Gives the true taxa of each study."""
    rng, taxa = np.random.default_rng(0), Artifact.load(folder / "ref-taxonomy.qza").view(pd.Series)
    known = genes.loc[taxa.index[::10]]
    genera = [random_dna(seed, 180 + 4 * seed) for seed in range(30)]
    fungi = pd.DataFrame(
        [
            (mutated(its, 12, rng), f"k__Fungi; g__Genus{genus}; s__{species}")
            for genus, its in enumerate(genera)
            for species in ("prima", "secunda")
        ],
        columns=["sequence", "taxon"],
    ).rename(index="f{}".format)
    for artifact, name in zip(reference_artifacts(fungi).values(), ["seqs", "taxonomy"]):
        artifact.save(str(folder / f"unite-{name}"))
    weights_artifact(taxa.value_counts(normalize=True)).save(str(folder / "soil-non-saline"))
    studies = {
        "v3v4": known.assign(sequence=known.sequence.str.extract(V3_V4, expand=False)).dropna(),
        "its": fungi[::2],
        "soil": greengenes.v4_region(known),
    }
    for name, variants in studies.items():
        sequences_artifact(variants.sequence.items()).save(str(folder / f"{name}-seqs"))
        table = pd.DataFrame({"sample": 10}, variants.index)
        table_artifact(table).save(str(folder / f"{name}-table"))
    return {name: variants.taxon for name, variants in studies.items()}


def test_the_tutorial_runs(demo_run, genes, made_up_hmp, tmp_path):
    folder, _ = demo_run
    truths = save_other_studies(folder, genes)
    commands = commands_in(ROOT / "docs/tutorial.md", "qiime")
    assert commands_in(ROOT / "README.md") == commands[:1]
    run = [sys.executable, "-c", RUN_COMMANDS, json.dumps([hmp.SHA256, commands])]
    subprocess.run(run, cwd=folder, env=qiime_environment(tmp_path), check=True)

    Visualization.load(folder / "barplot.qzv").export_data(tmp_path / "barplot")
    plotted = pd.read_csv(tmp_path / "barplot" / "level-6.csv", index_col=0)
    assert plotted.to_numpy().sum() == Artifact.load(folder / "table.qza").view(biom.Table).sum()
    assert plotted.columns.str.endswith("g__Bacteroides").any()
    for name, truth in truths.items():
        calls = Artifact.load(folder / f"{name}-names" / "classification.qza").view(pd.Series)
        assert (calls[truth.index] == truth).mean() > 0.8, name


def test_the_notebook_runs(demo_run, monkeypatch):
    monkeypatch.chdir(demo_run[0])
    namespace = {}
    for cell in json.loads((ROOT / "docs/example.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), namespace)
    assert 0 < len(namespace["tied"]) < len(namespace["calls"])


def test_the_description_of_the_package_needs_no_other_file(tmp_path):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    (tmp_path / "q2_clawback").mkdir()
    for name in ("setup.py", "MANIFEST.in", "README.md", "q2_clawback/__init__.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    subprocess.run([sys.executable, "setup.py", "-q", "egg_info"], cwd=tmp_path, check=True)
    description, sources = (
        (tmp_path / "q2_clawback.egg-info" / name).read_text(encoding="utf-8")
        for name in ("PKG-INFO", "SOURCES.txt")
    )
    images = re.findall(r"!\[.*\]\((.+)\)", (ROOT / "README.md").read_text())
    inlined = re.findall(r"\]\(data:image/[\w+]+;base64,(.+)\)", description)
    assert images
    assert [*map(base64.b64decode, inlined)] == [(ROOT / one).read_bytes() for one in images]
    assert set(images) <= set(sources.split()), "a wheel is also built from the source package"
    assert not re.findall(r"\]\((?!https:|data:|#)", description)
    assert "| Tutorial, notebook |" in description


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
