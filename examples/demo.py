"""The main job, offline: assign-taxonomy on stool-like samples, from whole genes.

The reference is real. The samples are simulated, so the right name of every read is known before
any classifier runs.
"""

import sys
from pathlib import Path

import biom
import numpy as np
import pandas as pd
from qiime2 import Artifact
from qiime2.plugins import clawback

from q2_clawback.plugin.example_data import sequences_artifact, taxonomy_artifact
from q2_clawback.taxonomy import Taxonomy

from . import greengenes

SEED = 0
GUT = "o__(?:Bacteroidales|Clostridiales|Bifidobacteriales|Coriobacteriales|Enterobacteriales);"
VARIANTS = 300
# Of the samples' species, the share that is taken out of the reference.
NEW_SPECIES = 0.12
# Of the other variants, the share whose own sequence is taken out.
NEW_STRAINS = 0.25
READ_LENGTH = 150
READS_PER_SAMPLE = 20_000
SAMPLES = 30
RANKS = {"genus": 6, "species": 7}


def community(genes: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Reads of named gut species with their true taxa, and a reference that lacks some of them."""
    named = greengenes.v4_region(genes[genes.taxon.str.contains(GUT + ".*s__.")])
    named = named.assign(sequence=named.sequence.str[:READ_LENGTH])
    usable = named[named.sequence.str.fullmatch("[ACGT]+")].sample(frac=1, random_state=rng)
    variants = usable.drop_duplicates("sequence").head(VARIANTS)
    species = variants.taxon.drop_duplicates().sample(frac=NEW_SPECIES, random_state=rng)
    strains = variants.sample(frac=NEW_STRAINS, random_state=rng).index
    return variants, genes[~genes.taxon.isin(species) & ~genes.index.isin(strains)]


def simulate(variants: pd.Index, rng: np.random.Generator) -> biom.Table:
    """Samples that scatter around one lognormal abundance for each variant."""
    means = rng.lognormal(sigma=1.5, size=len(variants))
    shares = means * rng.lognormal(size=(SAMPLES, len(variants)))
    counts = rng.multinomial(READS_PER_SAMPLE, shares / shares.sum(axis=1, keepdims=True))
    return biom.Table(counts.T, variants, [f"stool-{number + 1}" for number in range(SAMPLES)])


def errors(calls: pd.Series, truth: pd.Series, reads: np.ndarray, depth: int) -> list[float]:
    """Down to a depth, the share of reads without their true name, and the share with a false one.

    A blank such as `s__` is no name.
    """
    both = Taxonomy([*calls[truth.index], *truth])
    called, true = np.split(np.arange(len(both)), 2)
    is_named = both.is_named[called, :depth]
    agrees = both.clade[called, :depth] == both.clade[true, :depth]
    missed, false = ~(is_named & agrees)[:, -1], (is_named & ~agrees).any(axis=1)
    return [np.average(one, weights=reads) for one in (missed, false)]


def main(folder: Path, genes: pd.DataFrame) -> None:
    rng = np.random.default_rng(SEED)
    variants, reference = community(genes, rng)
    variants = variants.set_axis([f"variant-{number + 1}" for number in range(len(variants))])
    table = simulate(variants.index, rng)
    reads = table.sum("observation")
    new = np.average(~variants.taxon.isin(reference.taxon), weights=reads)
    print(f"Reference: {len(reference):,} real Greengenes sequences, whole 16S genes.")
    print(f"Samples: {SAMPLES}, simulated, from {len(variants):,} V4 variants of gut species.")
    print(f"{new:.1%} of their reads are of species that were taken out of the reference.\n")

    results = {
        "table": Artifact.import_data("FeatureTable[Frequency]", table),
        "ref-seqs": sequences_artifact(reference.sequence.items()),
        "ref-taxonomy": taxonomy_artifact(reference.taxon),
        "rep-seqs": sequences_artifact(variants.sequence.items()),
    }
    _, whole_genes, taxonomy, sequences = results.values()
    actions = clawback.actions
    names, weights, report = actions.assign_taxonomy(*results.values())
    results.update(taxonomy=names, weights=weights, report=report)
    print("\nFor comparison, the calls of the stock classifier:")
    (trimmed,) = actions.trim_reference(whole_genes, sequences)
    (stock,) = actions.classify(sequences, trimmed, taxonomy, method="naive-bayes")

    print("\nReads without their true name, and those with a false one (simulated samples)")
    print(f"{'':10}{'naive Bayes':>20}{'assign-taxonomy':>20}")
    print(" " * 10 + f"{'error':>10}{'false':>10}" * 2)
    for rank, depth in RANKS.items():
        rates = (
            errors(one.view(pd.Series), variants.taxon, reads, depth) for one in (stock, names)
        )
        print(f"{rank:10}" + "".join(f"{rate:10.1%}" for pair in rates for rate in pair))

    folder.mkdir(parents=True, exist_ok=True)
    for name, result in results.items():
        result.save(str(folder / name))
    report.export_data(str(folder / "report"))
    print(f"\nThe results are in {folder.resolve()}")
    print("Open report/index.html there to see how deep the names go, and why the rest stop.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), greengenes.full_length())
