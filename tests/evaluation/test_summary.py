import numpy as np
import pandas as pd
import pytest
from scipy import stats

from q2_clawback.evaluation.summary import PairedTest, error_by_abundance, outcome, summarize
from q2_clawback.taxonomy import Taxonomy, species_level
from tests.support.made_up import BETA, cross_validated, twin_samples, twins


def test_five_habitats_are_paired_by_habitat_and_count_evenly():
    betas = [10, 20, 50, 100, 250]
    reads = {f"h{n}_": np.array([1000 - b, b, 1000]) * (n + 1) for n, b in enumerate(betas)}
    summary = summarize(cross_validated(twins(), *twin_samples(**reads)))
    bespoke = np.array(betas) / 2000
    assert summary.tests["bespoke"] == pytest.approx(
        (*stats.ttest_rel([0.5] * 5, bespoke), 5, "habitat")
    )
    species = summary.by_level.query("level == 3").set_index("weighting")["error_rate"]
    assert species[["uniform", "bespoke"]].tolist() == pytest.approx([0.5, bespoke.mean()])
    assert summary.habitats_that_gain == 5
    beta = summary.by_taxon.set_index(["habitat", "taxon"]).loc["h0_", BETA]
    assert beta.tolist() == pytest.approx([0.005, 1, 1])


def test_fewer_habitats_are_paired_by_fold():
    samples, _ = twin_samples(gut=(900, 0, 0))
    betas = np.array([10, 20, 50, 100, 250])
    for sample, beta in zip(samples.values(), betas):
        sample[BETA] = beta
    summary = summarize(cross_validated(twins(), samples))
    errors = betas / (900 + betas)
    assert summary.tests["bespoke"] == pytest.approx((*stats.ttest_rel([1] * 5, errors), 5, "fold"))
    assert summary.by_habitat["p"].tolist() == [summary.tests["bespoke"].p]
    bespoke = summary.by_weighting.set_index("weighting").loc["bespoke"]
    assert bespoke["standard_error"] == pytest.approx(stats.sem(errors))


@pytest.mark.parametrize(
    ("error", "false", "p", "expected"),
    [
        (-0.1, 0.005, 0.01, "gain"),
        (-0.1, 0, np.nan, "gain"),
        (-0.1, 0.05, 0.01, "trade"),
        (-0.1, 0, 0.2, "unclear"),
        (-0.002, 0, 1e-9, "none"),
        (0, 0.05, 0.5, "harm"),
        (0.1, 0, 0.01, "harm"),
    ],
)
def test_weights_help_only_if_errors_fall_and_false_names_do_not_rise(error, false, p, expected):
    change = pd.Series({"error_rate": error, "wrong_rate": false})
    assert outcome(change, PairedTest(0, p, 5, "fold")) == expected


def test_a_habitat_called_given_is_not_taken_for_given_weights():
    summary = summarize(cross_validated(twins(), *twin_samples(given=(9, 1, 1), gut=(1, 9, 1))))
    assert list(summary.outcomes) == ["bespoke"]
    assert summary.by_weighting.query("is_foreign")["weighting"].tolist() == ["gut", "given"]


def test_taxa_are_grouped_in_tenfold_ranges():
    taxa = pd.DataFrame(
        [("a", 1.0, 1, 0), ("b", 0.1, 0.5, 0.5), ("c", 0.002, 0, 1), ("d", 0.009, 0, 0.5)],
        columns=["taxon", "abundance", "uniform_error", "bespoke_error"],
    )
    assert error_by_abundance(taxa).to_numpy() == pytest.approx(
        np.array([[0.001, 2, 0, 0.75, 0, 2], [0.1, 2, 0.75, 0.25, 1, 0]])
    )


@pytest.mark.parametrize(
    ("taxa", "names", "level"),
    [
        (["d__A; k__B; s__c; t__1", "d__A"], ["domain", "kingdom", "species", "strain"], 3),
        (["k__A; g__B;", "k__A; g__C;"], ["kingdom", "genus"], 2),
        (["Fungi; Agaricus"], ["level 1", "level 2"], 2),
    ],
)
def test_levels_are_named_from_the_labels(taxa, names, level):
    assert [title.lower() for title in Taxonomy(taxa).titles] == names
    assert species_level(names) == level
