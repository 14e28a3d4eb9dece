import pytest

from q2_clawback.weights.lineages import Lineages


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
    assert Lineages(labels).titles == titles


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("g__Escherichia; s__coli", "Escherichia coli"),
        ("g__Escherichia-Shigella; s__Shigella_flexneri", "Shigella flexneri"),
        ("g__Prevotella_9; s__uncultured_bacterium", "Prevotella_9 uncultured bacterium"),
        ("g__Prevotella;s__Prevotella copri_A", "Prevotella copri_A"),
        ("g__Blautia; s__", "Blautia, unnamed"),
    ],
)
def test_species_are_named_as_biologists_write_them(label, name):
    lineages = Lineages([label])
    assert lineages.name(lineages.clade[0, 1], rank=1) == name


def test_spacing_is_ignored_and_empty_ranks_have_no_name():
    lineages = Lineages(["g__A; s__", "g__A;s__", "g__A", "g__; s__b", "Unassigned"])
    assert len(set(lineages.clade[:2, 1])) == 1
    assert lineages.is_named.tolist() == [[True, False]] * 3 + [[False, True], [False, False]]
