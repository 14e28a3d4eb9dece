"""Tied and novel reads, priors and the shotgun mark, on the five species of `support.ties`."""

import pandas as pd
import pytest
from q2_types.feature_table import BIOMV210Format
from qiime2 import Artifact
from qiime2.plugins import feature_classifier

from q2_clawback.plugin.views import as_weights, weights_table
from tests.support.made_up import random_dna
from tests.support.oracles import class_weights, table_artifact, weights_of
from tests.support.ties import (
    COUNTS,
    TAXA,
    TAXONOMY,
    ties_fasta,
    ties_reads,
    ties_reference,
    ties_samples,
)

FORCED = [0.9, 1e-7, 1e-7, 0.1, 1e-7]


def artifact(values, shotgun=False):
    table = weights_table(class_weights(dict(zip(TAXA, values)), shotgun))
    return Artifact.import_data("FeatureTable[RelativeFrequency]", table)


def stored(weights):
    return as_weights(weights.view(BIOMV210Format))


def last_name(classification, read="tied"):
    return classification.view(pd.Series)[read].split("; ")[-1]


@pytest.fixture
def weigh(clawback):
    def run(counts=COUNTS, **parameters):
        inputs = {**ties_samples(counts), **ties_reference(), **parameters}
        return clawback.assemble_weights_from_samples(**inputs).class_weight

    return run


@pytest.fixture
def call(clawback):
    def run(weights, **parameters):
        inputs = {**ties_reference(), "class_weight": weights, **parameters}
        return last_name(clawback.classify(ties_fasta("reads"), **inputs).classification)

    return run


def test_species_that_share_a_read_share_its_weight_and_none_is_called(weigh, call):
    weights = weigh()
    assert weights_of(weights)[:3].tolist() == pytest.approx([0.3] * 3, abs=0.005)
    assert weights_of(weights)[:3].nunique() == 1
    assert call(weights) == call(weights, ties="weights") == "g__Gemina"
    stock = feature_classifier.actions
    (classifier,) = stock.fit_classifier_naive_bayes(*ties_reference().values(), weights)
    assert last_name(stock.classify_sklearn(ties_fasta("reads"), classifier)[0]) == "g__Gemina"


def test_a_classifier_alone_shares_tied_reads_too(clawback):
    (classifier,) = clawback.fit_classifier(**ties_reference())
    (counts,) = clawback.count_taxa(**ties_samples(), **ties_reference(), classifier=classifier)
    assert counts.view(pd.DataFrame).sum()[TAXA[:3]].tolist() == pytest.approx([300] * 3)


def test_forced_weights_decide_ties_only_on_request(call):
    assert call(artifact(FORCED)) == "g__Gemina"
    assert call(artifact(FORCED), ties="weights") == "s__Gemina prima"
    assert call(artifact(FORCED, shotgun=True)) == "s__Gemina prima"


def test_a_novel_read_gives_its_weight_to_no_single_species(weigh):
    weights = weigh(COUNTS.loc[["novel"]])
    longa, brevis = weights_of(weights)[3:]
    assert longa == pytest.approx(brevis)
    assert longa >= 0.2 - 1e-6
    assert "0% kept, 100.0% moved" in stored(weights).history[-1]


@pytest.mark.parametrize(("shotgun", "shares"), [(False, [0.3] * 3), (True, [0, 0.9, 0])])
def test_only_a_shotgun_prior_divides_tied_reads_and_passes_on_its_mark(weigh, shotgun, shares):
    weights = weigh(prior_weight=artifact([1e-6, 0.5, 1e-6, 0.25, 0.25], shotgun))
    assert weights_of(weights)[:3].tolist() == pytest.approx(shares, abs=0.005)
    assert stored(weights).shotgun == shotgun


def test_normalised_a_samples_say_is_its_share_of_matched_reads(clawback):
    reads = ties_reads()
    table = pd.DataFrame(
        {"gut": [100, 0, 0], "host": [0, 1, 50_000], "deep": [10**6, 0, 0]},
        [reads["tied"], reads["exact"], random_dna(0, 150)],
    )
    (weights,) = clawback.assemble_weights_from_samples(
        table_artifact(table), **ties_reference(), normalise=True, unobserved_weight=0
    )
    assert weights_of(weights)[3:].sum() == pytest.approx(1 / 50_001 / 2, rel=1e-3)


def test_the_shotgun_mark_survives_saving_and_transfer(clawback, tmp_path):
    saved = Artifact.load(artifact(FORCED, shotgun=True).save(str(tmp_path / "weights")))
    saved.validate()
    renamed = ties_reference(TAXONOMY.str.replace("Alphota", "Betota"))
    (by_names,) = clawback.transfer_weights(saved, **renamed)
    (by_sequences,) = clawback.transfer_weights(saved, *ties_reference().values(), **renamed)
    for weights in (saved, by_names, by_sequences):
        assert stored(weights).shotgun
        assert weights_of(weights).tolist() == pytest.approx(FORCED, abs=1e-6)


@pytest.mark.parametrize("marks", [(True, True), (True, False)])
def test_a_mixture_is_marked_only_if_all_its_sets_are(clawback, marks):
    sets = [artifact(FORCED, mark) for mark in marks]
    blend = clawback.blend_weights(**ties_samples(), class_weights=sets, **ties_reference())
    for weights in (blend.class_weight, clawback.average_weights(sets).class_weight):
        assert stored(weights).shotgun == all(marks)


def test_a_pipeline_says_each_line_once_and_stores_its_accounts(weigh, capsys):
    weights = weigh(
        **ties_reference(TAXONOMY.drop("t3")), prior_weight=artifact([0.2] * 5), num_partitions=3
    )
    skipped, *accounts = capsys.readouterr().err.splitlines()
    assert skipped.startswith("Skipped 1 reference sequences")
    assert tuple(accounts) == stored(weights).history
    assert accounts[0].startswith("Prior weights: 80.0% kept, 0% moved, 20.0% lost")
    assert accounts[1].endswith("98.0% kept, 2.0% moved, 0% lost.")


def test_weights_that_overflow_are_refused_and_large_ones_are_only_shares(call):
    with pytest.raises(ValueError, match="too large to add up"):
        call(artifact([1e308] * 5))
    assert call(artifact([1e300 * one for one in FORCED]), ties="weights") == "s__Gemina prima"
