import shutil

import biom
import pandas as pd
import pytest
from q2_types.feature_table import BIOMV210Format
from qiime2 import Artifact
from qiime2.plugin import ValidationError
from qiime2.sdk.usage import Usage

from q2_clawback.plugin import example_data
from q2_clawback.plugin.examples import Inputs
from q2_clawback.plugin.views import as_weights
from q2_clawback.profiles import hmp

BRACKEN = (
    "name\ttaxonomy_id\ttaxonomy_lvl\tnew_est_reads\tfraction_total_reads\n"
    "Primus alpha\t1\tS\t600\t0.6\nTertius gamma\t2\tS\t400\t0.4\n"
)
METAPHLAN = (
    "#clade_name\trelative_abundance\testimated_number_of_reads_from_the_clade\n"
    "k__Bacteria\t100\t1000\n"
    "k__Bacteria|g__Primus|s__Primus_alpha\t60\t600\n"
    "k__Bacteria|g__Tertius|s__Tertius_gamma\t40\t400\n"
)


@pytest.fixture(scope="module")
def reference():
    return {name: v.execute() for name, v in Inputs(Usage()).reference.items()}


@pytest.mark.parametrize(
    ("text", "form", "kind", "total"),
    [
        (BRACKEN, "ClawbackBrackenFormat", "RelativeFrequency", 1),
        (BRACKEN, "ClawbackBrackenCountsFormat", "Frequency", 1000),
        (METAPHLAN, "ClawbackMetaPhlAnFormat", "RelativeFrequency", 1),
        (METAPHLAN, "ClawbackMetaPhlAnCountsFormat", "Frequency", 1000),
    ],
)
def test_import_and_assemble(clawback, reference, tmp_path, text, form, kind, total):
    (tmp_path / "stool.tsv").write_text(text)
    profiles = Artifact.import_data(f"FeatureTable[{kind}]", tmp_path / "stool.tsv", form)
    table = profiles.view(biom.Table)
    assert (list(table.ids()), table.sum()) == (["stool"], pytest.approx(total))
    (weights,) = clawback.assemble_weights_from_profiles(profiles, **reference)
    assert as_weights(weights.view(BIOMV210Format)).shotgun
    weights = weights.view(pd.DataFrame).iloc[0]
    assert weights.index.tolist() == example_data.TAXA
    assert weights.tolist() == pytest.approx([0.6, 0, 0, 0, 0.2, 0.2], abs=1e-6)
    assert weights.min() == pytest.approx(1e-6 / 6)


def test_import_names_the_bad_line(tmp_path):
    (tmp_path / "bad.tsv").write_text(BRACKEN.replace("400", "many"))
    with pytest.raises(ValidationError, match="many on line 3"):
        Artifact.import_data(
            "FeatureTable[Frequency]", tmp_path / "bad.tsv", "ClawbackBrackenCountsFormat"
        )


def test_import_from_the_command_line(qiime, tmp_path):
    (tmp_path / "stool.tsv").write_text(METAPHLAN)
    options = "--type FeatureTable[RelativeFrequency] --input-format ClawbackMetaPhlAnFormat"
    paths = "--input-path stool.tsv --output-path stool.qza"
    qiime("tools", "import", *options.split(), *paths.split(), cwd=tmp_path)
    table = Artifact.load(tmp_path / "stool.qza").view(pd.DataFrame)
    assert table.loc["stool"].tolist() == pytest.approx([0.6, 0.4])


@pytest.mark.parametrize(
    ("name", "clade", "share"),
    [
        ("hmp1-species", "Propionibacterium acnes|Cutibacterium acnes", 0.083),
        ("hmp2-stool-merged", "s__Bacteroides_B vulgatus", 0.179),
        # The file gives 44.7%, and the reference lacks the phyla of a fifth of the abundance.
        ("metaphlan4-single", "p__Proteobacteria", 0.447 / 0.803),
    ],
)
def test_public_profiles(clawback, data, name, clade, share):
    path, folder = data / "shotgun" / f"{name}.tsv", data / "references" / "gtdb89-v4"
    (weights,) = clawback.assemble_weights_from_profiles(
        Artifact.import_data("FeatureTable[RelativeFrequency]", path, "ClawbackMetaPhlAnFormat"),
        Artifact.load(folder / "seqs.qza"),
        Artifact.load(folder / "taxonomy.qza"),
    )
    weights = weights.view(pd.DataFrame).iloc[0]
    assert weights[weights.index.str.contains(clade)].sum() == pytest.approx(share, abs=0.003)


def test_habitat_weights_are_marked_and_cite_their_source(clawback, made_up_hmp, tmp_path):
    taxa = example_data.reference_taxa().str.replace("Primus", "Bacteroides")
    sequences = example_data.sequences_artifact(r[:2] for r in example_data.reference_records())
    taxonomy = example_data.taxonomy_artifact(taxa)
    (weights,) = clawback.get_habitat_weights(sequences, taxonomy, "human-stool")
    saved = Artifact.load(weights.save(str(tmp_path / "weights.qza")))
    assert as_weights(saved.view(BIOMV210Format)).shotgun
    assert any("healthy human microbiome" in c.fields["title"] for c in saved.citations.values())


@pytest.mark.parametrize(
    ("habitat", "leader"),
    [("human-skin", "Cutibacterium acnes"), ("human-vagina", "Lactobacillus crispatus")],
)
def test_public_habitats(clawback, data, habitat, leader):
    hmp.cached_path().parent.mkdir(parents=True)
    shutil.copy(data / "shotgun" / "hmp1-species.tsv", hmp.cached_path())
    folder = data / "references" / "gtdb89-v4"
    reference = [Artifact.load(folder / name) for name in ("seqs.qza", "taxonomy.qza")]
    weights = as_weights(clawback.get_habitat_weights(*reference, habitat)[0].view(biom.Table))
    assert weights.taxa[weights.values.argmax()].endswith(leader)
    assert weights.values.sum() == pytest.approx(1)
