import csv

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.keys import Keys

from q2_clawback.report.table import Table

AWKWARD = ["</script><b>bold</b>", "<!-- <script>", 'Crohn\'s "A" & B', "{{ 7 * 7 }}", "土壌 $x$"]


def read_tsv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


@pytest.fixture
def fruit():
    frame = pd.DataFrame(
        {
            "Name": ["pear", "Apple", "fig", "crab apple"],
            "Kind": ["pome", "pome", "other", "pome"],
            "Count": [9, 1200, 80, 3],
            "Share": [0.25, np.nan, 0.0000123, 0.0],
        }
    )
    return Table("fruit", frame, {"Share": "bar"}, filters=["Kind"], page_size=3)


def names(rows):
    return [row["Name"] for row in rows]


def test_formats_and_pages(page_of, fruit):
    page = page_of(fruit)
    assert [(row["Count"], row["Share"]) for row in page.rows("fruit")] == [
        ("9", "25.0%"),
        ("1,200", "\N{EN DASH}"),
        ("80", "0.0012%"),
    ]
    page.find("#fruit .next").click()
    assert names(page.rows("fruit")) == ["crab apple"]
    assert not page.find("#fruit .next").is_enabled()


def test_sorts_by_value_with_missing_numbers_last(page_of, fruit):
    page = page_of(fruit)
    assert names(page.sort("fruit", "Count")) == ["Apple", "fig", "pear"]
    assert names(page.sort("fruit", "Name")) == ["Apple", "crab apple", "fig"]
    assert names(page.sort("fruit", "Share")) == ["pear", "fig", "crab apple"]
    assert names(page.sort("fruit", "Share")) == ["crab apple", "fig", "pear"]


def test_search_needs_every_word_and_combines_with_menus(page_of, fruit):
    page = page_of(fruit)
    assert names(page.search("fruit", "POME apple")) == ["Apple", "crab apple"]
    assert page.choose("fruit", "other") == []
    assert page.text("#fruit .status") == "No rows (4 in all)"
    assert names(page.search("fruit", "")) == ["fig"]


@pytest.mark.parametrize("form", ["text", "lineage", "id", "copy"])
def test_labels_stay_text(page_of, form):
    heading = AWKWARD[0]
    table = Table("t", pd.DataFrame({heading: AWKWARD}), {heading: form}, filters=[heading])
    page = page_of(table, title=heading)
    assert [row[heading] for row in page.rows("t")] == AWKWARD
    assert page.text("h1") == heading
    assert page.find_all("b") == []
    assert read_tsv(page.folder / "t.tsv") == [[text] for text in [heading, *AWKWARD]]


def test_copy_button_fills_the_clipboard(page_of):
    command = "qiime --p-value 'a  b'"
    page = page_of(Table("t", pd.DataFrame({"Run": [command, "other"]}), {"Run": "copy"}))
    page.find("#t td button").click()
    page.find("#t input").send_keys(Keys.CONTROL, "v")
    assert page.find("#t input").get_property("value") == command


def test_table_without_rows(page_of):
    page = page_of(Table("t", pd.DataFrame({"Name": pd.Series([], dtype=object), "Count": []})))
    assert page.text("#t .status") == "No rows"
    assert read_tsv(page.folder / "t.tsv") == [["Name", "Count"]]


def test_download_holds_no_formula_and_numbers_in_full(tmp_path):
    frame = pd.DataFrame({"=h": ["=1+1", " @a", "-x", "a\t=b\r", None], "n": [-1 / 3, 1, 2, 3, 4]})
    Table("t", frame).save(tmp_path)
    texts, numbers = zip(*read_tsv(tmp_path / "t.tsv"))
    assert texts == ("'=h", "'=1+1", "' @a", "'-x", "a =b ", "")
    assert float(numbers[1]) == -1 / 3


def test_the_download_is_every_page_of_what_is_shown(page_of, fruit):
    page = page_of(fruit)
    page.sort("fruit", "Count")
    saved = page.download("#fruit .pager a")
    assert saved.name == "fruit.tsv"
    assert [row[0] for row in read_tsv(saved)] == ["Name", "Apple", "fig", "pear", "crab apple"]
    page.choose("fruit", "pome")
    page.search("fruit", "apple")
    assert read_tsv(page.download("#fruit .pager a"))[1:] == [
        ["Apple", "pome", "1200", ""],
        ["crab apple", "pome", "3", "0"],
    ]


def test_the_download_and_the_exported_file_agree(page_of):
    texts = [*AWKWARD, "=1+1", " @a", "-x", "a\t=b\r", '"', None]
    numbers = [4027.0, -1 / 3, np.nan, 1e15, *range(len(texts) - 4)]
    page = page_of(Table("t", pd.DataFrame({"=h": texts, "Reads": numbers}), {"Reads": "count"}))
    saved = read_tsv(page.download("#t .pager a"))
    assert saved == read_tsv(page.folder / "t.tsv")
    assert [row[1] for row in saved[1:5]] == ["4027", repr(-1 / 3), "", "1000000000000000"]


def test_after_back_the_filters_shown_are_those_applied(page_of, fruit):
    page = page_of(fruit)
    # A page that listens for this is loaded anew by Back, as a frame or a large page is.
    page.driver.execute_script("addEventListener('unload', () => {})")
    page.choose("fruit", "other")
    page.search("fruit", "fig")
    page.driver.get("about:blank")
    page.driver.back()
    shown = [page.find(f"#fruit {tag}").get_property("value") for tag in ("input", "select")]
    assert (shown, names(page.rows("fruit"))) in [
        (["", "All"], ["pear", "Apple", "fig"]),
        (["fig", "other"], ["fig"]),
    ]


@pytest.mark.parametrize(
    "ranks",
    [
        ["Domain", "Kingdom", "Phylum", "Class", "Order", "Family", "Genus", "Species"],
        ["level 1", "phylum", "genus", "level 9", "level 10"],
    ],
)
def test_ranks_sort_from_the_top_down(page_of, ranks):
    page = page_of(Table("t", pd.DataFrame({"Name": sorted(ranks)}), filters=["Name"]))
    assert names(page.sort("t", "Name")) == ranks
    assert [option.text for option in page.find_all("#t option")] == ["All", *ranks]


@pytest.mark.parametrize("words", ["Staphylococcus aureus", "staphylococcus_aureus"])
def test_a_space_and_an_underscore_find_each_other(page_of, words):
    labels = ["s__Staphylococcus_aureus", "s__Staphylococcus aureus", "s__Staphylococcus_hominis"]
    page = page_of(Table("t", pd.DataFrame({"Name": labels})))
    assert names(page.search("t", words)) == labels[:2]


def test_a_table_of_variants_costs_little_more_than_its_ids(page_of):
    rng = np.random.default_rng(0)
    labels = np.array([f"d__Bacteria; {'x' * 100}; s__{n}." for n in range(2000)])
    frame = pd.DataFrame(
        {
            "Variant": [f"{n:032x}" for n in range(100_000)],
            "Reads": rng.integers(1, 1000, 100_000).astype(float),
            "Taxon": rng.choice(labels, 100_000),
            "Confidence": rng.random(100_000).round(4),
        }
    )
    page = page_of(Table("t", frame, {"Variant": "id", "Taxon": "lineage"}))
    assert (page.folder / "index.html").stat().st_size < 62 * len(frame)
    page.search("t", "s__77.")
    assert len(read_tsv(page.download("#t .pager a"))) - 1 == (frame.Taxon == labels[77]).sum()


def test_long_table_draws_one_page(page_of):
    rows = np.arange(200_000)
    page = page_of(Table("t", pd.DataFrame({"Name": [f"v{row}." for row in rows], "Count": rows})))
    assert len(page.rows("t")) == 20
    assert page.sort("t", "Count")[0] == {"Name": "v199999.", "Count": "199,999"}
    assert names(page.search("t", "v123456.")) == ["v123456."]
