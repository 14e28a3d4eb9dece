import pandas as pd
import pytest

from q2_clawback.evaluation.comparison import compare
from q2_clawback.report.comparison import write_comparison

TOP = "d__Bacteria; p__Firmicutes; c__Bacilli; o__Staphylococcales; f__Staphylococcaceae"
STAPH, STREP, BACT = (f"{TOP}; g__{g}" for g in ("Staphylococcus", "Streptococcus", "Bacteroides"))
EPIDERMIDIS = f"{STAPH}; s__Staphylococcus_epidermidis"
PSEUDO = f"{STREP}; s__Streptococcus pseudopneumoniae"
TIED = "s__Staphylococcus_aureus, s__Staphylococcus_epidermidis"
# Each variant's reads, baseline call, weighted call and candidates.
CALLS = {
    "decided": (500, STAPH, EPIDERMIDIS, TIED),
    "tied": (200, STAPH, STAPH, TIED),
    "others": (100, TOP, TOP, "s__Staphylococcus_hominis, s__Salinicoccus_aureus"),
    "sure": (100, PSEUDO, PSEUDO, None),
    "many": (60, BACT, BACT, "g__Bacteroides s__ovatus, g__Bacteroides s__caccae and 12 more"),
    "novel": (40, f"{STAPH}; s__", f"{STAPH}; s__", ""),
}


@pytest.fixture
def page_with(open_page, tmp_path):
    calls = pd.DataFrame(CALLS, ["reads", "baseline", "weighted", "Candidates"]).T

    def page_with(evidence=None):
        frames = [
            calls[[side, *["Candidates"] * (side == evidence)]].rename(columns={side: "Taxon"})
            for side in ("baseline", "weighted")
        ]
        write_comparison(tmp_path, compare(*frames, calls["reads"].astype(float)))
        return open_page(tmp_path)

    return page_with


def variants(page):
    return [row["Variant"] for row in page.rows("candidates")]


@pytest.mark.parametrize("evidence", ["baseline", "weighted"])
def test_a_species_never_called_shows_the_variants_that_it_may_be(page_with, evidence):
    page = page_with(evidence)
    assert not page.find("#lookup").is_displayed()
    for table in ("taxa", "changed-calls"):
        assert page.search(table, "Staphylococcus aureus") == []
        assert page.text(f"#{table} + #lookup").startswith("Staphylococcus aureus was not called")
        assert "a candidate for 2 variants" in page.text("#lookup-result")
        assert variants(page) == ["decided", "tied"]
        page.search(table, "")
        assert not page.find("#lookup").is_displayed()


def test_a_species_may_be_typed_in_any_usual_way(page_with):
    page = page_with("weighted")
    for words, expected in {
        "s__Staphylococcus_aureus": ["decided", "tied"],
        "staph. aureus": ["decided", "tied"],
        "f__Staphylococcaceae; g__Staphylococcus; s__aureus": ["decided", "tied"],
        "B. ovatus": ["many"],
        "Listeria monocytogenes": [],
    }.items():
        page.search("taxa", words)
        assert page.find("#not-called").is_displayed()
        assert variants(page) == expected


def test_a_list_that_is_cut_short_gives_no_all_clear(page_with):
    page = page_with("weighted")
    page.search("taxa", "Bacteroides fragilis")
    assert "a candidate for 0 variants" in page.text("#lookup-result")
    assert "cut short for 1 variant" in page.text("#lookup-result")
    assert variants(page) == ["many"]


def test_without_candidates_the_calls_that_stop_at_the_genus_are_shown(page_with):
    page = page_with()
    page.search("taxa", "Staphylococcus aureus")
    assert page.find("#not-called").is_displayed()
    assert "unknown: to list them, run classify with --p-evidence" in page.text("#lookup-result")
    assert variants(page) == ["decided", "tied", "novel"]


def test_a_name_that_kept_its_calls_is_found_but_not_inside_another(page_with):
    page = page_with()
    (row,) = page.search("taxa", "Streptococcus pseudopneumoniae")
    assert (row["Fate"], row["Weighted reads"]) == ("Unchanged", "100")
    assert not page.find("#not-called").is_displayed()
    page.search("taxa", "Streptococcus pneumoniae")
    assert page.find("#not-called").is_displayed()


def test_a_search_for_a_fate_or_a_variant_is_not_taken_for_an_organism(page_with):
    page = page_with()
    for table, words in [("taxa", "unchanged genus"), ("changed-calls", "decided")]:
        assert page.search(table, words)
        assert not page.find("#lookup").is_displayed()


def test_the_shares_named_to_species_and_the_weighted_call_are_in_view_at_640_px(page_with):
    page = page_with()
    with page.window(640):
        assert page.text("#named").splitlines() == [
            "Reads named to species: baseline, then weighted",
            "10.0% \N{RIGHTWARDS ARROW} 60.0%",
            "Variants named to species: baseline, then weighted",
            "16.7% \N{RIGHTWARDS ARROW} 33.3%",
        ]
        call = page.find("#changed-calls td[data-heading=Weighted]")
        assert call.text.endswith("s__Staphylococcus_epidermidis")
        assert call.rect["x"] + call.rect["width"] <= 640
