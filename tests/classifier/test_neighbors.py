"""The names that the default method gives, in worked examples and on real sequences."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.novel import judged, novel_trial
from examples.greengenes import full_length, v4_region
from q2_clawback.classifier.assessment import UNIFORM
from q2_clawback.classifier.methods import fit
from q2_clawback.classifier.neighbors import model as neighbors
from q2_clawback.taxonomy import ranks
from tests.support import oracles
from tests.support.made_up import mutated, random_dna, reference_of
from tests.support.oracles import classify, greengenes_sample, pack, reverse_complement

GENE = random_dna(0, 250)


def variant(changes, seed=0):
    return mutated(GENE, changes, np.random.default_rng(seed))


def names(sequences_by_taxon, reads, weights=None, **options):
    model = fit(reference_of(sequences_by_taxon))
    return classify(model, pack(reads), weights, **options).labels().tolist()


def assert_same(found, expected):
    assert found.labels().tolist() == expected.labels().tolist()
    assert found.confidence.tolist() == expected.confidence.tolist()


@pytest.fixture(scope="module")
def training():
    return v4_region(greengenes_sample()[:1000])


@pytest.fixture(scope="module")
def model(training):
    return fit(oracles.reference_of(training))


@pytest.fixture(scope="module")
def genes():
    """Whole genes that the model has not seen, each with the bounds of its V4 region."""
    whole = greengenes_sample()[1000:]
    return [
        (whole.sequence[n], whole.sequence[n].find(v4), len(v4))
        for n, v4 in v4_region(whole).sequence.items()
    ]


@pytest.fixture(scope="module")
def unseen(genes):
    return [gene[start : start + length] for gene, start, length in genes]


@pytest.mark.parametrize(
    "rival",
    [[variant(1)], [variant(1)] * 5000, [variant(1, seed) for seed in range(300)]],
    ids=["one", "copies", "many"],
)
@pytest.mark.parametrize(
    "holder",
    [
        [GENE + random_dna(1, 900)],
        [GENE, *(variant(25, seed) for seed in range(200))],
        [GENE] * 5000,
    ],
    ids=["long", "varied", "copies"],
)
def test_a_unique_exact_match_beats_any_mismatch(holder, rival):
    assert names({"g;holder": holder, "g;rival": rival}, [GENE]) == ["g;holder"]


def test_no_weight_takes_a_read_from_the_only_species_that_has_it():
    members = {"g;rare": [GENE], "g;common": [variant(1, seed) for seed in range(50)]}
    assert names(members, [GENE], {"g;rare": 1e-12, "g;common": 1}) == ["g;rare"]


def test_weights_cannot_pull_a_read_to_a_distant_taxon():
    members = {"f;g;near": [variant(1)], "f;h;far": [variant(12)]}
    assert names(members, [GENE], {"f;g;near": 1e-12, "f;h;far": 1}) == ["f;g"]


@pytest.mark.parametrize("copies", [1, 3, 5000])
def test_taxa_that_hold_the_same_read_tie_whatever_their_sizes(copies):
    members = {"g;a": [GENE] * copies, "g;b": [GENE + random_dna(1, 40)]}
    calls = classify(fit(reference_of(members)), pack([GENE]))
    assert (calls.labels()[0], calls.is_novel[0]) == ("g", False)


def test_a_read_goes_to_the_taxon_of_which_it_is_typical():
    members = {"g;typical": [GENE] * 30, "g;odd": [GENE, *[variant(20)] * 60]}
    assert names(members, [GENE]) == ["g;typical"]


def test_a_species_is_not_named_from_a_read_that_many_unnamed_relatives_hold():
    unnamed = [GENE + random_dna(n, 30) for n in range(30)] + [
        variant(15, n) + random_dna(n, 30) for n in range(150)
    ]
    assert names(
        {"g__G;s__": unnamed, "g__G;s__small": [GENE + random_dna(99, 30)] * 3}, [GENE]
    ) == ["g__G"]


def test_a_tie_is_named_by_the_clade_that_holds_most_of_it():
    members = {"f;a;stray": [GENE], **{f"f;b;{number}": [GENE] for number in range(20)}}
    assert names(members, [GENE]) == ["f;b"]


def test_weights_decide_ties_only_when_they_may():
    members = {f"g;{number}": [GENE] for number in range(100)}
    weights = dict.fromkeys(members, 0.2 / 99) | {"g;57": 0.8}
    assert names(members, [GENE], weights, ties="weights") == ["g;57"]
    assert names(members, [GENE], weights, ties="share") == ["g"]


def test_a_common_species_gains_nothing_from_a_sequence_of_another_family():
    members = {f"f__A;g__A;s__{number}": [GENE] for number in range(8)} | {
        "f__B;g__B;s__common": [GENE]
    }
    weights = dict.fromkeys(members, 0.001) | {"f__B;g__B;s__common": 0.9}
    assert names(members, [GENE], weights, ties="weights") == ["f__A;g__A"]


def test_a_taxon_of_weight_zero_is_not_called_and_nor_is_another_in_its_place():
    assert names({"g;a": [GENE], "g;b": [variant(20)]}, [GENE], {"g;a": 0.0, "g;b": 1.0}) == ["g"]


def test_a_small_reference_is_cautious():
    members = {"f__F;g__G;s__a": [GENE], "f__F;g__H;s__b": [variant(40, 9)]}
    reads = [GENE, variant(3), variant(20)]
    assert names(members, reads) == ["f__F;g__G;s__a", "f__F;g__G", "f__F"]


def test_a_blank_rank_is_not_doubted():
    members = {"f__F;g__G;s__": [GENE], "f__F;g__H;s__b": [variant(40, 9)]}
    assert names(members, [variant(3)]) == ["f__F;g__G;s__"]


def test_degenerate_bases_match_what_they_stand_for():
    vague = "".join(
        {"A": "R", "C": "Y", "G": "K", "T": "W"}[b] if n % 40 == 7 else b
        for n, b in enumerate(GENE)
    )
    wrong = GENE[:99] + {"A": "Y", "G": "Y"}.get(GENE[99], "R") + GENE[100:]
    members = {"g;vague": [vague], "g;wrong": [wrong], "g;blank": ["N" * 250]}
    assessed = fit(reference_of(members)).assess(pack([GENE, GENE[:50] + "NNY" + GENE[53:]]))
    assert assessed.calls([UNIFORM], 0.7)[0].labels().tolist() == ["g;vague"] * 2
    assert assessed.nearest()[0].tolist() == [1, 1]


def test_a_longer_sequence_gains_nothing_from_a_primer_left_on_the_read():
    primer = random_dna(1, 19)
    members = {"g;trimmed": [GENE], "g;untrimmed": [primer + variant(4)]}
    assert names(members, [primer + GENE]) == ["g;trimmed"]


@pytest.mark.parametrize(("before", "after"), [(19, 20), (175, 0), (0, 120), (400, 600)])
def test_longer_amplicons_get_the_calls_of_the_part_that_is_covered(
    model, genes, unseen, before, after
):
    longer = [
        gene[max(start - before, 0) : start + length + after] for gene, start, length in genes
    ]
    found, expected = (classify(model, pack(reads)).labels() for reads in (longer, unseen))
    assert np.mean(found == expected) > 0.98


def test_pairs_joined_by_n_get_nearly_the_calls_of_merged_reads(model, training):
    merged = list(training.sequence[:300])
    joined = [read[:120] + "N" * 10 + read[-120:] for read in merged]
    found, expected = (classify(model, pack(reads)).labels() for reads in (joined, merged))
    assert np.mean(found == expected) > 0.97


def test_other_regions_and_other_dna_are_unassigned_and_change_no_call(model, genes, unseen):
    strays = [gene[start + shift :][:150] for gene, start, _ in genes[:60] for shift in (-200, 330)]
    strays += [random_dna(n, length) for n in range(100) for length in (50, 150, 400)]
    strays += ["", "ACG", "N" * 150, "G" * 150, "AG" * 75]
    calls = classify(model, pack(strays + unseen), confidence=None).labels()
    assert set(calls[: len(strays)]) == {"Unassigned"}
    assert (
        calls[len(strays) :].tolist()
        == classify(model, pack(unseen), confidence=None).labels().tolist()
    )


def test_a_few_untrimmed_sequences_do_not_name_another_region(training, genes):
    extra = pd.DataFrame(
        {
            "sequence": [gene[start:] for gene, start, _ in genes[:20]],
            "taxon": training.taxon[:20].to_numpy(),
        }
    ).rename(str)
    model = fit(oracles.reference_of(pd.concat([training, extra])))
    downstream = [gene[start + 330 :][:150] for gene, start, _ in genes[:20]]
    assert not model.assess(pack(downstream)).on_target.any()
    assert model.assess(pack(extra.sequence.str[:150])).nearest()[0].tolist() == [1] * 20


@pytest.fixture(scope="module")
def species():
    """One V4 sequence of each named species, as in a reference of genomes or type strains."""
    frame = full_length()
    return v4_region(
        frame[~frame.taxon.str.contains("s__$|Chloroplast|mitochondria")]
    ).drop_duplicates("taxon")


def test_chloroplasts_get_no_genus_from_a_reference_without_organelles(species):
    plants = v4_region(
        full_length().query("taxon.str.contains('o__Streptophyta')", engine="python")
    )
    assert classify(fit(oracles.reference_of(species)), pack(plants.sequence)).depth.max() < 6


def test_removed_species_and_genera_get_far_fewer_false_names_than_from_naive_bayes(species):
    trial = novel_trial(oracles.reference_of(species), seed=1)
    (own_error, own), (stock_error, stock) = (
        judged(trial.truth, classify(fit(trial.training, method), trial.reads).labels())
        for method in ("auto", "naive-bayes")
    )
    is_known = trial.kind == 0
    assert own[~is_known].mean() < stock[~is_known].mean() / 2
    assert own[is_known].mean() < 0.01
    assert own_error[is_known].mean() < stock_error[is_known].mean() + 0.03


def test_weights_have_no_say_over_a_read_whose_genus_is_surely_new():
    members = {"o__O;f__A;g__A;s__a": [variant(25, 1)], "o__O;f__B;g__B;s__b": [variant(29, 2)]}
    weights = dict(zip(members, (1e-3, 1)))
    assert names(members, [GENE], weights, confidence=None) == ["o__O;f__A;g__A;s__a"]


def test_one_substitution_keeps_the_genus(species):
    rng = np.random.default_rng(0)
    reads = pack(mutated(read.replace("N", "A"), 1, rng) for read in species.sequence)
    calls = classify(fit(oracles.reference_of(species)), reads).labels()
    assert np.mean([ranks(a)[:6] == ranks(b)[:6] for a, b in zip(calls, species.taxon)]) > 0.95


def test_confidence_never_rises_with_distance_or_depth(species):
    presence = fit(oracles.reference_of(species)).presence.by_rank(np.arange(60), np.full(60, 250))
    assert (np.diff(presence, axis=1) <= 0).all()
    assert (np.diff(presence, axis=0) <= 0).all()


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(2, 80))
def test_a_nearer_read_is_never_less_sure_on_any_reference(seed, size):
    rng = np.random.default_rng(seed)
    members = {
        f"f__F;g__{n % 7};s__{n}": [variant(rng.choice([0, 0, 4, 30]), rng.integers(9))]
        for n in range(size)
    }
    presence = fit(reference_of(members)).presence.by_rank(np.arange(100), np.full(100, 200))
    assert (np.diff(presence, axis=0) <= 1e-12).all()


def test_the_order_of_the_reference_changes_nothing(model, training, unseen):
    backwards = fit(oracles.reference_of(training[::-1]))
    reads = pack([*unseen, *training.sequence.str[:100]])
    assert_same(classify(backwards, reads), classify(model, reads))
    assert (
        backwards.assess(reads).nearest()[1].tolist() == model.assess(reads).nearest()[1].tolist()
    )


@settings(max_examples=10)
@given(seed=st.integers(0, 999), threads=st.integers(1, 3), batch_size=st.integers(20, 500))
def test_a_call_depends_on_no_other_read_thread_or_strand(
    model, genes, unseen, seed, threads, batch_size
):
    reads = [*unseen, *(read[:100] for read in unseen), *(gene for gene, _, _ in genes[:20])]
    chosen = np.random.default_rng(seed).choice(len(reads), 300)
    expected = classify(model, pack(reads[read] for read in chosen), orientation="same")
    mixed = [reverse_complement(read) if n % 2 else read for n, read in enumerate(reads)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbors, "BATCH_SIZE", batch_size)
        found = classify(model, pack(mixed), threads=threads)
    assert found.labels()[chosen].tolist() == expected.labels().tolist()
    assert found.confidence[chosen].tolist() == expected.confidence.tolist()


def test_presence_falls_between_whole_distances_too(model):
    least, lengths = np.array([7, 7.5, 8, 7.5, 7.5]), np.array([150, 150, 150, 150, 250])
    genus = model.presence.by_rank(least, lengths)[:, 5]
    assert genus[0] > genus[1] > genus[2]
    assert genus[1] == genus[3] < genus[4]


@pytest.mark.parametrize("sequence", ["ACGTA", "N" * 100])
def test_a_reference_with_nothing_to_align_names_nothing(sequence):
    assert names({"g;a": [sequence]}, [GENE]) == ["Unassigned"]


def test_a_genome_in_the_reference_is_refused():
    with pytest.raises(ValueError, match=r"1 of the 2 reference sequences are longer .*'r1'"):
        names({"g;a": [GENE, "ACGT" * 25_001]}, [GENE])
