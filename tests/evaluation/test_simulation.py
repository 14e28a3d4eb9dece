import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from q2_clawback.evaluation.simulation import expected_labels, simulate_samples
from q2_clawback.taxonomy import Taxonomy


def simulated(counts, taxon_of, seed=0):
    counts = sparse.csr_matrix(np.array(counts, float))
    return simulate_samples(counts, np.array(taxon_of), np.random.default_rng(seed))


@given(st.lists(st.integers(1, 6), min_size=1, max_size=5), st.integers(0, 1000))
def test_each_taxon_keeps_its_reads_in_whole_and_even_counts(sizes, seed):
    rng = np.random.default_rng(seed)
    taxon_of = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    counts = rng.integers(0, 15, (len(sizes), 4))
    reads = simulated(counts, taxon_of, seed)
    assert reads.data.all()
    for taxon, wanted in enumerate(counts):
        dealt = reads.toarray()[taxon_of == taxon]
        assert (dealt.sum(axis=0) == wanted).all()
        assert (dealt == dealt.round()).all()
        assert (np.ptp(dealt, axis=0) <= 1).all()


def test_no_sequence_is_favoured_by_the_spare_reads():
    totals = simulated(np.ones((1, 4000)), [0, 0, 0, 0]).toarray().sum(axis=1)
    assert totals == pytest.approx([1000] * 4, rel=0.1)


def test_the_draws_do_not_depend_on_how_the_table_is_stored():
    counts = np.arange(12.0)
    backwards = sparse.csr_matrix((counts[::-1], np.arange(12)[::-1], [0, 12]))
    reads = simulate_samples(backwards, np.zeros(7, int), np.random.default_rng(0))
    assert (reads != simulated([counts], [0] * 7)).nnz == 0


def test_a_fraction_of_a_read_goes_to_one_sequence():
    assert sorted(simulated([[4.5]], [0, 0, 0]).toarray().ravel()) == [1, 1.5, 2]


def test_expected_labels_stop_at_what_the_training_set_knows():
    training = ["a; b; c", "a; d; e"]
    taxa = ["a; b; c", "a; b; e", "a; f; c", "z; b; c", "a;b;c", "a; d"]
    assert expected_labels(Taxonomy(taxa), Taxonomy(training)).tolist() == [
        *("a; b; c", "a; b", "a", "Unassigned", "a;b;c", "a; d")
    ]
