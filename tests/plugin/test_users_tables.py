"""Whatever QIIME 2 accepts as a taxonomy or a table is read as the stock tools read it."""

import tempfile
from hashlib import md5
from pathlib import Path

import biom
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from q2_feature_classifier._skl import fit_pipeline
from q2_types.feature_data import DNAFASTAFormat, DNAIterator
from q2_types.feature_table import BIOMV210Format
from qiime2 import Artifact
from qiime2.plugin import ValidationError

from q2_clawback.plugin.example_data import taxonomy_artifact
from q2_clawback.plugin.views import as_counts, as_reference
from tests.support.oracles import sequences_artifact, table_artifact, weights_artifact
from tests.support.ties import COUNTS, TAXA, TAXONOMY, ties_fasta, ties_reads, ties_reference

IDS = ["1", "01", "1.0", "1e3", "#x", "a|b", "é"]
SEQUENCES = sequences_artifact((name, "ACGT" * (n + 1)) for n, name in enumerate(IDS))
names = st.sampled_from(["k__A", "g__B b", "s__", "7", "#c", "[D]", "ë", 'x"y', "Unassigned"])
labels = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", " "]),
    st.builds(str.join, st.sampled_from([";", "; "]), st.lists(names, min_size=1, max_size=3)),
    st.sampled_from(["", ";", " "]),
)


class Recorder:
    def fit(self, sequences, labels):
        self.pairs = [(label, sequence.decode()) for label, sequence in zip(labels, sequences)]


@given(
    st.permutations(IDS).flatmap(
        lambda ids: st.lists(labels, min_size=4, max_size=8).map(
            lambda some: list(zip([*ids, "extra"], some))
        )
    ),
    st.sampled_from(["", "\t0.5"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.booleans(),
)
def test_a_taxonomy_labels_the_sequences_that_the_stock_fitter_trains_on(
    rows, extra, ending, header
):
    lines = [f"{name}\t{label}{extra}" for name, label in [("Feature ID", "Taxon")] * header + rows]
    form = "TSVTaxonomyFormat" if header else "HeaderlessTSVTaxonomyFormat"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "taxonomy.tsv")
        path.write_bytes((ending.join(lines) + ending).encode())
        try:
            taxonomy = Artifact.import_data("FeatureData[Taxonomy]", str(path), form)
        except ValidationError:
            assume(False)
    stock = fit_pipeline(SEQUENCES.view(DNAIterator), taxonomy.view(pd.Series), Recorder())
    ours = as_reference(SEQUENCES.view(DNAFASTAFormat), taxonomy.view(pd.Series))
    letters = [sequence for _, sequence in ours.sequences.records()]
    assert list(zip((ours.taxa[taxon] for taxon in ours.taxon_of), letters)) == stock.pairs


ids = st.lists(st.text("01.eA #'\";", min_size=1, max_size=4), min_size=1, max_size=4, unique=True)


@settings(max_examples=25)
@given(ids, ids, st.integers(0, 999), st.booleans())
def test_a_table_is_read_as_biom_reads_it(features, samples, seed, as_json):
    values = np.random.default_rng(seed).choice([0, 0, 1, 2.5, 3e9], (len(features), len(samples)))
    table = biom.Table(values, features, samples, [{"taxonomy": ["a", "b"]}] * len(features))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.biom")
        path.write_text(table.to_json("a test"))
        source = (str(path), "BIOMV100Format") if as_json else (table,)
        artifact = Artifact.import_data("FeatureTable[Frequency]", *source)
    ours, stock = as_counts(artifact.view(BIOMV210Format)), artifact.view(biom.Table)
    assert list(ours.features) == list(stock.ids("observation"))
    assert list(ours.samples) == list(stock.ids())
    np.testing.assert_array_equal(ours.matrix.toarray(), stock.matrix_data.toarray())


@pytest.fixture(
    params=[
        "sequence_variants_from_samples",
        "generate_class_weights",
        "count_taxa",
        "assemble_weights_from_samples",
        "blend_weights",
        "cross_validate",
        "compare_classifications",
    ]
)
def run_on(clawback, request):
    """Runs an action that takes samples, with what else it needs."""
    action, names = (
        getattr(clawback, request.param),
        taxonomy_artifact(pd.Series(TAXA[:3], COUNTS.index)),
    )
    others = {
        **ties_reference(TAXONOMY.replace(TAXA[1], TAXA[0])),
        **dict.fromkeys(["taxonomy_classification", "baseline", "weighted"], names),
        "class_weights": [weights_artifact(pd.Series(0.2, TAXA))],
    }

    def run(table, **more):
        needed = {name for name, one in action.signature.inputs.items() if not one.has_default()}
        given = {name: others[name] for name in needed & set(others)}
        given.update({name: more[name] for name in action.signature.inputs.keys() & more})
        if "folds" in action.signature.parameters:
            given["folds"] = 2
        return action(samples=table_artifact(table), **given)

    return run


def test_a_transposed_table_is_named_as_such(run_on):
    reads = ties_reads()
    hashes = reads.map(lambda read: md5(read.encode()).hexdigest())
    for table, more in [
        (COUNTS.rename(reads), {}),
        (COUNTS, {"representative_sequences": ties_fasta("reads")}),
    ]:
        with pytest.raises(ValueError, match=r"is transposed.*'s1'.*feature-table transpose"):
            run_on(table.T, **more)
    with pytest.raises(ValueError, match="is transposed"):
        run_on(COUNTS.rename(hashes).T)


def test_samples_may_be_named_as_features_are(clawback):
    table = table_artifact(COUNTS.set_axis(["tied", "exact"], axis=1))
    inputs = {**ties_reference(), "representative_sequences": ties_fasta("reads")}
    (counts,) = clawback.count_taxa(table, **inputs, partition=5, num_partitions=5)
    assert counts.view(biom.Table).sum() == 0


@pytest.mark.parametrize("action", ["assemble_weights_from_samples", "blend_weights"])
def test_a_read_of_a_whole_genome_is_refused(clawback, action):
    table = table_artifact(pd.DataFrame({"sample": [5]}, ["genome"]))
    inputs = {"representative_sequences": sequences_artifact([("genome", "ACGT" * 250_000)])}
    if action == "blend_weights":
        inputs["class_weights"] = [weights_artifact(pd.Series(0.2, TAXA))]
    with pytest.raises(ValueError, match=r"20,000.*'genome'"):
        getattr(clawback, action)(samples=table, **inputs, **ties_reference())
