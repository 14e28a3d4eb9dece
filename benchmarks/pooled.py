"""A pooled form of the paper's cross-validation, which needs class weights but no samples.

Each habitat is one sample, in which a taxon's share of the reads is its weight, spread evenly over
its test sequences.

    reference = without_degenerates(load_reference("gg97-v4"))
    habitats = habitat_weights(reference)
    for fold in folds(reference):
        model = engine.fit(fold.training)
        for name in habitats:
            calls = engine.classify(model, fold.reads, habitats[name])
            error, wrong = fold.rates(calls, fold.shares(habitats[name]))
"""

from __future__ import annotations

import gzip
import lzma
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from q2_clawback.classifier.calls import Calls
from q2_clawback.counts import Counts
from q2_clawback.evaluation.metrics import verdicts_on
from q2_clawback.evaluation.simulation import expected_labels
from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.reference import Reference
from q2_clawback.taxonomy import Taxonomy
from q2_clawback.weights.class_weights import ClassWeights

DATA = Path(os.environ.get("CLAWBACK_DATA", Path(__file__).parents[2] / "shared" / "data"))
# Published beside the paper's 14 habitats, but not among them.
NOT_HABITATS = ("average", "human-oral", "human-stool")
FOLDS = 5
TESTS_PER_TAXON = 12
SPECIES = 7
PACKERS = {".gz": gzip, ".xz": lzma}


@contextmanager
def unpacked(archive: Path, name: str) -> Iterator[str]:
    """The path of a compressed file's content, or of the data file `name` in an artifact."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        if archive.suffix in PACKERS:
            path.write_bytes(PACKERS[archive.suffix].decompress(archive.read_bytes()))
        else:
            (root,) = zipfile.Path(archive).iterdir()
            path.write_bytes((root / "data" / name).read_bytes())
        yield str(path)


def load_reference(name: str) -> Reference:
    folder = DATA / "references" / name
    with unpacked(next(folder.glob("seqs.*")), "dna-sequences.fasta") as path:
        sequences = Sequences.read_fasta(path)
    with unpacked(next(folder.glob("taxonomy.*")), "taxonomy.tsv") as path:
        return Reference.join(sequences, read_taxonomy(path))


def read_taxonomy(path: str) -> pd.Series:
    """Labels by id. A header becomes a row that no sequence asks for."""
    return pd.read_csv(path, sep="\t", header=None, dtype=str).set_index(0)[1].str.strip()


def without_degenerates(reference: Reference) -> Reference:
    letters = reference.sequences.as_bytes()
    return reference.take(np.array([not one.translate(None, b"ACGT") for one in letters]))


def load_weights(reference: Reference, name: str, folder: str = "gg99") -> pd.Series:
    """Published weights, on the reference's taxa."""
    with unpacked(DATA / "weights" / folder / f"{name}.qza", "feature-table.biom") as path:
        table = Counts.read_biom(path)
    weights = ClassWeights(Taxonomy(table.features), table.feature_totals)
    return pd.Series(weights.fitted_to(reference.taxa).values, reference.taxa.labels)


def habitat_weights(reference: Reference, folder: str = "gg99") -> pd.DataFrame:
    """The reference's taxa by habitats. Each column sums to 1."""
    names = sorted(path.stem for path in (DATA / "weights" / folder).glob("*.qza"))
    return pd.DataFrame(
        {name: load_weights(reference, name, folder) for name in names if name not in NOT_HABITATS}
    )


@dataclass(frozen=True)
class Fold:
    """Read i is from `taxa[i]`. `expected[i]` is as much of that label as training could know."""

    training: Reference
    reads: Sequences
    taxa: np.ndarray
    expected: np.ndarray

    @classmethod
    def of(cls, training: Reference, tested: Reference, read_length: int | None) -> Fold:
        expected = expected_labels(tested.taxa, training.taxa)
        reads = tested.sequences.trimmed(read_length) if read_length else tested.sequences
        labels = (
            np.array(names, object)[tested.taxon_of] for names in (tested.taxa.labels, expected)
        )
        return cls(training, reads, *labels)

    def shares(self, weights: pd.Series) -> np.ndarray:
        """Each read's share of a habitat with these weights."""
        taxon_of, taxa = pd.factorize(self.taxa)
        shares = (weights[taxa].to_numpy() / np.bincount(taxon_of))[taxon_of]
        return shares / shares.sum()

    def rates(self, calls: Calls, shares: np.ndarray, level: int = SPECIES) -> tuple[float, float]:
        """The shares of reads not named as expected, and of those given a false name."""
        (verdicts,) = verdicts_on(self.expected, [calls.labels()], level)
        error, wrong = (marks[verdicts.case_of, -1] for marks in (verdicts.error, verdicts.wrong))
        return shares @ error, shares @ wrong


def few_of_each_taxon(reference: Reference, sequences: np.ndarray) -> np.ndarray:
    taxon_of = pd.Series(reference.taxon_of[sequences])
    return sequences[taxon_of.groupby(taxon_of).cumcount() < TESTS_PER_TAXON]


def folds(reference: Reference, read_length: int | None = 150, seed: int = 0) -> Iterator[Fold]:
    """Shuffle the sequences into five folds, and test a few of each taxon in each."""
    shuffled = np.random.default_rng(seed).permutation(len(reference.sequences))
    for held_out in np.array_split(shuffled, FOLDS):
        tested = few_of_each_taxon(reference, held_out)
        training = np.setdiff1d(shuffled, held_out)
        yield Fold.of(reference.take(training), reference.take(tested), read_length)
