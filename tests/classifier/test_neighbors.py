"""The neighbour likelihood against plain versions of its steps, and in worked examples."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.preprocessing import normalize

from examples.greengenes import full_length, v4_region
from q2_clawback.classifier.methods import fit
from q2_clawback.classifier.naive_bayes.kmers import STOCK
from q2_clawback.classifier.naive_bayes.scores import StoredScores
from q2_clawback.classifier.neighbors import model as neighbors
from q2_clawback.classifier.neighbors import search as neighbors_search
from q2_clawback.classifier.neighbors.alignment import Aligner
from q2_clawback.classifier.neighbors.search import KmerIndex, Shortlists
from q2_clawback.evaluation.metrics import Verdicts
from tests.support import oracles
from tests.support.made_up import mutated, random_dna, reference_of
from tests.support.oracles import classify, greengenes_sample, pack, reverse_complement

GENE = random_dna(0, 250)


def variant(changes, seed=0):
    return mutated(GENE, changes, np.random.default_rng(seed))


def call(sequences_by_taxon, reads, weights=None, confidence=0.7):
    model = fit(reference_of(sequences_by_taxon), "neighbors")
    weights = None if weights is None else pd.Series(weights)
    return classify(model, pack(reads), weights, confidence)


def plain_distance(read, sequence):
    """The textbook table, with the sequence's ends free."""
    letters, places = np.array(list(sequence)), np.arange(len(sequence) + 1)
    row = np.zeros(len(places), int)
    for letter in read:
        differs = (letters != letter) | (letter not in "ACGT")
        row = np.append(row[0] + 1, np.minimum(row[:-1] + differs, row[1:] + 1))
        row = np.minimum.accumulate(row - places) + places
    return row.min()


def everyone(count):
    return Shortlists(np.array([0, count]), *np.array([range(count), [0] * count], np.int32))


@pytest.fixture(scope="module")
def training():
    return v4_region(greengenes_sample()[:1000])


@pytest.fixture(scope="module")
def model(training):
    return fit(oracles.reference_of(training), "neighbors")


@pytest.fixture(scope="module")
def unseen():
    return v4_region(greengenes_sample()[1000:])


@st.composite
def relatives(draw):
    """A stretch of the gene, of any length, with letters put in, left out and changed."""
    start = draw(st.integers(0, 249))
    letters = list(GENE[start : start + draw(st.integers(1, 250))])
    edits = st.tuples(st.integers(1, 250), st.integers(0, 3), st.text("ACGTNR", max_size=3))
    for place, removed, added in draw(st.lists(edits, max_size=8)):
        letters[place : place + removed] = added
    return "".join(letters)


@given(relatives(), st.lists(relatives(), min_size=1, max_size=12))
def test_distances_are_edit_distances(read, sequences):
    sequences = sorted([*sequences, GENE], key=len, reverse=True)
    found = Aligner(pack(sequences)).distances(pack([read]), everyone(len(sequences)))
    assert found.tolist() == [plain_distance(read, sequence) for sequence in sequences]


@pytest.mark.parametrize("size", [1, 63, 64, 65, 700])
def test_shortlists_hold_the_sequences_with_most_kmers_and_all_ties(training, unseen, size):
    sequences = pack(training.sequence[:size])
    reads = pack([*unseen.sequence[:10], GENE[:8], "A" * 128, greengenes_sample().sequence.iloc[0]])
    bounds, listed, shared = KmerIndex(sequences).shortlists(*STOCK.hashed(reads))
    expected = (STOCK.counts(reads) @ (STOCK.counts(sequences) > 0).T).toarray()
    for counts, start, stop in zip(expected, bounds, bounds[1:]):
        last_place = np.sort(counts)[-neighbors_search.SHORTLIST :][0]
        assert listed[start:stop].tolist() == np.flatnonzero(counts >= last_place).tolist()
        assert shared[start:stop].tolist() == counts[counts >= last_place].tolist()


def test_a_full_shortlist_drops_ties_but_not_the_best():
    sequences = pack([variant(1)] * 3000 + [GENE])
    _, listed, _ = KmerIndex(sequences).shortlists(*STOCK.hashed(pack([GENE])))
    assert len(listed) == neighbors_search.LONGEST_SHORTLIST
    assert listed[-1] == 3000


@pytest.mark.parametrize(("before", "after"), [(0, 0), (19, 0), (0, 20), (170, 300)])
def test_reads_are_cut_to_what_the_reference_covers(before, after):
    read = random_dna(1, before) + variant(10) + random_dna(2, after)
    aligner = Aligner(pack([GENE, random_dna(3, 200)]))
    assert list(aligner.overlaps(pack([read]), everyone(2)).as_bytes()) == [variant(10).encode()]


def test_confidence_follows_the_documented_formula():
    members = {
        "g;a": [variant(2, 1), variant(3, 2), variant(9, 3)],
        "g;b": [variant(3, 4)],
        "h;c": [variant(5, 5), variant(30, 6)],
    }
    weights = {"g;a": 0.1, "g;b": 0.7, "h;c": 0.2}
    distances = [np.array([plain_distance(GENE, one) for one in own]) for own in members.values()]
    support = np.log([np.exp(-own).sum() for own in distances])
    shortfall = support.max() - support
    scores = fit(reference_of(members)).score(pack([GENE]))
    vectors = [normalize(STOCK.counts(pack(own)).toarray()) for own in members.values()]
    evidence = (
        neighbors.NAIVE_BAYES_WEIGHT * scores.block(0)[0, :3]
        - neighbors.SHORTFALL_WEIGHT * np.log1p(shortfall)
        + neighbors.SPREAD_WEIGHT * np.array([own.var(axis=0).sum() for own in vectors])
        - neighbors.SIZE_WEIGHT * np.log(np.array([3, 1, 2]) + neighbors.SIZE_OFFSET)
    ) / (1 + 2 / 250 / neighbors.HALVING_DISTANCE)
    sharpness = 1 + neighbors.MOST_SHARPENING * 5 / 6
    expected = softmax(sharpness * (evidence + np.log(list(weights.values()))))

    calls = call(members, [GENE], weights, confidence=0)
    assert calls.labels().tolist() == [list(members)[expected.argmax()]]
    assert calls.confidence == pytest.approx([expected.max()], rel=1e-4)


def test_a_taxon_off_the_shortlist_is_penalised_but_can_win_by_weight():
    members = {"g;listed": [GENE] * 64, "g;unlisted": [variant(1)]}
    odds = []
    for share in (1e-6, 1e-7):
        calls = call(members, [GENE], {"g;listed": share, "g;unlisted": 1 - share}, confidence=0)
        assert calls.labels().tolist() == ["g;unlisted"]
        odds.append(calls.confidence[0] / (1 - calls.confidence[0]))
    sharpness = 1 + neighbors.MOST_SHARPENING * 64 / 65
    assert odds[1] / odds[0] == pytest.approx(10**sharpness, rel=1e-3)
    assert call(members, [GENE], confidence=0.99).labels().tolist() == ["g;listed"]


def test_exact_scores_agree_with_the_blocks(model, unseen):
    scores = model.score(pack(unseen.sequence[:5]))
    stored = StoredScores(scores, len(model.taxa)).blocks
    reads, taxa = np.divmod(np.arange(5 * len(model.taxa)), len(model.taxa))
    assert scores.exact(reads, taxa) == pytest.approx(
        stored[taxa // 64, reads, taxa % 64], abs=1e-4
    )


def test_a_match_in_a_varied_taxon_beats_a_near_miss():
    members = {
        "g;varied": [GENE, *(variant(25, seed) for seed in range(1, 9))],
        "g;near": [variant(2)],
    }
    pooled = classify(fit(reference_of(members)), pack([GENE]), confidence=None)
    assert pooled.labels().tolist() == ["g;near"]
    assert call(members, [GENE], confidence=None).labels().tolist() == ["g;varied"]


def test_thousands_of_copies_do_not_lose_to_a_near_miss():
    members = {"g;common": [GENE] * 5000, "g;near": [variant(1)]}
    assert call(members, [GENE]).labels().tolist() == ["g;common"]


def test_weights_decide_between_taxa_with_one_sequence():
    members = {f"g;{number}": [GENE] for number in range(100)}
    weights = dict.fromkeys(members, 0.2 / 99) | {"g;57": 0.8}
    assert call(members, [GENE]).labels().tolist() == ["g"]
    calls = call(members, [GENE], weights)
    assert calls.labels().tolist() == ["g;57"]
    assert calls.confidence == pytest.approx([0.8], rel=1e-4)


def test_a_taxon_of_weight_zero_is_never_called():
    calls = call({"g;a": [GENE], "g;b": [variant(20)]}, [GENE], {"g;a": 0.0, "g;b": 1.0})
    assert calls.labels().tolist() == ["g;b"]
    assert calls.confidence == pytest.approx([1])


def test_a_longer_sequence_gains_nothing_from_a_primer_left_on_the_read():
    primer = random_dna(1, 19)
    members = {"g;trimmed": [GENE], "g;untrimmed": [primer + variant(4)]}
    assert call(members, [primer + GENE]).labels().tolist() == ["g;trimmed"]


def test_a_read_longer_than_the_reference_is_called_as_its_overlap_is():
    members = {"g;a": [variant(2, 1), variant(9, 2)], "g;b": [variant(3, 3)]}
    calls = call(members, [GENE, random_dna(1, 500) + GENE + random_dna(2, 700)], confidence=0)
    assert calls.taxon[0] == calls.taxon[1]
    assert calls.confidence[0] == calls.confidence[1] < 0.999


def test_degenerate_letters_match_nothing():
    members = {"g;a": [GENE[:99] + "R" + GENE[100:]], "g;b": [variant(5)], "g;c": ["N" * 250]}
    reads = [GENE, GENE[:50] + "NNY" + GENE[53:], "N" * 100, "ACG"]
    assert call(members, reads).labels().tolist() == ["g;a", "g;a", "Unassigned", "Unassigned"]


def test_a_reference_of_one_short_sequence():
    assert call({"g;a": ["ACGTA"]}, [GENE, "ACGTACG"]).labels().tolist() == ["g;a", "g;a"]


def test_overlong_sequences_are_refused():
    genome = "ACGT" * 2501
    with pytest.raises(ValueError, match=r"1 of the 2 reference sequences are longer: 'r1'"):
        call({"g;a": [GENE, genome]}, [GENE])
    with pytest.raises(ValueError, match="1 of the 1 reads are longer"):
        call({"g;a": [GENE]}, [genome])


def test_calls_depend_on_no_other_read_nor_on_threads_or_strand(model, unseen, monkeypatch):
    reads = [*unseen.sequence, *unseen.sequence.str[:100], *greengenes_sample().sequence[:20]]
    expected = classify(model, pack(reads))
    order = np.random.default_rng(0).permutation(len(reads))
    mixed = [reverse_complement(reads[read]) if read % 2 else reads[read] for read in order]
    monkeypatch.setattr(model, "batch_size", 37)
    for found in model.assess(pack(mixed), threads=2).calls([None, None], 0.7):
        assert found.labels().tolist() == expected.labels()[order].tolist()
        assert found.confidence.tolist() == expected.confidence[order].tolist()


def test_the_classify_action_takes_the_method(clawback, training, model, unseen):
    (classification,) = clawback.classify(
        oracles.sequences_artifact(unseen.sequence.items()),
        **oracles.reference_artifacts(training),
        method="neighbors",
    )
    found = classification.view(pd.DataFrame).loc[unseen.index]
    expected = classify(model, pack(unseen.sequence))
    assert found["Taxon"].tolist() == expected.labels().tolist()
    assert found["Confidence"].astype(float).tolist() == pytest.approx(expected.confidence)


def test_real_reads_get_fewer_errors_and_false_names_than_with_naive_bayes():
    genes = full_length().sample(22_000, random_state=0)
    whole, tested = genes[:20_000], v4_region(genes[20_000:])
    trimmed = v4_region(whole)

    def errors_and_false_names(training, method):
        model = fit(oracles.reference_of(training), method)
        calls = classify(model, pack(tested.sequence.str[:150]))
        verdicts = Verdicts(tested.taxon, calls.labels(), 7)
        return np.array([verdicts.error, verdicts.wrong])[:, verdicts.case_of, -1].sum(axis=1)

    baseline = errors_and_false_names(trimmed, "naive-bayes")
    assert (errors_and_false_names(trimmed, "neighbors") < baseline).all()
    errors, false_names = errors_and_false_names(whole, "neighbors")
    assert errors < errors_and_false_names(whole, "naive-bayes")[0]
    assert false_names < baseline[1]
