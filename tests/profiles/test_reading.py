import csv
import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from q2_clawback.profiles.reading import read_profiles

A, B = "k__Bacteria|g__Blautia", "k__Bacteria|g__Vibrio"
ONE = {"stool": {A: 0.625, B: 0.375}}
TWO = {"x": {A: 0.625, B: 0.375}, "y": {A: 1, B: 0}}
GNAVUS, COLI = "[Ruminococcus] gnavus", "Escherichia coli"

METAPHLAN_4 = f"""#mpa_vJan21_CHOCOPhlAnSGB_202103
#metaphlan a.fq,b.fq -t rel_ab_w_read_stats
#1000 reads processed
#SampleID\tMetaphlan_Analysis
#clade_name\tclade_taxid\trelative_abundance\tcoverage\testimated_number_of_reads_from_the_clade
k__Bacteria\t2\t100.0\t0.3\t900
{A}\t2|572511\t62.5\t0.2\t500
{B}\t2|662\t37.5\t-\t400
"""
BRACKEN = f"""name\ttaxonomy_id\ttaxonomy_lvl\tkraken_assigned_reads\tadded_reads\t\
new_est_reads\tfraction_total_reads
{GNAVUS}\t33038\tS\t1400\t100\t1500\t0.75000
{COLI}\t562\tS\t450\t50\t500\t0.25000
"""
KRAKEN = """ 10.00\t100\t100\tU\t0\tunclassified
 90.00\t900\t0\tR\t1\troot
 90.00\t900\t0\tR1\t131567\t  cellular organisms
 90.00\t900\t0\tD\t2\t    Bacteria
 60.00\t600\t0\tF\t543\t      Enterobacteriaceae
 60.00\t600\t100\tG\t561\t        Escherichia
 50.00\t500\t300\tS\t562\t          Escherichia coli
 20.00\t200\t200\tS1\t83333\t            Escherichia coli K-12
 30.00\t300\t0\tD1\t2323\t      Bacteria incertae sedis
 30.00\t300\t300\tG\t1378\t        Gemella
"""
KRAKEN_READS = {
    "UNCLASSIFIED": 100,
    "d__Bacteria|f__Enterobacteriaceae|g__Escherichia|unclassified": 100,
    "d__Bacteria|f__Enterobacteriaceae|g__Escherichia|s__Escherichia coli": 500,
    "d__Bacteria|g__Gemella": 300,
}
KRAKEN_SHARES = {"stool": {name: reads / 1000 for name, reads in KRAKEN_READS.items()}}
FORMS = {
    "Kraken": (KRAKEN, KRAKEN_SHARES),
    "Kraken with a header": ("%\tclade\tdirect\trank\ttaxid\tname\n" + KRAKEN, KRAKEN_SHARES),
    "Kraken with a total": (KRAKEN + "Total\t5200\t1000\t\t\t\n", KRAKEN_SHARES),
    "Bracken reversed": (
        "".join("\t".join(line.split("\t")[::-1]) + "\n" for line in BRACKEN.splitlines()),
        {"stool": {GNAVUS: 0.75, COLI: 0.25}},
    ),
    "mpa combined": (f"#Classification\tx\ty\nk__Bacteria\t8\t2\n{A}\t5\t2\n{B}\t3\t0\n", TWO),
    "MetaPhlAn 2": (
        f"#SampleID\tMetaphlan2_Analysis\nk__Bacteria\t100.0\n{A}\t62.5\n{B}\t37.5\n",
        ONE,
    ),
    "MetaPhlAn 2 merged": (
        "ID\tx\ty\n#SampleID\tMetaphlan2_Analysis\tMetaphlan2_Analysis\n"
        f"k__Bacteria\t100.0\t100.0\n{A}\t62.5\t100.0\n{B}\t37.5\t0.0\n",
        TWO,
    ),
    "MetaPhlAn 3": (
        "#mpa_v30\n#SampleID\tgut 7\n#clade_name\tNCBI_tax_id\trelative_abundance\t"
        f"additional_species\nk__Bacteria\t2\t100.0\t\n{A}\t2|5\t62.5\t{A},{B}\n{B}\t2|6\t37.5\t\n",
        {"gut 7": ONE["stool"]},
    ),
    "MetaPhlAn 3 merged": (
        "#mpa_v30\nclade_name\tNCBI_tax_id\tx\ty\n"
        f"k__Bacteria\t2\t100.0\t100.0\n{A}\t2|5\t62.5\t100.0\n{B}\t2|6\t37.5\t0\n",
        TWO,
    ),
    "MetaPhlAn 4": (METAPHLAN_4, ONE),
    "MetaPhlAn 4 with remarks": (
        METAPHLAN_4.replace("00\n", "00\tseen\n").replace("clade\n", "clade\tRemarks\n"),
        ONE,
    ),
    "no header": (f"{A}\t2|5\t62.5\n{B}\t2|6\t37.5\n", ONE),
    "metadata rows": (
        "\t1.10\t2\nVISIT\t1\t2\nSite\tStool\tTongue\nBlautia_obeum\t7.5\t1\nVibrio_sp\t2.5\t0\n",
        {
            "1.10": {"Blautia_obeum": 0.75, "Vibrio_sp": 0.25},
            "2": {"Blautia_obeum": 1, "Vibrio_sp": 0},
        },
    ),
    "Bracken": (BRACKEN, {"stool": {GNAVUS: 0.75, COLI: 0.25}}),
    "Bracken combined": (
        "name\ttaxonomy_id\ttaxonomy_lvl\tx_num\tx_frac\ty_num\ty_frac\n"
        f"{GNAVUS}\t33038\tS\t1500\t0.75\t0\t0.00000\n{COLI}\t562\tS\t500\t0.25\t9\t1.00000\n",
        {"x": {GNAVUS: 0.75, COLI: 0.25}, "y": {GNAVUS: 0, COLI: 1}},
    ),
}


def saved(text, delimiter="\t", decimal=".", encoding="utf-8", above=(), **dialect):
    """A table as a spreadsheet saves it, with every row as wide as the widest."""
    rows = [*above, *(line.split("\t") for line in text.splitlines())]
    width = max(map(len, rows))
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter, **dialect)
    for row in [*rows, []]:
        local = [c.replace(".", decimal) if c[:1].isdigit() and row[0] else c for c in row]
        writer.writerow(local + [""] * (width - len(row)))
    return file.getvalue().encode(encoding)


SAVES = {
    "as written": str.encode,
    "Unicode text": lambda text: saved(text, encoding="utf-16"),
    "CSV with a mark": lambda text: saved(text, ",", encoding="utf-8-sig"),
    "European CSV": lambda text: saved(text, ";", ",", "cp1252", above=[["Étude"], []]),
    "quoted commas": lambda text: saved(text, ",", ",", quoting=csv.QUOTE_ALL),
    "old Mac": lambda text: saved(text, lineterminator="\r"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "stool.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table, _ = read_profiles(path, **options)
        columns = table.matrix.toarray().T.round(12)
        return {name: dict(zip(table.features, c)) for name, c in zip(table.samples, columns)}

    return read


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_however_it_was_saved(read, form, save):
    text, expected = FORMS[form]
    assert read(SAVES[save](text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        f"x\ty\n{A}\t62.5\t100\n{B}\t37.5\tNA\n",
        f"\tTaxon\tx\ty\n1\t{A}\t62.5\t100\n2\t{B}\t37.5\t\n",
        f"x\ty\tTaxon\n62.5\t100\t{A}\n37.5\t0\t{B}\n",
        f"Taxon\tx\ty\n\t%\t%\n{A}\t62.5%\t100%\n{B}\t37.5%\t0%\nTotal\t100%\t100%\nA note\n",
        f"Taxon\tx\ty\tNote\tTotal\n{A}\t6.25E+01\t1\tok\t9\n{B}\t30\t0\t\t9\n{B}\t7.5\t0\t\t9\n",
        f"Taxon\tx\ty\n{A}\t6,250.0\t1\n{B}\t3,750\t0\n",
        f"Taxon;x;y\n{A};6.250,0;1\n{B};3 750;0\n",
        f"taxon_id\tspecies\tx\ty\n40520\t{A}\t5\t1\n817\t{B}\t3\t0\n",
        f"#\tTaxon\tx\ty\tMean\tSD\n1\t{A}\t5\t1\t3\t2.8\n2\t{B}\t3\t0\t1.5\t2.1\n",
    ],
    ids=[
        "R",
        "row numbers",
        "names last",
        "per cent",
        "notes",
        "thousands",
        "European thousands",
        "taxon ids",
        "means",
    ],
)
def test_tables_that_users_have_rearranged(read, text):
    assert read(text) == TWO


def test_counts(read):
    assert read(METAPHLAN_4, counts=True) == {"stool": {A: 500, B: 400}}
    for spelling in ("1500", "1,500", "1.500", "1 500"):
        text = BRACKEN.replace("1500", spelling)
        assert read(text, counts=True) == {"stool": {GNAVUS: 1500, COLI: 500}}


@pytest.mark.parametrize("form", ["MetaPhlAn 2", "MetaPhlAn 3", "MetaPhlAn 3 merged"])
def test_percentages_are_not_counts(read, form):
    with pytest.raises(ValueError, match=r"no read counts.*RelativeFrequency"):
        read(FORMS[form][0], counts=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows with a taxon"),
        (b"PK\x03\x04" + bytes(range(256)), "no rows with a taxon"),
        ("clade_name\tx\ty\n", "no rows with a taxon"),
        (f"ID\tx\n{A}\t1\n{B}\t#DIV/0!\n", "'#DIV/0! on line 3'"),
        (f"ID\tx\n{A}\t-1\n", "'-1 on line 2'"),
        ("ID\tx\nBlautia obeum\tlots\nVibrio sp.\t2\n", "'lots on line 2'"),
        (f"ID\tx\n{A}\t8.406.638\n{B}\t0.5\n", "'8.406.638 on line 2'"),
        (f"ID\tx\n{A}\t1,234\n{B}\t5\n", "decimals or thousands"),
        (f"ID\tx\tx\n{A}\t1\t2\n", "more than one column: 'x'"),
        (f"{A}\t1\t2\n", "no heading"),
        (f"ID\tx\n{A}\t1\n{B}\t1\n\t2\n", "Line 4 has abundances but no name"),
        (f"ID,x\n{A},1\n{B},1,5\n", "Line 3 has more cells"),
        (
            "ID;x;y\nBlautia obeum;12.000;3.456\nVibrio sp.;950;25\n",
            "'12.000 on line 2'.*thousands",
        ),
        (f"ID\tx\ty\tz\n{A}\t1\t1\t1\n{B}\t90\t9", "Line 3 has fewer cells"),
        (f"ID\tx\n{A}\t1\n{B}", "Line 3 has fewer cells"),
        (f"ID\tx\n{A}\t1\n{B}\t1\nChao1\t7\n", "'Chao1' on line 4 is not a taxon"),
        (f"ID\t{A}\t{B}\nx\t1\t2\ny\t3\t4\n", "The taxa are columns"),
        ("taxonomy_id\tx\n562\t1\n817\t2\n", "NCBI taxon ids"),
        (f"sample\ttaxon\treads\nx\t{A}\t1\ny\t{A}\t2\n", "one column a sample"),
        (f"clade_name\tx\tclade_name\ty\n{A}\t1\t{B}\t2\n", "one column a sample"),
        ("".join(f"7\t{line}" for line in KRAKEN.splitlines(True)), "order of a Kraken 2 report"),
        (f"#SampleID\tMetaphlan2_Analysis\n{A}\tmuch\n{B}\t1\n", "'much on line 2'"),
        (BRACKEN + BRACKEN, "come twice"),
        (f"clade_name\trelative_abundance\tother\n{A}\t1\t2\n", "beside.*'other'"),
        (
            "".join(sorted(KRAKEN.splitlines(True), key=lambda row: int(row.split()[4]))),
            "Do not sort",
        ),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_rows_past_the_head_and_very_wide_rows_are_read(read):
    samples = [f"sample{number}" for number in range(15_000)]
    rows = [["ID", *samples], [A, *["3"] * len(samples)], [B, *["1"] * len(samples)]]
    table = read("\n".join(map(",".join, rows)))
    assert table == {sample: {A: 0.75, B: 0.25} for sample in samples}
    tall = "ID\tx\n" + "".join(f"{A}|s__sp{number}\t1\n" for number in range(5_000))
    assert len(read(tall)["x"]) == 5_000
    with pytest.raises(ValueError, match="oops on line 5,002"):
        read(f"{tall}{B}\toops\n")


@pytest.mark.parametrize("absent", ["ND", "n.d.", "NA", "-", ""])
def test_a_taxon_that_was_mostly_not_detected_keeps_its_row(read, absent):
    table = read(f"species\tx\ty\tz\n{GNAVUS}\t{absent}\t{absent}\t5\n{COLI}\t9\t9\t5\n")
    assert [table[sample][GNAVUS] for sample in "xyz"] == [0, 0, 0.5]


def test_a_stray_quote_loses_no_row(read):
    table = read(BRACKEN.replace(GNAVUS, f'"{GNAVUS}'))
    assert table == {"stool": {GNAVUS: 0.75, COLI: 0.25}}


def test_columns_of_ranks_are_joined(read):
    table = read("Genus\tSpecies\tx\nBlautia\tBlautia obeum\t3\nBlautia\tNA\t5\nTotal\t\t8\n")
    assert table == {"x": {"g__Blautia|s__Blautia obeum": 0.375, "g__Blautia|s__": 0.625}}


def test_joined_profiles_keep_every_sample(read):
    text = f"clade_name\trelative_abundance\trelative_abundance\n{A}\t62.5\t100\n{B}\t37.5\t0\n"
    assert read(text) == {"stool_1": TWO["x"], "stool_2": TWO["y"]}


def test_kraken_reports_give_counts_and_combined_ones_give_their_samples(read):
    assert read(KRAKEN, counts=True) == {"stool": KRAKEN_READS}
    rows = [line.split("\t") for line in KRAKEN.splitlines()]
    combined = "".join("\t".join([*r[:3], *r[1:3], *r[1:3], *r[3:]]) + "\n" for r in rows)
    header = "#Number of Samples: 2\n#x\tx.kreport\n#y\ty.kreport\n#perc\ttot_all\ttot_lvl\t"
    header += "x_all\tx_lvl\ty_all\ty_lvl\tlvl_type\ttaxid\tname\n"
    assert read(header + combined, counts=True) == {"x": KRAKEN_READS, "y": KRAKEN_READS}
    assert read(combined, counts=True) == {"stool_1": KRAKEN_READS, "stool_2": KRAKEN_READS}
    minimizers = "".join("\t".join([*r[:3], "77", "7", *r[3:]]) + "\n" for r in rows)
    assert read(minimizers, counts=True) == {"stool": KRAKEN_READS}


def test_short_prefixes_need_no_header(read):
    mutans, aureus = "d_Bacteria|s_Streptococcus_mutans", "d_Bacteria|s_Staphylococcus_aureus"
    table = read(f"d_Bacteria\t900\n{mutans}\t600\n{aureus}\t300\n")
    assert table["stool"] == pytest.approx({mutans: 2 / 3, aureus: 1 / 3})


@pytest.mark.parametrize("taxa", [(A, B), (GNAVUS, COLI)])
def test_metadata_is_set_aside_and_given_back_as_text(tmp_path, taxa):
    metadata = {
        "Site": ["gut", "skin"],
        "age": ["02", "80"],
        "BMI": ["15.5", ""],
        "crp": ["1", "2"],
    }
    rows = [["sample", "x", "y"], *([name, *cells] for name, cells in metadata.items())]
    rows += [[taxa[0], "3", "0"], [taxa[1], "1", "9"], ["Total reads", "4", "9"]]
    (tmp_path / "table").write_text("\n".join(map("\t".join, rows)))
    table, found = read_profiles(tmp_path / "table")
    assert tuple(table.features) == taxa
    assert table.matrix.toarray().tolist() == [[0.75, 0], [0.25, 1]]
    assert found.to_dict("list") == {**metadata, "Total reads": ["4", "9"]}
    assert found.index.tolist() == ["x", "y"]


def test_three_decimals_are_no_thousands_where_samples_add_up_to_100(read):
    assert read(f"ID\tx\ty\n{A}\t62.500\t100\n{B}\t37.500\t0\n") == TWO


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    arrays(int, st.tuples(st.integers(1, 4), st.integers(1, 4)), elements=st.integers(0, 10**7)),
    st.sampled_from(list(SAVES)),
)
def test_what_pandas_writes_is_read_back(tmp_path_factory, counts, save):
    frame = pd.DataFrame(counts).rename(index="Blautia sp. {}".format, columns="S{}".format)
    path = tmp_path_factory.mktemp("table") / "table"
    path.write_bytes(SAVES[save](frame.to_csv(sep="\t", index_label="species")))
    table, _ = read_profiles(path, counts=True)
    assert pd.DataFrame(table.matrix.toarray(), table.features, table.samples).equals(frame * 1.0)


def test_memory_stays_within_four_times_the_file(tmp_path):
    rng = np.random.default_rng(0)
    shares = (rng.random((1000, 500)) * (rng.random((1000, 500)) < 0.1)).round(5)
    frame = pd.DataFrame(shares).rename(index=f"{A}|s__sp{{}}".format, columns="S{}".format)
    frame.to_csv(tmp_path / "table", sep="\t")
    tracemalloc.start()
    read_profiles(tmp_path / "table")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * (tmp_path / "table").stat().st_size


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("hmp1-species", (397, 690)),
        ("hmp2-stool-merged", (171, 1595)),
        ("metaphlan4-single", (231, 1)),
    ],
)
def test_public_profiles_survive_a_spreadsheet(data, read, name, shape):
    text = (data / "shotgun" / f"{name}.tsv").read_text()
    table = read(text)
    rows = next(iter(table.values()))
    assert (len(rows), len(table)) == shape
    assert read(SAVES["European CSV"](text)) == table
