"""The search, the cut and the alignment against plain versions of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import TypingError, njit
from skbio import DNA

from examples.greengenes import v4_region
from q2_clawback.classifier.neighbors import tally
from q2_clawback.classifier.neighbors.alignment import UNALIGNED, distances
from q2_clawback.classifier.neighbors.bands import LANES, ROWS, fill_bands
from q2_clawback.classifier.neighbors.coverage import covered
from q2_clawback.classifier.neighbors.planes import (
    ANCHOR,
    ANCHOR_SLOTS,
    NOWHERE,
    find_diagonal,
    lay_out,
    mark_anchors,
)
from q2_clawback.classifier.neighbors.search import SeedIndex, Shortlists
from q2_clawback.classifier.neighbors.seeds import seeds_of
from q2_clawback.classifier.neighbors.votes import SHORTLIST
from tests.support.made_up import mutated, random_dna
from tests.support.oracles import greengenes_sample, pack

GENE = random_dna(0, 400)
MEANS = {**{base: {base} for base in "ACGT"}, **DNA.degenerate_map}


def plain_distance(read, sequence):
    """The textbook table, with the sequence's ends free."""
    places, row = np.arange(len(sequence) + 1), np.zeros(len(sequence) + 1, int)
    for letter in read:
        differs = np.array([letter in "ACGT" and letter not in MEANS[other] for other in sequence])
        row = np.append(row[0] + 1, np.minimum(row[:-1] + differs, row[1:] + 1))
        row = np.minimum.accumulate(row - places) + places
    return row.min()


def everyone(count):
    return Shortlists(
        np.array([0, count]), np.arange(count, dtype=np.int32), np.ones(count, np.uint8)
    )


def distances_to(read, sequences):
    return distances(pack([read]), everyone(len(sequences)), lay_out(pack(sequences)))[0].tolist()


def edited(sequence, edits):
    letters = list(sequence)
    for place, removed, added in edits:
        place = place % len(letters)
        letters[place : place + removed] = added
    return "".join(letters)


def edits(alphabet):
    return st.lists(
        st.tuples(st.integers(0, 999), st.integers(0, 2), st.text(alphabet, max_size=2)), max_size=3
    )


@given(
    st.integers(20, 120),
    st.integers(120, 260),
    edits("ACGTN"),
    st.lists(st.tuples(st.integers(0, 90), edits("ACGTRY")), min_size=1, max_size=40),
)
def test_distances_are_edit_distances(start, length, own, others):
    read = edited(GENE[start : start + length], own)
    sequences = [random_dna(1, lead) + edited(GENE, changes) for lead, changes in others]
    found = distances_to(read, sequences)
    assert [found[at] for at in (0, -1)] == [plain_distance(read, sequences[at]) for at in (0, -1)]


def test_an_entry_that_ends_inside_the_read_is_judged_on_what_it_has():
    read, changed = GENE[:200], mutated(GENE[:160], 4, np.random.default_rng(0))
    assert distances_to(read, [GENE[:160], GENE[30:], changed, GENE[:140], GENE[:90]]) == [
        0,
        0,
        5,
        1,
        UNALIGNED,
    ]


def test_unrelated_sequence_is_not_aligned_even_with_a_chance_anchor():
    reads = [random_dna([1, n], 38) + GENE[:12] for n in range(200)]
    assert {distances_to(read, [GENE])[0] for read in reads} == {UNALIGNED}


def test_halves_joined_by_n_are_aligned_apart():
    read = GENE[10:110] + "N" * 10 + mutated(GENE[290:390], 3, np.random.default_rng(0))
    edits, aligned, _ = distances(pack([read]), everyone(1), lay_out(pack([GENE])))
    assert (edits[0], aligned[0]) == (3, 200)


@pytest.mark.parametrize(("before", "after"), [(0, 0), (19, 0), (0, 20), (170, 300)])
def test_reads_are_cut_to_what_most_of_the_reference_covers(before, after):
    part = mutated(GENE, 10, np.random.default_rng(0))
    read = random_dna(1, before) + part + random_dna(2, after)
    laid_out = lay_out(pack([GENE, read, GENE, GENE[:300], GENE]))
    assert list(covered(pack([read]), everyone(5), laid_out).as_bytes()) == [part.encode()]


def seeds_in(sequence):
    room = np.empty(len(sequence) + 1, np.uint32)
    return room[: seeds_of(np.frombuffer(sequence.encode(), np.uint8), 2, room)].tolist()


@given(st.text("ACGT", max_size=90), st.lists(st.sampled_from("NRY-"), max_size=3))
def test_seeds_are_the_kmers_that_their_hash_picks(bases, others):
    sequence = "".join(bases[30 * n : 30 * n + 30] + other for n, other in enumerate([*others, ""]))
    words = [sequence[start : start + 10] for start in range(len(sequence) - 9)]
    digits = str.maketrans("ACGT", "0123")
    kmers = [int(word.translate(digits), 4) for word in words if set(word) <= set("ACGT")]
    assert seeds_in(sequence) == [kmer for kmer in kmers if not kmer * 2654435761 >> 24 & 1]


@given(st.integers(0, len(GENE) - ANCHOR), st.integers(-50, 450))
def test_a_lone_anchor_is_found_from_anywhere(start, origin):
    planes, first, lengths = lay_out(pack([GENE]))
    anchors = np.zeros(ANCHOR_SLOTS, np.int64)
    mark_anchors(pack(["NNN" + GENE[start : start + ANCHOR]]).letters, anchors, 1)
    assert find_diagonal(planes, first[0], lengths[0], anchors, 1, origin, 1) == start - 3
    assert find_diagonal(planes, first[0], lengths[0], anchors, 2, origin, 1) == NOWHERE


def test_most_votes_are_those_of_the_best_entry_or_none():
    index = SeedIndex(pack([GENE[:100], GENE[:300]]))
    reads = ["N" * 50, GENE[:200], "N" * 50, GENE[250:300], "N" * 50]
    assert index.most_votes(pack(reads)).tolist() == [len(seeds_in(read)) for read in reads]


@pytest.mark.parametrize("size", [1, 63, 64, 65, 700])
def test_shortlists_hold_the_entries_with_most_seeds(size):
    genes = v4_region(greengenes_sample()).sequence
    entries, reads = list(genes[:size]), list(genes[-8:])
    hidden = np.tile([size // 3, size // 2], (len(reads), 1))
    bounds, listed, votes = SeedIndex(pack(entries)).shortlists(pack(reads), hidden)
    held = [set(seeds_in(entry)) for entry in entries]
    for read, start, stop in zip(reads, bounds, bounds[1:]):
        expected = np.array([sum(seed in own for seed in seeds_in(read)) for own in held])
        expected[size // 3 : size // 2] = 0
        assert votes[start:stop].tolist() == expected[listed[start:stop]].tolist()
        assert stop - start >= min(SHORTLIST, np.count_nonzero(expected))
        assert np.delete(expected, listed[start:stop]).max(initial=0) <= votes[start:stop].min(
            initial=255
        )


@pytest.fixture(scope="module")
def large_index():
    """Of 300 blocks, in which relatives stand together."""
    rng, genes = np.random.default_rng(0), v4_region(greengenes_sample()).sequence[:960]
    return SeedIndex(pack([mutated(gene, 8, rng) for gene in genes for _ in range(20)]))


@given(st.lists(st.integers(0, 19_200), min_size=2, max_size=2), st.integers(0, 999))
def test_counting_only_hopeful_blocks_finds_the_same_leaders(large_index, edges, seed):
    rng = np.random.default_rng(seed)
    genes = greengenes_sample().sequence.sample(6, random_state=seed)
    parts = [mutated(gene[480:700], int(rng.integers(40)), rng) for gene in genes]
    reads = pack([*parts, *genes[:2], random_dna(seed, 150), "N" * 50])
    hidden = np.tile(sorted(edges), (len(reads), 1))
    expected = large_index.shortlists(reads, hidden)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tally, "FEW_BLOCKS", 0)
        found = large_index.shortlists(reads, hidden)
    assert [one.tolist() for one in found] == [one.tolist() for one in expected]


def test_all_entries_that_hold_the_read_are_listed():
    entries = pack([GENE[:150] + random_dna(n, 50) for n in range(1000)])
    assert (
        len(SeedIndex(entries).shortlists(pack([GENE[:150]]), np.zeros((1, 2), int)).entries)
        == 1000
    )


def test_the_band_refuses_arrays_of_another_type():
    fill = njit(
        lambda windows: fill_bands(np.zeros(9, np.uint8), 9, windows, np.zeros(LANES, np.int64))
    )
    with pytest.raises(TypingError):
        fill(np.zeros((2, ROWS, LANES), np.uint32))
