import numpy as np
import pytest

from q2_clawback.sequences.reference import Reference
from q2_clawback.taxonomy import Taxonomy
from q2_clawback.weights.habitats import habitat_weights

SPECIES = [
    ("Bacteroidaceae", "Bacteroides", "ovatus"),
    ("Bacteroidaceae", "Bacteroides", "nordii"),
    ("Bacteroidaceae", "Acetofilamentum", "rigidum"),
    ("Rikenellaceae", "Alistipes", "shahii"),
    ("Streptococcaceae", "Streptococcus", "mitis"),
    ("Staphylococcaceae", "Staphylococcus", "aureus"),
    ("Propionibacteriaceae", "Cutibacterium", "acnes"),
    ("Lactobacillaceae", "Lactobacillus", "iners"),
]


def reference_of(species):
    taxa = Taxonomy("k__Bacteria; f__{}; g__{}; s__{}".format(*names) for names in species)
    return Reference(None, taxa, np.arange(len(taxa)))


def test_samples_have_the_same_say_and_relatives_share_a_tenth(made_up_hmp):
    weights = habitat_weights("human-stool", reference_of(SPECIES))
    seen = np.array([0.75, 0, 0, 0.25, 0, 0, 0, 0])
    in_genus = np.array([0.375, 0.375, 0, 0.25, 0, 0, 0, 0])
    in_family = np.array([0.25, 0.25, 0.25, 0.25, 0, 0, 0, 0])
    assert weights.values == pytest.approx(0.9 * seen + 0.1 * (in_genus + in_family + 1 / 8) / 3)
    assert weights.shotgun


@pytest.mark.parametrize(("site", "taxon"), [("oral", 4), ("nose", 5), ("skin", 6), ("vagina", 7)])
def test_each_habitat_takes_its_own_samples(made_up_hmp, site, taxon):
    assert habitat_weights(f"human-{site}", reference_of(SPECIES)).values.argmax() == taxon


def test_refuses_a_reference_of_other_organisms(made_up_hmp):
    with pytest.raises(ValueError, match="need a reference of bacteria"):
        habitat_weights("human-stool", reference_of([("Pichiaceae", "Pichia", "kluyveri")]))


def test_names_the_habitats():
    with pytest.raises(ValueError, match=r"no habitat 'soil'.*'human-vagina'"):
        habitat_weights("soil", reference_of(SPECIES))
