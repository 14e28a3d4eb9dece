import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_clawback.profiles.matching import match_names

GREENGENES = [
    "k__Bacteria; p__Bacteroidetes; f__Bacteroidaceae; g__Bacteroides; s__",
    "k__Bacteria; p__Bacteroidetes; f__Bacteroidaceae; g__Bacteroides; s__vulgatus",
    "k__Bacteria; p__Proteobacteria; f__Enterobacteriaceae; g__Escherichia; s__coli",
    "k__Bacteria; p__Proteobacteria; f__Campylobacteraceae; g__Campylobacter; s__coli",
    "k__Bacteria; p__Firmicutes; f__Lachnospiraceae; g__[Ruminococcus]; s__gnavus",
    "k__Bacteria; p__Firmicutes; f__Ruminococcaceae; g__Ruminococcus; s__bromii",
    "k__Bacteria; p__Firmicutes; f__Lachnospiraceae; g__; s__",
    "k__Bacteria; p__Firmicutes; f__Clostridiaceae; g__Candidatus Arthromitus; s__",
]
GTDB = [
    "d__Bacteria;p__Bacteroidota;g__Bacteroides_B;s__Bacteroides_B vulgatus",
    "d__Bacteria;p__Bacteroidota;g__Bacteroides;s__Bacteroides sp900066265",
    "d__Bacteria;p__Bacteroidota;g__Prevotella;s__Prevotella copri",
    "d__Bacteria;p__Bacteroidota;g__Prevotella;s__Prevotella copri_A",
    "d__Bacteria;p__Firmicutes_A;g__Agathobacter;s__Agathobacter rectalis",
    "d__Bacteria;p__Firmicutes_A;g__Blautia_A_141781;s__Blautia_A_141781 wexlerae",
]
SILVA = [
    "d__Bacteria; p__Proteobacteria; g__Escherichia-Shigella; s__Escherichia_coli",
    "d__Bacteria; p__Proteobacteria; g__Escherichia-Shigella; s__uncultured_bacterium",
    "d__Bacteria; p__Firmicutes; g__Bacillus; s__Escherichia_coli",
    "d__Bacteria; p__Firmicutes; g__[Eubacterium]_hallii_group; s__gut_metagenome",
    "d__Bacteria; p__Bacteroidota; g__Prevotella_9; s__Prevotella_sp._CAG:279",
    "d__Bacteria; p__Bacteroidota; g__Prevotella; s__Prevotella_sp.",
    "d__Eukaryota; p__Arthropoda; g__Bacillus; s__Bacillus_rossius",
    "d__Bacteria; p__Firmicutes; g__uncultured; s__uncultured_bacterium",
]
UNPREFIXED = [
    "Bacteria;Firmicutes;Streptococcus;Streptococcus mitis",
    "Bacteria;Firmicutes;Streptococcus;oralis",
    "D_0__Bacteria;D_1__Firmicutes;D_5__Listeria;D_6__Listeria innocua",
]


@pytest.mark.parametrize(
    ("reference", "label", "expected"),
    [
        (GREENGENES, "Escherichia_coli", {2}),
        (GREENGENES, "escherichia  COLI", {2}),
        (GREENGENES, "s__Campylobacter_coli", {3}),
        (GREENGENES, "Escherichia coli O157:H7", {2}),
        (GREENGENES, "k__Bacteria|g__Escherichia|s__Escherichia_coli|t__SGB10068", {2}),
        (GREENGENES, "Bacteroides_B vulgatus", {1}),
        (GREENGENES, "Phocaeicola vulgatus", {1}),
        (GREENGENES, "Phocaeicola dorei", {0, 1}),
        (GREENGENES, "Bacteroides_caccae", {0, 1}),
        (GREENGENES, "Bacteroides_unclassified", {0, 1}),
        (GREENGENES, "uncultured Bacteroides sp.", {0, 1}),
        (GREENGENES, GREENGENES[0].replace("; ", ";"), {0}),
        (GREENGENES, "f__Lachnospiraceae|g__Blautia|s__Ruminococcus_gnavus", {4}),
        (GREENGENES, "f__Ruminococcaceae|g__Ruminococcus|s__Ruminococcus_albus", {5}),
        (GREENGENES, "f__Lachnospiraceae|g__Dorea|s__Dorea_longicatena", {4, 6}),
        (GREENGENES, "Lachnospiraceae bacterium", {4, 6}),
        (GREENGENES, "Candidatus Arthromitus sp. SFB-mouse", {7}),
        (GREENGENES, "k__Bacteria|p__Pseudomonadota|g__GGB1|s__GGB1_SGB2", {2, 3}),
        (GREENGENES, "Brachyspira coli", set()),
        (GREENGENES, "Escherichia phage T4", set()),
        (GREENGENES, "k__Bacteria|p__Bacteria_unclassified|g__GGB1", set()),
        (GTDB, "Bacteroides_vulgatus", {0}),
        (GTDB, "k__Bacteria; g__Bacteroides; s__vulgatus", {0}),
        (GTDB, "Bacteroides sp900066265", {1}),
        (GTDB, "Bacteroides fragilis", {0, 1}),
        (GTDB, "Prevotella_copri", {2, 3}),
        (GTDB, "Prevotella copri_A", {3}),
        (GTDB, "[Eubacterium] rectale", {4}),
        (GTDB, "Blautia wexlerae", {5}),
        (SILVA, "Escherichia coli", {0}),
        (SILVA, "Shigella sonnei", {0, 1}),
        (SILVA, "Eubacterium_hallii", {3}),
        (SILVA, "Prevotella_sp_CAG_279", {4}),
        (SILVA, "Prevotella sp.", {4, 5}),
        (SILVA, "g__Prevotella_9", {4}),
        (SILVA, "k__Bacteria|p__Firmicutes|g__Bacillus|s__Bacillus_cereus", {2}),
        (SILVA, "uncultured bacterium", set()),
        (UNPREFIXED, "Streptococcus_mitis", {0}),
        (UNPREFIXED, "Streptococcus_oralis", {1}),
        (UNPREFIXED, "Listeria innocua", {2}),
    ],
)
def test_names_find_their_taxa(reference, label, expected):
    assert match_names([label], reference)[0].taxa == expected


def test_a_table_with_gtdb_suffixes_is_taken_literally():
    matches = match_names(["Prevotella copri", "Prevotella copri_A"], GTDB)
    assert [match.taxa for match in matches] == [{2}, {3}]


def test_a_named_species_is_not_close_to_its_phylum_but_a_numbered_one_is():
    labels = [
        "p__Firmicutes|f__Listeriaceae|g__Listeria|s__Listeria_innocua",
        "p__Firmicutes|f__FGB1|g__GGB1|s__GGB1_SGB2",
    ]
    named, numbered = match_names(labels, GREENGENES)
    assert named.taxa == numbered.taxa == {4, 5, 6, 7}
    assert (named.is_close, numbered.is_close) == (False, True)


def lineage(family, genus, species="", clade="c__Clostridia; o__Clostridiales"):
    return f"k__Bacteria; p__Firmicutes; {clade}; f__{family}; g__{genus}; s__{species}"


BACILLI = "c__Bacilli; o__Bacillales"
GUT = [
    lineage("Erysipelotrichaceae", "[Eubacterium]", "biforme", "c__Erysipelotrichi; o__"),
    lineage("Clostridiaceae", "Clostridium", "butyricum"),
    lineage("Ruminococcaceae", "Faecalibacterium", "prausnitzii"),
    lineage("Lachnospiraceae", "Roseburia", "hominis"),
    lineage("Lachnospiraceae", "Blautia", "obeum"),
    lineage("Eubacteriaceae", "Eubacterium", "eligens"),
    lineage("Bacillaceae", "Bacillus", "circulans", BACILLI),
    lineage("Bacillaceae", "Heyndrickxia", "coagulans", BACILLI),
    lineage("Bacillaceae", "Bacillus", "clausii", BACILLI),
    lineage("Dialisteraceae", "Dialister", "invisus"),
    lineage("Lactobacillaceae", "Lactobacillus", "reuteri", BACILLI),
]


def found(label, reference=GUT, **options):
    return match_names([label], reference, **options)[0].taxa


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Eubacterium_rectale", set()),
        ("Clostridium_leptum", set()),
        ("[Clostridium] leptum", set()),
        (lineage("Lachnospiraceae", "Eubacterium", "Eubacterium_hallii"), {3, 4}),
        (lineage("Ruminococcaceae", "Clostridium", "Clostridium_leptum"), {2}),
        (lineage("Clostridiaceae", "Clostridium", "Clostridium_tetani"), {1}),
        (lineage("Eubacteriaceae", "Eubacterium", "Eubacterium_limosum"), {5}),
        (lineage("Lachnospiraceae", "[Eubacterium]"), {3, 4}),
        (lineage("Erysipelotrichaceae", "[Eubacterium]", "dolichum"), {0}),
        (lineage("Bacillaceae", "Blautia", clade=BACILLI), {6, 7, 8}),
        (lineage("Lachnospiraceae", "Dialister"), {9}),
    ],
)
def test_a_genus_counts_only_if_its_lineage_agrees(label, expected):
    assert found(label) == expected


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        (lineage("Bacillaceae", "Niallia", "Niallia_circulans", BACILLI), {6}),
        (lineage("Bacillaceae", "Weizmannia", "Weizmannia_coagulans", BACILLI), {7}),
        (lineage("Lachnospiraceae", "Lachnospira", "Lachnospira_eligens"), {5}),
        ("Bacillus coagulans", {7}),
        ("Shouchella clausii", {8}),
        ("Limosilactobacillus reuteri", {10}),
        (lineage("Lachnospiraceae", "Ruminococcus", "Ruminococcus_obeum"), {4}),
    ],
)
def test_a_species_that_changed_genus_is_found_by_its_epithet(label, expected):
    assert found(label) == expected


def test_an_epithet_is_not_enough_if_it_is_common_taken_or_in_another_family():
    assert found(lineage("Lachnospiraceae", "Dorea", "hominis")) == {3, 4}
    assert found(lineage("Lachnospiraceae", "Roseburia", "obeum")) == {3}
    assert found(lineage("Ruminococcaceae", "Gemmiger", "obeum")) == {2}
    labels = [lineage("Lachnospiraceae", "Dorea", "obeum"), "Blautia obeum"]
    assert [match.taxa for match in match_names(labels, GUT)] == [{3}, {4}]


@pytest.mark.parametrize(
    "species",
    [
        ["s__oralis_subsp._dentisani_clade_058", "s__oralis_clade_707", "s__mitis"],
        ["s__Streptococcus oralis subsp. oralis", "s__Streptococcus_oralis", "s__mitis"],
        ["oralis;subsp._dentisani", "oralis;clade_707", "mitis"],
    ],
)
def test_subspecies_share_their_species(species):
    above = "Bacteria;Firmicutes;Bacilli;Lactobacillales;Streptococcaceae;Streptococcus;"
    assert found("Streptococcus_oralis", [above + name for name in species]) == {0, 1}


def test_padded_lineages_are_cut_at_the_last_real_rank():
    label = lineage("Lachnospiraceae", "containing f__Lachnospiraceae", "containing Blautia obeum")
    (match,) = match_names([label], GUT)
    assert (match.taxa, match.is_kept) == ({3, 4}, True)


@pytest.mark.parametrize("filler", ["Ambiguous_taxa", "uncultured", "metagenome", "gut metagenome"])
def test_fillers_are_no_names(filler):
    reference = [f"D_4__{family};D_5__{filler};D_6__{filler}" for family in ("Aaaceae", "Bbbaceae")]
    assert found(filler, reference) == set()
    assert found(f"f__Cccaceae|g__{filler}|s__{filler}", reference) == set()
    assert found(f"f__Bbbaceae|g__{filler}|s__{filler}", reference) == {1}


def test_hosts_find_nothing_unless_the_reference_is_of_animals():
    animals = ["d__Eukaryota; p__Vertebrata; g__Mammalia; s__Bos_taurus"]
    silva = [*SILVA, *animals, "d__Bacteria; g__Mitochondria; s__Homo_sapiens"]
    silva += ["d__Bacteria; p__Firmicutes; g__Blautia; s__Bos_taurus"]
    assert found("Homo sapiens", silva, hosts=False) == set()
    assert found("Bos taurus", silva, hosts=False) == set()
    assert found("Escherichia coli", silva, hosts=False) == {0}
    assert found("Bos taurus", animals, hosts=False) == {0}


def test_a_bare_name_passes_over_strays_in_other_genera():
    silva = [f"g__{genus}; s__Cutibacterium_acnes" for genus in ("Bacillus", "Cutibacterium")]
    assert found("Propionibacterium_acnes", silva) == {1}


def test_an_epithet_that_many_genera_use_is_not_enough():
    others = [lineage(f"{genus}ceae", genus, "obeum") for genus in ("Prima", "Altera", "Tertia")]
    label = lineage("Lachnospiraceae", "Dorea", "obeum")
    assert (found(label), found(label, GUT + others)) == ({4}, {3, 4})


def test_short_prefixes_are_ranks():
    assert found("d_Bacteria|f_Lachnospiraceae|g_Blautia|s_Blautia_obeum") == {4}


def test_a_label_is_kept_at_its_deepest_name_and_moved_above_it():
    labels = [GUT[4], "Blautia obeum", "g__Blautia; s__", "Blautia hansenii", "Vibrio cholerae"]
    assert [m.is_kept for m in match_names(labels, GUT)] == [True, True, True, False, False]


def test_blank_ranks_mean_the_genera_that_no_other_label_names():
    labels = [lineage("Lachnospiraceae", ""), lineage("Lachnospiraceae", "Blautia")]
    assert [match.taxa for match in match_names(labels, GUT)] == [{3}, {4}]


def test_a_clade_that_the_reference_lacks_is_found_through_its_members():
    labels = [lineage("Oldaceae", ""), lineage("Oldaceae", "Blautia")]
    assert [(m.taxa, m.is_kept) for m in match_names(labels, GUT)] == [({3}, False), ({4}, True)]


def test_a_genus_outside_a_tighter_family_goes_to_the_unnamed_families_beside_it():
    labels = [lineage("Ruminococcaceae", "DA101"), lineage("Ruminococcaceae", "Faecalibacterium")]
    assert match_names(labels, [*GUT, lineage("UBA1", "UBA2")])[0].taxa == {len(GUT)}


@given(st.permutations(GUT))
def test_the_order_of_the_reference_changes_no_match(shuffled):
    labels = ["Bacillus coagulans", "Bacillus cereus", lineage("Lachnospiraceae", "Dorea")]
    for before, after in zip(match_names(labels, GUT), match_names(labels, shuffled)):
        assert {GUT[taxon] for taxon in before.taxa} == {shuffled[taxon] for taxon in after.taxa}
