import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_clawback.taxonomy import Taxonomy

# "a-" and "a b" sort between "a" and "a;", which is what separates a lineage in plain text order.
lineages = st.lists(st.sampled_from(["a", "a-", "a b", "b"]), min_size=1, max_size=4).map(tuple)


@given(st.lists(lineages, min_size=1, max_size=30, unique=True))
def test_a_run_holds_the_taxa_of_one_clade(taxa):
    taxonomy = Taxonomy("; ".join(lineage) for lineage in taxa)
    for own, firsts, ends in zip(taxa, *taxonomy.runs):
        for depth, (first, end) in enumerate(zip(firsts, ends), start=1):
            expected = {
                other for other in taxa if other[:depth] == own[:depth] and depth <= len(own)
            }
            assert {taxa[taxon] for taxon in taxonomy.order[first:end]} == expected


def test_a_closing_separator_is_no_rank():
    taxonomy = Taxonomy(["a;b;", "a; b"])
    assert taxonomy.depth.tolist() == [2, 2]
    assert [taxonomy.cut(0, depth) for depth in (1, 2)] == ["a", "a;b;"]
    assert taxonomy.clade[0].tolist() == taxonomy.clade[1].tolist()


def test_an_exact_label_wins_over_another_spelling():
    among = ["a; b", "a;b", "a; c"]
    assert Taxonomy(among).locate(["a;b", "a; b", "a;c", " a ;c; ", "a"]).tolist() == [
        1,
        0,
        2,
        2,
        -1,
    ]


def test_truncation_keeps_the_spelling():
    assert [Taxonomy(["a; b;c"]).cut(0, depth) for depth in range(4)] == [
        "Unassigned",
        "a",
        "a; b",
        "a; b;c",
    ]


@pytest.mark.parametrize(
    ("labels", "titles"),
    [
        (["k__A; p__B", "k__A", "Unassigned"], ["Kingdom", "Phylum"]),
        (["A;B;C"], ["Level 1", "Level 2", "Level 3"]),
        (
            ["d__A;k__B;p__C;c__D;o__E;f__F;g__G;s__H"],
            ["Domain", "Kingdom", "Phylum", "Class", "Order", "Family", "Genus", "Species"],
        ),
        (["Unassigned"], ["Level 1"]),
    ],
)
def test_ranks_are_titled_by_their_prefixes(labels, titles):
    assert Taxonomy(labels).titles == titles


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("g__Escherichia; s__coli", "Escherichia coli"),
        ("g__Escherichia-Shigella; s__Shigella_flexneri", "Shigella flexneri"),
        ("g__Prevotella_9; s__uncultured_bacterium", "Prevotella_9, unnamed"),
        ("g__Prevotella;s__Prevotella copri_A", "Prevotella copri_A"),
        ("g__Blautia; s__", "Blautia, unnamed"),
    ],
)
def test_species_are_named_as_biologists_write_them(label, name):
    lineages = Taxonomy([label])
    assert lineages.name(lineages.clade[0, 1], rank=1) == name


def test_spacing_is_ignored_and_empty_ranks_have_no_name():
    lineages = Taxonomy(["g__A; s__", "g__A;s__", "g__A", "g__; s__b", "Unassigned"])
    assert len(set(lineages.clade[:2, 1])) == 1
    assert lineages.is_named.tolist() == [[True, False]] * 3 + [[False, True], [False, False]]
