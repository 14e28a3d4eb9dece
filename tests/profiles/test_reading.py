import csv
import io

import pytest

from q2_clawback.profiles import reading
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
FORMS = {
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
    ],
    ids=["R", "row numbers", "names last", "per cent", "notes", "thousands", "European thousands"],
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
            "100.00\t9\t0\tR\t1\troot\n100.00\t9\t0\tG\t561\t  Escherichia\n"
            "100.00\t9\t9\tS\t562\t    Escherichia coli\n",
            "Kraken-style report",
        ),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_rows_past_the_head_and_very_wide_rows_are_read(read, monkeypatch):
    monkeypatch.setattr(reading, "HEAD", 2)
    samples = [f"sample{number}" for number in range(15_000)]
    rows = [["ID", *samples], [A, *["3"] * len(samples)], [B, *["1"] * len(samples)]]
    table = read("\n".join(map(",".join, rows)))
    assert table == {sample: {A: 0.75, B: 0.25} for sample in samples}


def test_refuses_a_file_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(reading, "LARGEST_FILE", 10)
    with pytest.raises(ValueError, match="larger than"):
        read(BRACKEN)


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
