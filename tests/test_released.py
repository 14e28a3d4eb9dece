"""What release 1.0.0 stored opens whole.

That release wrote the files in released/, under QIIME 2 2022.11: never write them again. The scores
and weights are of the usage examples' world, and the cache is of `qiita_world`.
"""

import os
import shutil
import time
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import pandas as pd
import pytest
from qiime2 import Artifact

from q2_clawback.evaluation.scores import Scores
from q2_clawback.plugin import example_data
from q2_clawback.qiita import cache
from tests.support.proxy import Proxy
from tests.support.qiita_world import fetch

RELEASED = Path(__file__).with_name("released")
CACHED_HOST, CACHED_AT = "http://127.0.0.1:45269", 1_799_067_672


def test_scores_give_every_stored_cell():
    scores = Artifact.load(RELEASED / "scores.qza")
    scores.validate()
    with ZipFile(RELEASED / "scores.qza") as archive:
        for name in ("scores", "distances", "taxa", "habitats", "settings"):
            with archive.open(f"{scores.uuid}/data/{name}.tsv") as file:
                stored = pd.read_csv(file, sep="\t")
            found = getattr(scores.view(Scores), name)[list(stored)]
            pd.testing.assert_frame_equal(found, stored, check_dtype=False)
    assert len(scores.view(pd.DataFrame)) == 112


def test_scores_are_drawn(clawback, open_page):
    page = open_page(clawback.summarize_scores(Artifact.load(RELEASED / "scores.qza"))[0])
    assert "0% with uniform weights and 1.8% with bespoke" in page.text(".answer")
    assert [row["Habitat"] for row in page.rows("habitats")] == ["gut", "soil"]


def test_weights_classify(clawback):
    records, reads = example_data.reference_records(), example_data.variant_taxa().index
    inputs = {
        "reads": example_data.sequences_artifact(zip(reads, reads)),
        "reference_sequences": example_data.sequences_artifact(record[:2] for record in records),
        "reference_taxonomy": example_data.taxonomy_artifact(example_data.reference_taxa()),
    }
    weights = Artifact.load(RELEASED / "weights.qza")
    stored = weights.view(pd.DataFrame).iloc[0][example_data.TAXA]
    assert stored.tolist() == pytest.approx(example_data.SHARES["gut"], abs=0.005)
    (calls,) = clawback.classify(**inputs, class_weight=weights, method="naive-bayes")
    assert calls.view(pd.Series).to_dict() == example_data.variant_taxa().to_dict()


@pytest.mark.parametrize(("days", "downloads"), [(1, 3), (32, 11)])
def test_the_cache_spares_all_but_a_spot_check_until_it_expires(
    world, monkeypatch, days, downloads
):
    expected = fetch("stool", "soil", "sea water")
    now = CACHED_AT + days * 24 * 3600
    with Proxy(world) as proxy:
        hosts = cache.cache_folder() / "qiita-1"
        stored = RELEASED / "qiita-1" / cache._folder_name(CACHED_HOST)
        shutil.copytree(stored, hosts / cache._folder_name(proxy.url))
        clock = SimpleNamespace(time=lambda: now, mktime=time.mktime)
        monkeypatch.setattr(cache, "time", clock)
        for entry in hosts.rglob("*.zip"):
            os.utime(entry, (CACHED_AT, CACHED_AT))
        assert fetch("stool", "soil", "sea water").equals(expected)
    assert len(proxy.samples) == downloads
