"""The main job, offline: weights from samples, then calls with and without them.

The reference is real. The samples are simulated, so the right name of every read is known.
"""

import sys
from pathlib import Path

import biom
import numpy as np
import pandas as pd
from qiime2 import Artifact
from qiime2.plugins import clawback

from q2_clawback.plugin.views import fasta_of
from q2_clawback.sequences.packed import Sequences
from q2_clawback.taxonomy import ranks

from . import greengenes

SEED = 0
TAXA_IN_HABITAT = 300
VARIANTS_PER_TAXON = 4
READ_LENGTH = 150
READS_PER_SAMPLE = 20_000
SAMPLES = 30


def hold_out_reads(v4: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """A training reference, and the true taxon of some reads that are nowhere in it."""
    reads = v4.sequence.str[:READ_LENGTH]
    usable = v4.assign(read=reads)[reads.str.fullmatch("[ACGT]+") & ~reads.duplicated(keep=False)]
    sizes = usable.taxon.value_counts().sort_index()
    taxa = rng.choice(sizes.index[sizes >= 2 * VARIANTS_PER_TAXON], TAXA_IN_HABITAT, replace=False)
    held = (
        usable[usable.taxon.isin(taxa)]
        .groupby("taxon")
        .sample(VARIANTS_PER_TAXON, random_state=rng)
    )
    return v4.drop(held.index), held.set_index("read").taxon


def simulate(truth: pd.Series, habitat: pd.Series, name: str, rng: np.random.Generator) -> Artifact:
    """Samples that scatter around the habitat's abundance of each taxon."""
    shares = habitat[truth].to_numpy() * rng.lognormal(size=(SAMPLES, len(truth)))
    counts = rng.multinomial(READS_PER_SAMPLE, shares / shares.sum(axis=1, keepdims=True))
    table = biom.Table(counts.T, truth.index, [f"{name}-{number}" for number in range(SAMPLES)])
    return Artifact.import_data("FeatureTable[Frequency]", table)


def error_rate(calls: Artifact, truth: pd.Series, samples: Artifact, depth: int) -> float:
    """The share of reads whose name is wrong, or stops short of that depth."""
    table, names = samples.view(biom.Table), calls.view(pd.Series)
    missed = [ranks(names[r])[:depth] != ranks(truth[r])[:depth] for r in table.ids("observation")]
    return np.average(missed, weights=table.sum("observation"))


def main(folder: Path) -> None:
    rng = np.random.default_rng(SEED)
    training, truth = hold_out_reads(greengenes.v4_region(greengenes.full_length()), rng)
    habitat = pd.Series(rng.lognormal(sigma=1.5, size=TAXA_IN_HABITAT), truth.unique())
    print(f"Reference: {len(training):,} real Greengenes V4 sequences.")
    print(f"Samples: simulated, from {len(truth):,} reads that are not in the reference.")

    sequences = Artifact.import_data(
        "FeatureData[Sequence]", fasta_of(Sequences.from_records(training.sequence.items()))
    )
    taxonomy = Artifact.import_data(
        "FeatureData[Taxonomy]", training.taxon.rename("Taxon").rename_axis("Feature ID")
    )
    earlier, new = (simulate(truth, habitat, name, rng) for name in ("earlier", "new"))

    print(f"Making weights from {SAMPLES} samples, and classifying {SAMPLES} others...")
    actions = clawback.actions
    (weights,) = actions.assemble_weights_from_samples(earlier, sequences, taxonomy)
    (reads,) = actions.sequence_variants_from_samples(new)
    (uniform,) = actions.classify(reads, sequences, taxonomy)
    (bespoke,) = actions.classify(reads, sequences, taxonomy, class_weight=weights)
    (changes,) = actions.compare_classifications(uniform, bespoke, new)

    print("\nReads misnamed or left unnamed (simulated samples)")
    print(f"{'':10}{'uniform':>10}{'bespoke':>10}")
    for rank, depth in [("genus", 6), ("species", 7)]:
        rates = (error_rate(calls, truth, new, depth) for calls in (uniform, bespoke))
        print(f"{rank:10}" + "".join(f"{rate:10.1%}" for rate in rates))

    folder.mkdir(parents=True, exist_ok=True)
    results = {
        "ref-seqs": sequences,
        "ref-taxonomy": taxonomy,
        "table": new,
        "rep-seqs": reads,
        "weights": weights,
        "taxonomy-uniform": uniform,
        "taxonomy-bespoke": bespoke,
        "changes": changes,
    }
    for name, result in results.items():
        result.save(str(folder / name))
    changes.export_data(str(folder / "changes"))
    print(f"\nThe results are in {folder.resolve()}")
    print("Open changes/index.html there to see what the weights changed.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
