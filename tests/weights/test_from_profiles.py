import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from q2_clawback.counts import Counts
from q2_clawback.profiles.clades import counted_once
from q2_clawback.sequences.reference import Reference
from q2_clawback.taxonomy import Taxonomy
from q2_clawback.weights.from_profiles import weights_from_profiles

TAXA = [
    "k__Bacteria; p__Firmicutes; g__Blautia; s__",
    "k__Bacteria; p__Firmicutes; g__Blautia; s__obeum",
    "k__Bacteria; p__Proteobacteria; g__Escherichia; s__coli",
    "k__Bacteria; p__Proteobacteria; g__Vibrio; s__cholerae",
]
# The first taxon has three sequences, and the others one each.
REFERENCE = Reference(None, Taxonomy(TAXA), np.array([0, 0, 0, 1, 2, 3]))
BLAUTIA = "k__Bacteria|p__Firmicutes|g__Blautia"
COLI = "k__Bacteria|p__Proteobacteria|g__Escherichia|s__Escherichia_coli"


def table(rows):
    matrix = sparse.csr_matrix(np.array([np.atleast_1d(row) for row in rows.values()], float))
    samples = np.array([f"s{at}" for at in range(matrix.shape[1])], object)
    return Counts(np.array(list(rows), object), samples, matrix)


def weights(rows, unobserved_weight=0, normalise=False):
    return weights_from_profiles(
        table(rows), REFERENCE, unobserved_weight, normalise
    ).values.tolist()


def test_missing_species_is_shared_in_its_genus_by_sequences():
    rows = {"Blautia wexlerae": 40, "Blautia obeum": 10, "Escherichia coli": 50}
    assert weights(rows) == pytest.approx([0.3, 0.2, 0.5, 0])
    assert weights(rows, unobserved_weight=0.2) == pytest.approx([0.29, 0.21, 0.45, 0.05])


def test_unclassified_reads_and_a_minority_of_misses_are_left_out():
    rows = {"UNCLASSIFIED": 900, "Homo sapiens": 40, "Blautia obeum": 15, "Vibrio cholerae": 45}
    assert weights(rows) == pytest.approx([0, 0.25, 0, 0.75])


def test_normalise_gives_each_sample_the_same_say():
    rows = {"Blautia obeum": [90, 0, 0], "Vibrio cholerae": [0, 10, 0], "Homo sapiens": [0, 5, 0]}
    assert weights(rows) == pytest.approx([0, 0.9, 0, 0.1])
    assert weights(rows, normalise=True) == pytest.approx([0, 0.5, 0, 0.5])


@pytest.mark.parametrize(
    "rows",
    [
        {
            "k__Bacteria": 100,
            "k__Bacteria|p__Firmicutes": 60,
            BLAUTIA: 60,
            f"{BLAUTIA}|s__Blautia_obeum": 20,
            COLI: 40,
            f"{COLI}|t__SGB1": 39.99999,
        },
        {"Blautia": 60, "Blautia obeum": 20, "Escherichia": 40, "Escherichia coli": 40},
        {
            "k__Bacteria": 100,
            "p__Firmicutes": 60,
            "p__Proteobacteria": 40,
            "g__Blautia": 60,
            "s__Blautia_obeum": 20,
            "s__Blautia_unclassified": 40,
            "s__Escherichia_coli": 40,
        },
        {"p__Firmicutes;g__Blautia;__": 40, "p__Firmicutes;g__Blautia;s__obeum": 20, COLI: 40},
    ],
    ids=["lineages", "genera and species", "lone names", "collapsed"],
)
def test_every_rank_is_counted_once(rows):
    assert weights(rows) == pytest.approx([0.3, 0.3, 0.4, 0])


def test_clades_smaller_than_their_members_are_not_totals():
    rows = {"p__Firmicutes;g__Blautia": 20, "p__Firmicutes;g__Blautia;s__obeum": 80}
    assert weights(rows) == pytest.approx([0.15, 0.85, 0, 0])


@given(st.dictionaries(st.text("ab", min_size=1, max_size=4), st.integers(1, 20), min_size=1))
def test_counting_once_recovers_each_clades_own_reads_and_is_idempotent(own):
    def label(path):
        return "|".join(f"{rank}__{letter}" for rank, letter in zip("kpco", path))

    clades = {path[:depth] for path in own for depth in range(1, len(path) + 1)}
    totals = {label(c): sum(n for p, n in own.items() if p.startswith(c)) for c in sorted(clades)}
    once = counted_once(table(totals))
    found = dict(zip(once.features, once.feature_totals))
    assert {row.removesuffix("|unclassified"): n for row, n in found.items()} == {
        label(path): n for path, n in own.items()
    }
    twice = counted_once(once)
    assert dict(zip(twice.features, twice.feature_totals)) == found


def test_refuses_when_most_of_the_abundance_finds_no_taxon():
    rows = {"Mus musculus": 10, "k__Eukaryota|s__Homo_sapiens|t__1": 60, "Blautia obeum": 30}
    with pytest.raises(ValueError, match=r"70.0% .* 2 of 3 rows.*Homo_sapiens' \(60.0%\), 'Mus"):
        weights(rows)


@pytest.mark.parametrize("rows", [{"Blautia obeum": 0}, {"UNKNOWN": 100}])
def test_refuses_profiles_without_a_named_taxon(rows):
    with pytest.raises(ValueError, match="no abundance to any named taxon"):
        weights(rows)


def test_says_that_numbers_are_taxon_ids():
    with pytest.raises(ValueError, match=r"2 of the 2 feature ids look like taxon ids.*collapse"):
        weights({"562": 1, "40520": 2})


def test_the_host_takes_no_weight_from_a_reference_that_names_it():
    taxa = Taxonomy([*TAXA, "d__Eukaryota; p__Vertebrata; g__Mammalia; s__Homo_sapiens"])
    profiles = table({"Homo sapiens": 1, "Blautia obeum": 3})
    found = weights_from_profiles(profiles, Reference(None, taxa, np.arange(5)), 0, False)
    assert found.values.tolist() == [0, 1, 0, 0, 0]
