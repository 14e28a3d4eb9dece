"""The trials on which the methods are compared: a reference, reads of known taxa, and weights."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Callable, NamedTuple

import numpy as np
import pandas as pd

from examples import greengenes
from q2_clawback.counts import Counts
from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.reference import Reference
from q2_clawback.taxonomy import SEPARATOR, ranks

from . import pooled
from .pooled import Fold

GENUS = 6
WEIGHTS = {"gg97-v4": "gg99", "gtdb89-v4": "gtdb89"}
MOCKS = ("mock-3", "mock-12", "mock-13", "mock-19")
MOST_SUBSTITUTIONS = 3
# The constants of `neighbors` were chosen on the folds of seed 0.
SEED = 1


class Trial(NamedTuple):
    """`habitats` is taxa by habitats, of which those `tested` (all by default) set the reads'
    shares, unless the reads have a real `abundance`."""

    fold: Fold
    habitats: pd.DataFrame
    abundance: np.ndarray | None = None
    tested: pd.Index | None = None


@cache
def load(name: str) -> tuple[Reference, pd.DataFrame]:
    reference = pooled.without_degenerates(pooled.load_reference(name))
    if name not in WEIGHTS:
        return reference, pd.DataFrame(index=reference.taxa)
    return reference, pooled.habitat_weights(reference, WEIGHTS[name])


def held_out(name: str, read_length: int = 150, seed: int = SEED) -> Iterator[Trial]:
    reference, habitats = load(name)
    return (Trial(fold, habitats) for fold in pooled.folds(reference, read_length, seed))


def with_whole_genes() -> Iterator[Trial]:
    """The same V4 reads, against the full-length sequences that gg97-v4 was cut from."""
    genes = greengenes.full_length()
    for trial in held_out("gg97-v4"):
        sequences = genes.sequence[trial.fold.training.sequences.ids]
        training = replace(trial.fold.training, sequences=Sequences.from_records(sequences.items()))
        yield trial._replace(fold=replace(trial.fold, training=training))


def with_near_duplicates(name: str) -> Iterator[Trial]:
    """Each tested sequence has a twin in the reference, equal to it or a few bases off."""
    reference, habitats = load(name)
    rng, bases = np.random.default_rng(SEED), list("ACGT")
    for fold in pooled.folds(reference, None, SEED):
        twins = []
        for identifier, sequence in fold.reads.records():
            letters = list(sequence)
            for place in rng.integers(len(letters), size=rng.integers(MOST_SUBSTITUTIONS + 1)):
                letters[place] = bases[bases.index(letters[place]) - rng.integers(1, 4)]
            twins.append((identifier, "".join(letters)))
        sequences = Sequences.from_records([*fold.training.sequences.records(), *twins])
        labels = pd.Series(np.array(reference.taxa)[reference.taxon_of], reference.sequences.ids)
        training = Reference.join(sequences, labels)
        yield Trial(Fold(training, fold.reads.trimmed(150), fold.taxa, fold.taxa), habitats)


def is_a_name(rank: str) -> bool:
    return not rank.endswith(("__", "__unidentified"))


def without_genus(name: str) -> Iterator[Trial]:
    """Each named genus is taken out of the reference in one of the folds, and tested there."""
    reference, habitats = load(name)
    genera = [ranks(taxon)[:GENUS] for taxon in reference.taxa]
    named = pd.Series([genus if is_a_name(genus[-1]) else None for genus in genera])
    genus_of = pd.factorize(named)[0][reference.taxon_of]
    rng = np.random.default_rng(SEED)
    for removed in np.array_split(rng.permutation(genus_of.max() + 1), pooled.FOLDS):
        is_removed = np.isin(genus_of, removed)
        tested = pooled.few_of_each_taxon(reference, rng.permutation(np.flatnonzero(is_removed)))
        yield Trial(Fold.of(reference.take(~is_removed), reference.take(tested), 150), habitats)


def mocks() -> Iterator[Trial]:
    """Real reads. Those matched to no strain, or to strains of two taxa, are left out."""
    reference = pooled.load_reference("gg97-v4")
    habitats = pooled.habitat_weights(reference)
    for name in MOCKS:
        folder = pooled.DATA / "mocks" / name
        truth = pd.read_csv(folder / "truth.tsv", sep="\t").drop_duplicates()
        truth = truth.drop_duplicates("id", keep=False).set_index("id")["taxonomy"]
        reads = Sequences.read_fasta(str(folder / "seqs.fasta"))
        reads = reads.take(np.isin(reads.ids, truth.index[truth.str.contains(SEPARATOR)]))
        table = Counts.read_biom(str(folder / "table.biom"))
        counts = pd.Series(table.feature_totals, table.features)[reads.ids].to_numpy()
        taxa = truth[reads.ids].to_numpy(object)
        yield Trial(Fold(reference, reads, taxa, taxa), habitats, counts / counts.sum())


TRIALS: dict[str, Callable[[], Iterator[Trial]]] = {
    "pooled": lambda: held_out("gg97-v4"),
    "100-nt": lambda: held_out("gg97-v4", 100),
    "250-nt": lambda: held_out("gg97-v4", 250),
    "full-length": with_whole_genes,
    "gtdb": lambda: held_out("gtdb89-v4"),
    "unite": lambda: held_out("unite-its"),
    "twins": lambda: with_near_duplicates("gg97-v4"),
    "gtdb-twins": lambda: with_near_duplicates("gtdb89-v4"),
    "unite-twins": lambda: with_near_duplicates("unite-its"),
    "no-genus": lambda: without_genus("gg97-v4"),
    "gtdb-no-genus": lambda: without_genus("gtdb89-v4"),
    "unite-no-genus": lambda: without_genus("unite-its"),
}
