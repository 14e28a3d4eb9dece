"""How true the names are, beside stock naive Bayes: `python -m benchmarks.accuracy [PART ...]`.

Without arguments it runs every part. Cells are the error and, in brackets, the false names, in per
cent at confidence 0.7. `curve` also redraws the chart in docs/.
"""

from __future__ import annotations

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from q2_clawback.classifier.assessment import UNIFORM, Assessment, Prior
from q2_clawback.classifier.methods import NAIVE_BAYES, fit
from q2_clawback.counts import Counts
from q2_clawback.report.charts import Chart, as_percent, legend, new_axes
from q2_clawback.sequences.packed import Sequences
from q2_clawback.taxonomy import SEPARATOR, Taxonomy
from q2_clawback.weights.from_samples import shared_counts, weights_from_taxon_counts
from q2_clawback.weights.variants import variant_sequences

from . import pooled
from .inputs import load_table, table_names
from .novel import GENUS, KINDS, SPECIES, Novel, judged, novel_trial
from .peers import sintax
from .processes import print_table
from .references import reference_named

CONFIDENCE = 0.7
# The constants were chosen on seed 0.
NOVEL_SEED, POOLED_SEEDS = 7, (3, 4, 5)
TARGETS = ("gtdb89-v4", "refseq-16s V4", "refseq-16s V3-V4", "refseq-16s", "unite-its")
METHODS = {"stock": NAIVE_BAYES, "default": "auto"}
THRESHOLDS = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, CONFIDENCE, 0.8, 0.9, 0.95, 0.99, 0.9999)
BINS = {"0.7": (0.65, 0.75), "0.9": (0.85, 0.95), "0.99": (0.98, 1.01)}
# mock-9, of ITS, has a truth for one variant only.
MOCKS = ("mock-3", "mock-12", "mock-13", "mock-19")


def cell(rates) -> str:
    return "{:.1f} ({:.1f})".format(*100 * np.asarray(rates))


def names(assessed: Assessment, confidence: float = CONFIDENCE) -> np.ndarray:
    return assessed.calls([UNIFORM], confidence)[0].labels()


def with_a_substitution(reads: Sequences, rng: np.random.Generator) -> Sequences:
    def changed(read: str) -> str:
        at = rng.integers(len(read))
        return (
            read[:at] + rng.choice([base for base in "ACGT" if base != read[at]]) + read[at + 1 :]
        )

    return Sequences.from_records((name, changed(read)) for name, read in reads.records())


@cache
def trial_on(name: str) -> Novel:
    return novel_trial(reference_named(name), NOVEL_SEED)


@cache
def assessed_on(name: str, method: str) -> tuple[Assessment, Assessment]:
    """The trial's reads, and its known ones with a substitution."""
    trial = trial_on(name)
    model, known = fit(trial.training, METHODS[method]), trial.reads.take(trial.kind == 0)
    return model.assess(trial.reads), model.assess(
        with_a_substitution(known, np.random.default_rng(0))
    )


def by_kind(trial: Novel, calls: np.ndarray) -> np.ndarray:
    verdicts = np.array(judged(trial.truth, calls))
    return np.array([verdicts[:, trial.kind == kind].mean(axis=1) for kind in range(len(KINDS))])


def novel() -> None:
    def row(name: str, method: str) -> np.ndarray:
        trial, (whole, changed) = trial_on(name), assessed_on(name, method)
        lost_genus = judged(trial.truth[trial.kind == 0], names(changed), GENUS + 1)[0].mean()
        return np.append(by_kind(trial, names(whole)), 1 - lost_genus)

    rows = []
    for name in (*TARGETS, "mean of these", "gg97-v4"):
        for method in METHODS:
            own = np.mean(
                [row(one, method) for one in (TARGETS if "mean" in name else [name])], axis=0
            )
            rows.append([name, method, *map(cell, own[:-1].reshape(-1, 2)), f"{100 * own[-1]:.1f}"])
    print_table("Novel", ["Reference", "Method", *KINDS, "Genus kept after a substitution"], rows)


def calibration() -> None:
    verdicts: dict[tuple[str, int], list] = {}
    for name in TARGETS:
        truth, assessed = Taxonomy(trial_on(name).truth).lineages, assessed_on(name, "default")[0]
        for label, edges in BINS.items():
            low, high = (assessed.calls([UNIFORM], edge)[0] for edge in edges)
            for read, taxon in enumerate(low.taxon):
                for depth in range(high.depth[read] + 1, low.depth[read] + 1):
                    is_true = assessed.taxa.lineages[taxon][:depth] == truth[read][:depth]
                    verdicts.setdefault((label, depth), []).append(is_true)
    depths = range(2, SPECIES + 2)
    rows = (
        [
            label,
            *(
                f"{np.mean(own):.2f} of {len(own):,}" if own else ""
                for depth in depths
                for own in [verdicts.get((label, depth))]
            ),
        ]
        for label in BINS
    )
    print_table("Names that are true", ["Confidence near", *assessed.taxa.titles[1:]], rows)


def curve() -> None:
    curves: dict[str, list] = {"stock": [], "SINTAX": [], "default": []}
    for name in TARGETS:
        trial = trial_on(name)
        calls = {
            method: [names(assessed_on(name, method)[0], one) for one in THRESHOLDS]
            for method in METHODS
        }
        calls["SINTAX"] = sintax(trial.training, trial.reads, THRESHOLDS)[0]
        for method, each in calls.items():
            curves[method].append([by_kind(trial, one).mean(axis=0) for one in each])
    means = {method: np.mean(each, axis=0) for method, each in curves.items()}
    axes = new_axes(xlabel="Reads given a false name", ylabel="Error")
    for method, (error, false) in ((method, rates.T) for method, rates in means.items()):
        axes.plot(false, error, marker="o", markevery=[THRESHOLDS.index(CONFIDENCE)], label=method)
    axes.set(xlim=0, ylim=0)
    as_percent(axes.xaxis)
    as_percent(axes.yaxis)
    legend(axes, "Dots: confidence 0.7")
    Chart("error-curves", axes.figure, "Error against false names").save(
        Path(__file__).parents[1] / "docs"
    )
    rows = (
        [one, *(cell(rates[at]) for rates in means.values())] for at, one in enumerate(THRESHOLDS)
    )
    print_table("Novel, at every threshold", ["Confidence", *means], rows)


def real() -> None:
    def row(name: str) -> list[str]:
        table, aligner = load_table(name), models["default"]
        reads = variant_sequences(table, None)
        assessed = aligner.assess(reads)
        identity, cells = assessed.nearest()[0], []
        # Identity to the nearest of all, so a call that is not the nearest is checked by itself.
        calls = assessed.calls([UNIFORM], CONFIDENCE)[0]
        is_species = calls.named_depth() > SPECIES
        is_nearest = np.ravel(assessed.ties()[np.arange(len(reads)), calls.taxon]) > 0
        cells += [
            f"{is_species.mean():.1%}",
            f"{np.mean(((identity < 0.97) | ~is_nearest)[is_species]):.1%}",
        ]
        stock = (
            models["stock"].assess(reads).calls([UNIFORM], CONFIDENCE)[0].named_depth() > SPECIES
        )
        cells += [f"{stock.mean():.1%}", f"{np.mean(~(identity[stock] >= 0.97)):.1%}"]
        return [
            name,
            *cells,
            f"{np.average(~assessed.on_target, weights=table.feature_totals):.1%}",
        ]

    models = {name: fit(reference_named("gtdb89-v4"), method) for name, method in METHODS.items()}
    headings = [
        "Table",
        "Variants given a species",
        "of which under 97%, at most",
        "Stock",
        "of which under 97%, at least",
        "Reads off target",
    ]
    print_table("Real variants, gtdb89-v4", headings, map(row, table_names()))


def own_weights(assessed: Assessment, shares: np.ndarray) -> Prior:
    ids = np.arange(len(shares)).astype(object)
    counts = Counts(ids, np.array(["pooled"], object), sparse.csr_matrix(shares[:, None]))
    return weights_from_taxon_counts(shared_counts(counts, assessed), assessed.taxa).prior()


def paper() -> None:
    reference = pooled.without_degenerates(reference_named("gg97-v4"))
    habitats, rates = pooled.habitat_weights(reference), {}
    for fold in (fold for seed in POOLED_SEEDS for fold in pooled.folds(reference, seed=seed)):
        weights = habitats.loc[fold.training.taxa.labels]
        shares = [fold.shares(habitats[name]) for name in habitats]
        given = [
            UNIFORM,
            *(
                Prior(one.to_numpy())
                for one in (weights.mean(axis=1), *(weights[name] for name in weights))
            ),
        ]
        assessed = {
            name: fit(fold.training, method).assess(fold.reads) for name, method in METHODS.items()
        }
        learnt = [own_weights(assessed["default"], one) for one in shares]
        for method, found in assessed.items():
            own = [one._replace(decides_ties=method == "stock") for one in learnt]
            uniform, average, *rest = found.calls(given + own, CONFIDENCE)
            for at, one in enumerate(shares):
                calls = uniform, rest[len(shares) + at], average, rest[at]
                for row, each in zip(
                    ("uniform", "learnt from the reads", "average of the habitats", "bespoke"),
                    calls,
                ):
                    rates.setdefault(row, {}).setdefault(method, []).append(fold.rates(each, one))
    rows = (
        [row, *(cell(np.mean(one, axis=0)) for one in both.values())] for row, both in rates.items()
    )
    print_table("Pooled", ["Weights", *METHODS], rows)


def mocks() -> None:
    """Variants matched to no strain, or to strains of two taxa, are left out."""

    def rates(mock: str, method: str) -> np.ndarray:
        folder = pooled.DATA / "mocks" / mock
        truth = pd.read_csv(folder / "truth.tsv", sep="\t").drop_duplicates()
        truth = truth.drop_duplicates("id", keep=False).set_index("id")["taxonomy"]
        reads = Sequences.read_fasta(str(folder / "seqs.fasta"))
        reads = reads.take(np.isin(reads.ids, truth.index[truth.str.contains(SEPARATOR)]))
        table = Counts.read_biom(str(folder / "table.biom"))
        counts, taxa = pd.Series(table.feature_totals, table.features)[reads.ids], truth[reads.ids]
        shares = counts / counts.groupby(taxa).transform("sum") / taxa.nunique()
        calls = names(fit(reference_named("gg97-v4"), method).assess(reads))
        return np.array(judged(taxa.to_numpy(), calls)) @ shares.to_numpy()

    found = {mock: [rates(mock, method) for method in METHODS.values()] for mock in MOCKS}
    found["mean"] = np.mean(list(found.values()), axis=0)
    print_table(
        "Mocks, each strain once",
        ["Mock", *METHODS],
        ([mock, *map(cell, both)] for mock, both in found.items()),
    )


PARTS = {part.__name__: part for part in (novel, calibration, curve, real, mocks, paper)}

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"Choose from {', '.join(PARTS)}.")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
