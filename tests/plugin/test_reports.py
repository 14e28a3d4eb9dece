import biom
import numpy as np
import pandas as pd
import pytest
from qiime2 import Artifact
from qiime2.sdk.usage import Usage

import q2_clawback
from q2_clawback.plugin.example_data import SHARES, TAXA, taxonomy_artifact
from q2_clawback.plugin.examples import Inputs
from q2_clawback.plugin.views import as_reference, weights_table
from tests.support.oracles import class_weights

MARKUP = "<img src=x onerror=alert(1)> $_$"


def weights_artifact(shares, taxa=TAXA):
    table = weights_table(class_weights(pd.Series(shares, taxa)))
    return Artifact.import_data("FeatureTable[RelativeFrequency]", table)


@pytest.fixture(scope="module")
def reference():
    return {name: v.execute() for name, v in Inputs(Usage()).reference.items()}


def test_summary_of_one_set(clawback, open_page):
    taxa = [f"g__{MARKUP}; s__x", "g__B; s__y", "g__B; s__", "g__C"]
    weights = weights_artifact([0.7, 0.3, 1e-7, 1e-7], taxa)
    page = open_page(clawback.summarize_weights([weights]).visualization)
    assert page.text(".answer") == (
        f"Half of the weight is on 1 of 4 taxa, led by {MARKUP} x with 70.0%. "
        "2 taxa have only the offset."
    )
    assert [(row["Taxon"], row["Weight"]) for row in page.choose("taxa", "Genus")] == [
        (MARKUP, "70.0%"),
        ("B", "30.0%"),
        ("C", "1e-5%"),
    ]
    assert len(page.find_all("img")) == 3
    assert page.text(".answer + .note").startswith("The offset is the small weight")
    assert "says how much of the weight" in page.text().partition("confusion index")[2][:40]


def test_summary_shows_the_accounts_and_the_shotgun_mark(clawback, open_page):
    shotgun = class_weights(pd.Series(SHARES["gut"], TAXA), True).noting(f"Lost {MARKUP}.")
    marked = Artifact.import_data("FeatureTable[RelativeFrequency]", weights_table(shotgun))
    sets = [marked, clawback.average_weights([marked, weights_artifact(SHARES["soil"])])[0]]
    page = open_page(clawback.summarize_weights(sets, labels=["gut", "mean"]).visualization)
    assert [origin.text.splitlines() for origin in page.find_all(".origin")] == [
        ["gut. From shotgun profiles: they decide ties.", f"Lost {MARKUP}."],
        [
            "mean. Not marked as shotgun weights: they do not decide ties.",
            f"Set 1. Lost {MARKUP}.",
            "Mean of 2 sets of weights: 100.0% kept, 0% moved, 0% lost.",
        ],
    ]


@pytest.mark.parametrize(
    "blank",
    ["Ambiguous_taxa", "D_6__uncultured bacterium", "D_6__metagenome", "D_6__gut metagenome"],
)
def test_silvas_placeholders_are_no_names(blank):
    from q2_clawback.weights.summary import summarize

    weights = class_weights({f"D_0__Bacteria;D_5__Blautia;{blank}": 0.9, "D_0__Archaea": 0.1})
    assert summarize({"gut": weights}).by_rank[-1].names[0] == "Blautia, unnamed"


def test_summary_of_several_sets_with_their_reference(clawback, open_page, reference):
    from q2_clawback.evaluation.confusion import confusion_indices

    shares = {"gut": SHARES["gut"], MARKUP: SHARES["soil"], "Lineage": [1, 0, 0, 0, 0, 0]}
    sets = [weights_artifact(one) for one in shares.values()]
    page = open_page(clawback.summarize_weights(sets, **reference, labels=list(shares))[0])
    assert "gut and Lineage are the most alike (Bray-Curtis distance 0.4)" in page.text(".answer")
    distances = page.rows("distances")
    assert [(row["Other"], row["Genus"], row["Species"]) for row in distances[:2]] == [
        ("Lineage", "0.38", "0.4"),
        (MARKUP, "0.5", "0.86"),
    ]
    joined = as_reference(*(artifact.view(pd.Series) for artifact in reference.values()))
    expected = confusion_indices(joined, [class_weights(pd.Series(SHARES["gut"], TAXA))], 0)
    table = pd.read_csv(page.folder / "concentration.tsv", sep="\t")
    assert table["Confusion index"][0] == pytest.approx(expected[0])
    assert page.rows("concentration")[2]["Confusion index"] == "\N{EN DASH}"
    assert page.find_all(".warning") == []


def test_summary_warns_of_different_references(clawback, open_page):
    sets = [weights_artifact([0.5, 0.5], taxa) for taxa in (["A", "B"], ["A", "C"])]
    page = open_page(clawback.summarize_weights(sets).visualization)
    assert page.text(".answer").startswith("Set 1 and Set 2 are 0.5 apart")
    assert page.text(".warning").startswith("Only 1 of 3 taxa are in every set")


def test_summary_refusals(clawback, reference):
    sets = [weights_artifact(SHARES["gut"])] * 2
    for labels in (["a"], ["a", "a"]):
        with pytest.raises(ValueError, match="need 2 different labels"):
            clawback.summarize_weights(sets, labels=labels)
    with pytest.raises(ValueError, match="Give both, or neither"):
        clawback.summarize_weights(sets, reference["reference_sequences"])
    with pytest.raises(ValueError, match="transfer-weights"):
        clawback.summarize_weights([weights_artifact([1.0], ["Other"])], **reference)


def test_summary_of_silva(clawback, open_page, data):
    weights = Artifact.load(data / "weights" / "silva138" / "animal-distal-gut.qza")
    page = open_page(clawback.summarize_weights([weights]).visualization)
    assert "66,973 taxa, led by Bifidobacterium longum with 6.9%" in page.text(".answer")
    assert page.search("taxa", "Shigella flexneri")[0]["Weight"] == "3.4%"


def test_comparison_shows_an_overruled_pathogen(clawback, open_page):
    ids = ["common", "rare", MARKUP]
    coli, shigella = "f__E; g__Escherichia; s__coli", "f__E; g__Shigella; s__sonnei"
    baseline = taxonomy_artifact(pd.Series([coli, shigella, "f__E"], ids))
    weighted = taxonomy_artifact(pd.Series([coli, coli, f"f__E; g__{MARKUP}"], ids))
    table = biom.Table(np.array([[800, 100], [0, 2], [98, 0]]), ids, ["a", "b"])
    samples = Artifact.import_data("FeatureTable[Frequency]", table)
    page = open_page(clawback.compare_classifications(baseline, weighted, samples).visualization)
    assert page.text(".answer") == (
        "The weights changed 2 of 3 calls, which hold 10.0% of the reads. Of all reads, 9.8% are "
        "named deeper, 0% shallower and 0.2% differently. At the deepest rank, 1 name that the "
        "baseline gave is no longer given."
    )
    assert [row["Variant"] for row in page.rows("changed-calls")] == [MARKUP, "rare"]
    assert [row["Reads"] for row in page.search("changed-calls", "shigella sonnei")] == ["2"]
    first = page.rows("taxa")[0]
    assert [first[heading] for heading in ("Taxon", "Fate", "Mostly became")] == [
        "Shigella sonnei",
        "Vanished",
        "Escherichia coli",
    ]
    assert page.choose("ranks", "reads")[1] == {
        "Rank": "Genus",
        "Counting": "reads",
        "Same": "900",
        "Deeper": "98",
        "Shallower": "0",
        "Different": "2",
        "Unnamed": "0",
    }
    assert not any(warning.is_displayed() for warning in page.find_all(".warning"))


@pytest.mark.parametrize("label", ["k__A; p__B", "Unassigned"])
def test_comparison_without_changes_as_a_plain_function(open_page, tmp_path, label):
    calls = pd.Series({"a": label})
    q2_clawback.compare_classifications(tmp_path, calls, calls)
    page = open_page(tmp_path)
    assert page.text(".answer").startswith("The weights changed no call")
    assert page.rows("changed-calls") == []
    assert {row["Fate"] for row in page.rows("taxa")} <= {"Unchanged"}


def test_comparison_says_what_it_left_out_and_doubts_other_references(open_page, tmp_path):
    baseline, weighted = pd.Series({"a": "k__A", "b": "k__A"}), pd.Series({"a": "d__A"})
    samples = biom.Table(np.array([[1], [7]]), ["a", "c"], ["s"])
    q2_clawback.compare_classifications(tmp_path, baseline, weighted, samples)
    references, variants, reads = (w.text for w in open_page(tmp_path).find_all("main > .warning"))
    assert "different references" in references
    assert variants.startswith("Left out: 1 variant only in the baseline")
    assert reads.startswith("Left out: 7 reads")
