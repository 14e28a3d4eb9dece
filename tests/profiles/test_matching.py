import pytest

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
