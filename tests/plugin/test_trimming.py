import pandas as pd
import pytest

from examples.greengenes import v4_region
from tests.support.amplicons import PRIMERS, extracted
from tests.support.made_up import random_dna
from tests.support.oracles import greengenes_sample, reference_artifacts, reference_of

PAIR = dict(zip(["f_primer", "r_primer"], PRIMERS["V4"]))


@pytest.fixture(scope="module")
def genes():
    frame = greengenes_sample()
    return frame.loc[v4_region(frame).index[:30]]


@pytest.fixture(scope="module")
def amplicons(genes):
    return extracted(reference_of(genes).sequences, PRIMERS["V4"])


def strings(artifact):
    return artifact.view(pd.Series).map(str).to_dict()


def test_trimming_by_primers_says_what_was_lost(clawback, genes, amplicons, capsys):
    foreign = pd.DataFrame({"sequence": random_dna(0, 1400), "taxon": "k__Alien"}, ["x"])
    (trimmed,) = clawback.trim_reference(**reference_artifacts(pd.concat([genes, foreign])), **PAIR)
    assert strings(trimmed) == amplicons
    taxa = genes.taxon.nunique() + 1
    assert f"Sequences lost: 1; taxa lost: 1 of {taxa} ('k__Alien')" in capsys.readouterr().err


def test_trimming_by_reads_and_then_again(clawback, genes, amplicons, capsys):
    reference = reference_artifacts(genes)["reference_sequences"]
    (reads,) = clawback.trim_reference(reference, **PAIR)
    (trimmed,) = clawback.trim_reference(reference, reads, n_jobs=2)
    (again,) = clawback.trim_reference(trimmed, **PAIR)
    assert strings(trimmed) == strings(again) == amplicons
    assert "its 30 sequences are unchanged" in capsys.readouterr().err
    with pytest.raises(ValueError, match=r"either reads or the two primers.*both were given"):
        clawback.trim_reference(reference, reads, **PAIR)
