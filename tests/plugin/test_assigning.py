import numpy as np
import pandas as pd
import pytest

from examples import greengenes
from q2_clawback.profiles import hmp
from tests.support.amplicons import PRIMERS
from tests.support.made_up import mutated, random_dna
from tests.support.oracles import (
    greengenes_sample,
    reference_artifacts,
    sequences_artifact,
    table_artifact,
    weights_artifact,
    weights_of,
)

V4 = dict(zip(["f_primer", "r_primer"], PRIMERS["V4"]))
TOP = "k__Bacteria; p__Firmicutes; c__Bacilli; o__Bacillales; f__Staphylococcaceae"
AUREUS, HOMINIS = (f"{TOP}; g__Staphylococcus; s__{one}" for one in ("aureus", "hominis"))
LOST = f"{TOP}; g__Fragmenta; s__brevis"


@pytest.fixture(scope="module")
def genes():
    """Whole genes, with two species that share one, and a taxon that stops short of V4."""
    real = greengenes_sample()
    real = real[~real.taxon.str.contains("Staphylococc")]
    first = greengenes.v4_region(real).iloc[0]
    own = mutated(first.sequence, 30, np.random.default_rng(0))
    twin = real.sequence[first.name].replace(first.sequence, own)
    added = {"aureus": (twin, AUREUS), "hominis": (twin, HOMINIS), "short": (twin[:350], LOST)}
    return pd.concat([real, pd.DataFrame(added, ["sequence", "taxon"]).T])


@pytest.fixture(scope="module")
def reference(genes):
    return reference_artifacts(genes)


@pytest.fixture(scope="module")
def variants(genes):
    v4 = greengenes.v4_region(genes).sequence.str[:150]
    return pd.concat([v4[:60], v4[["aureus"]]])


def study(sequences, reads=10):
    table = pd.DataFrame({"one": reads, "two": reads}, sequences.index)
    return {
        "samples": table_artifact(table),
        "representative_sequences": sequences_artifact(sequences.items()),
    }


def calls_of(artifact):
    return artifact.view(pd.DataFrame).astype({"Confidence": float})


def strays(count):
    return pd.Series({f"stray{seed}": random_dna(seed, 150) for seed in range(count)})


@pytest.mark.parametrize("choices", [{}, {**V4, "habitat": "human-nose", "num_partitions": 2}])
def test_it_gives_what_the_public_steps_give(
    clawback, reference, variants, made_up_hmp, choices, open_page
):
    given = study(variants)
    found = clawback.assign_taxonomy(**given, **reference, **choices)
    reads = given["representative_sequences"]
    (trimmed,) = clawback.trim_reference(**reference, **(V4 if choices else {"reads": reads}))
    own = {**reference, "reference_sequences": trimmed}
    prior = clawback.get_habitat_weights(**own, habitat="human-nose")[0] if choices else None
    (weights,) = clawback.assemble_weights_from_samples(**given, **own, prior_weight=prior)
    (calls,) = clawback.classify(reads, **own, class_weight=weights, evidence=True)
    pd.testing.assert_frame_equal(calls_of(found.classification), calls_of(calls), rtol=1e-9)
    expected = weights_of(weights)
    pd.testing.assert_series_equal(weights_of(found.class_weight)[expected.index], expected)

    name = calls_of(calls).Taxon["aureus"]
    assert name == (AUREUS if choices else f"{TOP}; g__Staphylococcus")
    cited = [one.fields.get("doi") for one in found.classification.citations.values()]
    methods = open_page(found.visualization).text("#methods")
    assert ("10.1038/nature11234" in cited) == ("10.1038/nature11234" in methods) == bool(choices)
    assert (" and ".join(PRIMERS["V4"]) in methods) == ("human-nose" in methods) == bool(choices)
    assert "confidence of at least 0.7" in methods


def test_a_taxon_lost_in_trimming_is_reported_and_keeps_a_weight(
    clawback, genes, reference, variants, open_page, capsys
):
    prior = pd.Series(1.0, genes.taxon.unique())
    prior[LOST] = len(prior) - 1
    found = clawback.assign_taxonomy(
        **study(variants), **reference, prior_weight=weights_artifact(prior)
    )
    said = capsys.readouterr().err
    assert said.count("taxa lost: 1 of") == said.count("50.0% lost") == 1
    weights = weights_of(found.class_weight)
    assert set(weights.index) == set(genes.taxon)
    assert 0 < weights[LOST] == pytest.approx(weights.min())
    assert weights.sum() == pytest.approx(1, abs=1e-12)
    page = open_page(found.visualization)
    assert "Fragmenta brevis" in [row["Name"] for row in page.rows("lost")]
    assert "50.0% lost. The largest losses: 'k__Bacteria" in page.text("#accounts")
    assert page.search("variants", "Fragmenta brevis") == []
    assert "Trimming lost a taxon of that name" in page.text("#lookup")


def test_features_without_reads_get_a_row_even_without_a_sequence(clawback, reference, variants):
    table = pd.DataFrame({"one": 5, "empty": 0}, ["absent", *variants.index])
    table.loc[["absent", "aureus"]] = 0
    found = clawback.assign_taxonomy(
        table_artifact(table),
        **reference,
        representative_sequences=sequences_artifact(variants.items()),
        confidence="disable",
    )
    calls = calls_of(found.classification)
    assert list(calls.index) == list(table.index)
    assert calls.Taxon["absent"] == "Unassigned"
    assert calls.Taxon["aureus"] in (AUREUS, HOMINIS)


def test_many_off_target_variants_with_few_reads_are_unassigned(clawback, reference, variants):
    sequences = pd.concat([variants[-5:], strays(400)])
    found = clawback.assign_taxonomy(**study(sequences, [200] * 5 + [1] * 400), **reference)
    is_off_target = calls_of(found.classification).Basis == "off-target"
    assert not is_off_target[:5].any()
    assert is_off_target[5:].mean() > 0.9


def test_one_off_target_variant_with_most_reads_is_refused_unless_allowed(
    clawback, reference, variants
):
    given = {**study(pd.concat([variants, strays(1)]), [1] * 61 + [549]), **reference}
    with pytest.raises(ValueError, match=r"90.0% of the reads .* are unlike"):
        clawback.assign_taxonomy(**given)
    calls = calls_of(clawback.assign_taxonomy(**given, max_unmatched=0.95).classification)
    assert list(calls.index[calls.Taxon == "Unassigned"]) == ["stray0"]


@pytest.mark.parametrize("is_trimmed", [False, True])
def test_reads_of_another_gene_are_refused(clawback, genes, is_trimmed):
    reference = reference_artifacts(greengenes.v4_region(genes) if is_trimmed else genes)
    with pytest.raises(ValueError, match=r"unlike (anything in )?the reference"):
        clawback.assign_taxonomy(**study(strays(30)), **reference)


def test_there_may_be_more_partitions_than_variants(clawback, genes, variants):
    reference = reference_artifacts(greengenes.v4_region(genes))
    found = clawback.assign_taxonomy(**study(variants[-1:]), **reference, num_partitions=2)
    assert calls_of(found.classification).Basis.to_dict() == {"aureus": "ambiguous"}


@pytest.mark.parametrize("labels", [["A", "B", "C"], ["k__K; g__<b>A", "k__K", "Unassigned"]])
def test_a_reference_need_not_have_species(clawback, labels, open_page):
    sequences = strays(3)
    reference = reference_artifacts(pd.DataFrame({"sequence": sequences, "taxon": labels}))
    found = clawback.assign_taxonomy(**study(sequences), **reference, confidence=0)
    assert list(calls_of(found.classification).Taxon) == labels
    page = open_page(found.visualization)
    assert page.rows("variants")[0]["Lineage"] == labels[0]
    assert "not cut at all" in page.text(".warning")


def test_bad_arguments_are_refused_before_the_reference_is_read(
    clawback, reference, variants, monkeypatch
):
    monkeypatch.setattr("q2_clawback.plugin.assigning_steps.as_reference", None)
    monkeypatch.setattr(hmp, "URL", "not an address")
    monkeypatch.setattr(hmp, "SECONDS_BEFORE_TRIES", (0,))
    table = pd.DataFrame({"one": 1}, variants.index)
    for message, change in {
        "Both habitat and prior_weight": {
            "habitat": "human-skin",
            "prior_weight": weights_artifact({AUREUS: 1}),
        },
        "Every class weight is zero": {"prior_weight": weights_artifact({AUREUS: 0})},
        "Only one primer": {"r_primer": V4["r_primer"]},
        "'515F' has letters that are not DNA": {**V4, "f_primer": "515F"},
        "To work offline": {"habitat": "human-skin"},
        "transposed": {"samples": table_artifact(table.T)},
        "no reads": {"samples": table_artifact(table * 0)},
        "ids are not DNA": {"representative_sequences": None},
        "1 of 61 features have no representative": {
            "representative_sequences": sequences_artifact(variants[1:].items())
        },
    }.items():
        with pytest.raises(ValueError, match=message):
            clawback.assign_taxonomy(**{**study(variants), **reference, **change})
