import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from q2_clawback.evaluation import end_to_end
from q2_clawback.evaluation.metrics import verdicts_on
from q2_clawback.evaluation.relatives import find_relatives
from q2_clawback.evaluation.scores import check_scores
from q2_clawback.evaluation.stand_ins import draw_world
from q2_clawback.sequences.strands import reverse_complemented
from q2_clawback.weights.class_weights import ClassWeights
from tests.support.made_up import (
    ALPHA,
    BETA,
    GAMMA,
    cross_validated,
    mutated,
    random_dna,
    reference_of,
    sequences_of,
    twins,
    validated_end_to_end,
)

TIED, LONE = random_dna(1), random_dna(2)


def alike(reads, count=5):
    return {f"s{number}": reads for number in range(count)}


def species(found, metric="error_rate"):
    return found.scores.query("level == 3").groupby("weighting")[metric].mean().to_dict()


def world_of(reference, reads, seed=0, read_length=None):
    relatives, rng = find_relatives(reference, reads), np.random.default_rng(seed)
    return draw_world(reference, relatives, np.ones(len(reads)), read_length, rng)


@pytest.fixture(scope="module")
def genera():
    """Five genera of 20 species with one sequence each, and a new species of each genus."""
    rng = np.random.default_rng(0)
    ancestors = [mutated(random_dna(0, 200), 25, rng) for _ in range(5)]
    taxa = {
        f"k__K; g__G{g}; s__s{s}": [mutated(ancestor, 5, rng)]
        for g, ancestor in enumerate(ancestors)
        for s in range(20)
    }
    return reference_of(taxa), [mutated(ancestor, 5, rng) for ancestor in ancestors]


def test_weights_from_reads_cannot_part_species_that_share_the_read():
    found = validated_end_to_end(twins(), alike({TIED: 90, LONE: 10}))
    check_scores(found)
    assert species(found) == pytest.approx({"uniform": 0.9, "bespoke": 0.9})
    assert species(found, "wrong_rate") == {"uniform": 0, "bespoke": 0}
    errors = found.taxa.groupby("taxon")["bespoke_error"].mean()
    assert errors.to_dict() == {ALPHA: 1, BETA: 1, GAMMA: 0}


@pytest.mark.parametrize(("shotgun", "method"), [(True, "neighbors"), (False, "naive-bayes")])
def test_weights_that_decide_ties_are_false_when_the_lot_fell_elsewhere(shotgun, method):
    forced = ClassWeights(twins().taxa, np.array([0.9, 1e-6, 0.1]), shotgun)
    found = validated_end_to_end(twins(), alike({TIED: 9, LONE: 1}), given=forced, method=method)
    betas = set(found.taxa.query("taxon == @BETA")["fold"])
    wrong = found.scores.query("level == 3 and weighting == 'given'")["wrong_rate"]
    assert 0 < len(betas) < 5
    assert wrong.tolist() == pytest.approx([0.9 * (fold in betas) for fold in range(1, 6)])


def test_a_shared_read_is_of_each_sequence_that_holds_it_equally_often():
    reads = [random_dna(seed) for seed in range(400)]
    reference = reference_of({ALPHA: reads * 3, BETA: reads})
    assert np.mean(world_of(reference, sequences_of(reads)).taxon_of) == pytest.approx(
        0.25, abs=0.06
    )


def test_a_reference_of_one_sequence_per_species_works(genera):
    reference, _ = genera
    known = dict.fromkeys([*dict(reference.sequences.records()).values()][::7], 10)
    found = validated_end_to_end(reference, alike(known), folds=2)
    assert species(found) == {"uniform": 0, "bespoke": 0}
    assert float(found.setting("inexact_share")) == 0


@pytest.mark.parametrize("seed", range(3))
def test_only_the_reads_that_the_reference_lacks_are_played_by_held_out_species(genera, seed):
    reference, strangers = genera
    known = [*dict(reference.sequences.records()).values()][::4]
    world = world_of(reference, sequences_of(known + strangers), seed)
    truth = [reference.taxa[taxon] for taxon in world.taxon_of]
    assert truth[:25] == reference.taxa.labels[::4]
    assert [one in world.training.taxa.labels for one in truth] == [True] * 25 + [False] * 5
    # By chance, a genus may have no species to spare.
    assert sum(f"g__G{genus};" in one for genus, one in enumerate(truth[25:])) >= 4


def test_a_new_species_is_right_at_its_genus_and_false_below(genera):
    reference, strangers = genera
    samples = alike(dict.fromkeys(strangers, 10))
    forced = validated_end_to_end(reference, samples, folds=2, confidence=None)
    assert species(forced, "wrong_rate")["uniform"] == 1
    assert species(validated_end_to_end(reference, samples, folds=2))["uniform"] <= 0.2


def test_a_stranger_without_a_relative_to_spare_is_a_strain_of_the_nearest():
    reference, read = reference_of({GAMMA: [LONE]}), mutated(LONE, 3, np.random.default_rng(0))
    for seed in range(12):
        world = world_of(reference, sequences_of([read]), seed)
        assert (list(world.reads.as_bytes()), len(world.training.taxa)) == ([read.encode()], 1)


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 400), st.integers(80, 200), st.integers(0, 6), st.booleans())
def test_simulated_reads_lie_where_the_real_ones_do(start, length, changes, is_reversed):
    gene = random_dna(5, 600)
    read = mutated(gene[start : start + length], changes, np.random.default_rng(start))
    reads = reverse_complemented(sequences_of([read]), np.array([is_reversed]))
    relatives = find_relatives(reference_of({ALPHA: [gene]}), reads)
    for asked, expected in ((None, length), (50, 50), (10**30, 600)):
        [(_, stretch)] = relatives.stretches(relatives.pairs, asked).records()
        assert stretch == gene[start : start + expected]


def test_reads_are_as_long_as_the_users_unless_a_length_is_given():
    start = random_dna(0, 100)
    reference = reference_of({ALPHA: [start + random_dna(1)], BETA: [start + random_dna(2)]})
    assert species(validated_end_to_end(reference, alike({start: 5})))["uniform"] == 1
    longer = validated_end_to_end(reference, alike({start: 5}), read_length=200)
    assert species(longer)["uniform"] == 0


def test_no_weights_see_a_sample_that_they_are_tested_on(monkeypatch):
    reference = reference_of({f"k; g; s{n}": [random_dna(n)] for n in range(10)})
    seen, weightings_of = [], end_to_end.weightings_of

    def spy(own, given):
        seen.append({reference.taxa[t] for t in np.flatnonzero(own["all samples"].values > 1e-6)})
        return weightings_of(own, given)

    monkeypatch.setattr(end_to_end, "weightings_of", spy)
    found = validated_end_to_end(reference, {f"s{n}": {random_dna(n): 10} for n in range(10)})
    tested = found.taxa.groupby("fold")["taxon"].agg(set)
    assert seen == [set(reference.taxa) - taxa for taxa in tested]


def test_a_blank_species_is_a_name_only_to_the_paper():
    blank = "k__K; g__G; s__"
    reference = reference_of({blank: [TIED] * 5, ALPHA: [TIED] * 5})
    assert species(cross_validated(reference, alike({blank: 5})))["uniform"] == 1
    errors = validated_end_to_end(reference, alike({TIED: 5})).taxa.groupby("taxon")
    assert errors["uniform_error"].mean().to_dict() == {blank: 0, ALPHA: 1}


@pytest.mark.parametrize(
    ("truth", "call", "error", "wrong"),
    [
        ("k__K; g__G; s__", "k__K; g__G", [0, 0, 0], [0, 0, 0]),
        (ALPHA, "k__K; g__G; s__", [0, 0, 1], [0, 0, 0]),
        ("k__K; g__G; s__", ALPHA, [0, 0, 1], [0, 0, 1]),
        (ALPHA, "k__K; g__; s__", [0, 1, 1], [0, 0, 0]),
        (ALPHA, "k__K; g__; s__x", [0, 1, 1], [0, 0, 1]),
        (ALPHA, "k__K; g__H; s__uncultured", [0, 1, 1], [0, 1, 1]),
        (ALPHA, "Unassigned", [1, 1, 1], [0, 0, 0]),
    ],
)
def test_a_blank_rank_is_neither_right_nor_false(truth, call, error, wrong):
    (verdicts,) = verdicts_on([truth], [[call]], 3, blanks_are_names=False)
    assert (verdicts.error.tolist(), verdicts.wrong.tolist()) == ([error], [wrong])


def test_the_seed_alone_decides_the_result(genera):
    reference, strangers = genera
    first, again, other = (
        validated_end_to_end(
            reference, alike(dict.fromkeys(strangers, 1)), folds=2, random_seed=seed
        )
        for seed in (1, 1, 2)
    )
    pd.testing.assert_frame_equal(first.taxa, again.taxa)
    assert not first.taxa.equals(other.taxa)


def test_the_estimate_for_a_known_community_is_within_five_points(data, clawback):
    from benchmarks.cross_validation import community_trial, reference_named

    truth, estimate = community_trial(reference_named("gtdb89-v4"), False, seed=50)
    assert truth[0] > 0.2
    assert estimate == pytest.approx(truth, abs=0.05)
