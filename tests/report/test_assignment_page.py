import time

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from q2_clawback.classifier.assessment import Prior
from q2_clawback.classifier.methods import fit
from q2_clawback.counts import Counts
from q2_clawback.evaluation.findings import findings_of, packed, unpacked
from q2_clawback.evaluation.naming import naming
from q2_clawback.evaluation.separation import IDENTITIES, Separation, separation
from q2_clawback.report.assignment import write_assignment
from q2_clawback.sequences.packed import Sequences
from q2_clawback.taxonomy import Taxonomy
from q2_clawback.weights.class_weights import ClassWeights
from tests.support.made_up import counts_of, mutated, random_dna, reference_of

STYLES = ["s__{1}", "s__{0}_{1}", "s__{0} {1}"]
SHARED, OWN = random_dna(1, 150), random_dna(2, 150)
HOSTILE = "=<img src=x onerror=alert(1)></script>"
READS = {"decided": 500, "crowded": 200, "sure": 140, "blank": 80, "novel": 50, HOSTILE: 30}
COHERENT = Separation(150, [1] * 3, [9] * 3, [9, 6, 3], [list(IDENTITIES**40)] * 3)


def label(genus, epithet, style=STYLES[0]):
    return f"k__Bacteria; g__{genus}; {style.format(genus, epithet)}"


def classified(style=STYLES[0]):
    """S. aureus loses one read to the weights, and is past the 50th candidate of another."""
    rng, crowded, blank = np.random.default_rng(0), random_dna(3, 150), random_dna(4, 150)
    species = {
        ("Staphylococcus", "aureus"): [SHARED, crowded],
        ("Staphylococcus", "epidermidis"): [SHARED],
        ("Staphylococcus", "hominis"): [OWN],
        ("Salinicoccus", "aureus"): [random_dna(5, 150)],
        **{("Bacillus", f"a{number}"): [crowded] for number in range(60)},
    }
    labelled = {label(*names, style): own for names, own in species.items()}
    reference = reference_of({**labelled, "k__Bacteria; g__Blautia; s__": [blank]})
    weights = np.where(["epidermidis" in one for one in reference.taxa], 1000.0, 1)
    reads = [SHARED, crowded, OWN, blank, mutated(OWN, 4, rng), random_dna(6, 150)]
    variants = Sequences.from_records(zip(READS, reads))
    model = fit(reference)
    # So small a reference teaches little of novelty. Here every inexact read is of a new species.
    model.presence.by_rank = lambda least, _: np.where(least[:, None] > 0, [1.0, 1, 0], 1)
    return findings_of(model.assess(variants), variants.ids, Prior(weights), 0.7), reference


@pytest.fixture
def page_for(open_page, tmp_path):
    def page_for(findings, reference, table=None, separated=COHERENT):
        taxa = reference.taxa
        write_assignment(
            tmp_path,
            naming(findings, table or counts_of({"one": READS}), taxa, Taxonomy([])),
            separated,
            trimming={"account": "As it was.", "cut": False, "sequences": 66, "lost_taxa": []},
            weights=ClassWeights(taxa, np.ones(len(taxa)), shotgun=True),
            confidence=0.7,
            habitat=None,
            reference_ids=["a", "b"],
            prior_id="c",
            cites_hmp=False,
            framework="2024.5",
            papers=[],
        )
        return open_page(tmp_path)

    return page_for


def found(page, words):
    return [row["Variant"] for row in page.search("variants", words)]


def test_findings_survive_being_stored_in_parts():
    findings, _ = classified()
    parts = [packed(findings[part]) for part in (slice(5), slice(0), slice(5, 6))]
    pd.testing.assert_frame_equal(unpacked(parts), findings, check_index_type=False)


def test_it_says_how_deep_the_names_go_and_why_the_rest_stop(page_for):
    page = page_for(*classified())
    assert page.text(".answer").startswith("Of 1,000 reads, 64.0% are named to species")
    rows = {(row.pop("Counting"), row.pop("Rank")): row for row in page.rows("ranks")}
    assert rows["reads", "Species"] == {
        "Named by the read": "14.0%",
        "Named by the weights": "50.0%",
        "Tie": "20.0%",
        "Novel": "5.0%",
        "Unnamed in the reference": "8.0%",
        "Off-target": "3.0%",
    }
    assert set(rows["variants", "Species"].values()) == {"16.7%"}
    (row,) = page.search("weighted", "S. aureus")
    assert (row["Name"], row["Reads"]) == ("Staphylococcus epidermidis", "500")
    assert (row["Unweighted"], row["Overruled"]) == ("Staphylococcus", "Staphylococcus aureus")


@pytest.mark.parametrize("style", STYLES)
def test_a_search_finds_every_variant_that_could_be_the_organism(page_for, style):
    findings, reference = classified(style)
    assert "aureus" not in findings.Candidates["crowded"]
    page = page_for(findings, reference)
    for words in (
        "Staphylococcus aureus",
        "staph. aureus",
        label("Staphylococcus", "aureus", style),
    ):
        assert found(page, words) == ["decided", "crowded"]
        assert "name of 0 variants, and could also be 2 variants" in page.text("#lookup")
        assert page.text("#variants mark") == "Staphylococcus aureus"
    page.find("#relatives input").click()
    assert [row["Variant"] for row in page.rows("variants")] == ["decided", "crowded", "novel"]


def test_a_search_that_finds_nothing_says_whether_the_reference_has_the_organism(page_for):
    page = page_for(*classified())
    for words, is_absent in {"Salinicoccus aureus": False, "Listeria monocytogenes": True}.items():
        assert found(page, words) == []
        assert page.find("#absent").is_displayed() == is_absent
    for words, expected in {"crowded": "crowded", "off-target": HOSTILE, "<img": HOSTILE}.items():
        assert found(page, words) == [expected]
        assert not page.find("#lookup").is_displayed()
    assert len(found(page, "Bacteria")) == 5
    assert len(found(page, "")) == 6
    assert not page.find("#lookup").is_displayed()


def test_unusual_samples_come_first(page_for):
    samples = {f"usual{number}": READS for number in range(5)}
    samples.update(empty={"sure": 0}, host={**READS, HOSTILE: 900}, soil={**READS, "novel": 900})
    page = page_for(*classified(), counts_of(samples))
    flags = [(row["Sample"], row["Stands out"]) for row in page.rows("samples")]
    assert flags[:4] == [
        ("host", "off-target"),
        ("soil", "novel"),
        ("empty", "few reads"),
        ("usual0", ""),
    ]
    assert "3 of 8" in page.text("#named")


def test_species_are_told_apart_only_by_the_stretch_that_the_reads_cover():
    rng, heads = np.random.default_rng(0), [random_dna(seed, 150) for seed in range(10, 20)]
    genes = {
        label(f"Genus{genus}", epithet): [head + mutated(OWN, 10, rng)]
        for genus, head in enumerate(heads)
        for epithet in ("prima", "secunda")[: 1 + genus % 2]
    }
    reference = reference_of(genes)
    for stretch, alone in [(slice(150), 5), (slice(100, None), 15), (slice(None), 15)]:
        reads = Sequences.from_records((taxon, gene[stretch]) for taxon, (gene,) in genes.items())
        found = separation(reference, fit(reference), reads, np.ones(len(reads)))
        assert (found.length, found.tried) == (reads.lengths[0], [15] * 3)
        assert found.alone == [15, 15, alone]


def test_incoherent_species_are_pointed_out(page_for):
    page = page_for(*classified())
    assert "33.3% of the 9 taxa tried" in page.text("#separates")
    assert not page.find_all("#incoherent")
    page = page_for(*classified(), separated=COHERENT._replace(known=[list(IDENTITIES)] * 3))
    assert "still seems known 95.0% of the time" in page.text("#incoherent")


def test_100000_variants_are_searched_quickly_and_fit_640_px(page_for):
    few, reference = classified()
    findings = few.iloc[np.arange(100_000) % len(few)]
    findings = findings.set_axis([f"{number:032x}" for number in range(len(findings))])
    matrix = sparse.csr_matrix(np.ones((len(findings), 1)))
    table = Counts(findings.index.to_numpy(object), np.array(["one"], object), matrix)
    page = page_for(findings, reference, table)
    assert (page.folder / "index.html").stat().st_size < 10e6
    with page.window(640):
        start = time.perf_counter()
        page.search("variants", "S. aureus")
        assert time.perf_counter() - start < 15
        assert "of 33,334 (100,000 in all)" in page.text("#variants .status")
        assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 640
        for heading in ("Name", "Candidates", "Overruled", "Stands out"):
            cell = page.find(f'td[data-heading="{heading}"]')
            assert cell.rect["x"] + cell.rect["width"] <= 640
    assert len(page.download("#variants .pager a").read_text().splitlines()) == 1 + 33_334
