"""The figures of docs/cross-validation.md: `python -m benchmarks.cross_validation`.

Name `communities`, or folders of data/samples, to run only those.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
import qiime2
from qiime2.plugins.clawback.actions import cross_validate
from scipy import sparse

from q2_clawback.classifier.assessment import UNIFORM
from q2_clawback.classifier.methods import fit
from q2_clawback.counts import Counts
from q2_clawback.evaluation.design import fold_samples
from q2_clawback.evaluation.end_to_end import score_fold
from q2_clawback.evaluation.protocol import Settings
from q2_clawback.evaluation.relatives import find_relatives
from q2_clawback.evaluation.simulation import expected_labels
from q2_clawback.sequences.reference import Reference
from q2_clawback.weights.from_samples import shared_counts, weights_from_taxon_counts

from .inputs import load_table, reference_paths, table_path
from .novel import judged
from .pooled import DATA, SPECIES
from .processes import print_table
from .references import reference_named

MEMBERS, READ_LENGTH, SAMPLES, DEPTH, SIGMA = 300, 150, 20, 20_000, 1.5
# The simulation's constants were chosen on seeds from 100.
SEEDS = range(4)
COMMUNITIES = [
    ("gtdb89-v4", False),
    ("refseq-16s V4", False),
    ("gg97-v4", False),
    ("gg97-v4", True),
]
TABLES = {
    "moving-pictures": ["gg97-v4", "gtdb89-v4"],
    "mouse-gut": ["gg97-v4"],
    "river-sediment": ["gtdb89-v4"],
}
NOT_HABITATS = ["control", "unknown"]
WEIGHTINGS = ["uniform", "bespoke"]


def rates(scores: pd.DataFrame) -> np.ndarray:
    """Species error and false names, with uniform and then with bespoke weights."""
    species = scores[scores["level"] == SPECIES].groupby("weighting")[["error_rate", "wrong_rate"]]
    return species.mean().loc[WEIGHTINGS].to_numpy().ravel()


def cells(figures: np.ndarray) -> list[str]:
    return [f"{error:.1f} ({false:.1f})" for error, false in 100 * figures.reshape(-1, 2)]


def community_trial(whole: Reference, held_out: bool, seed: int) -> np.ndarray:
    """Two rows of `rates`: the truth, and its estimate from the reads alone."""
    rng = np.random.default_rng(seed)
    members = rng.choice(len(whole.sequences), MEMBERS, replace=False)
    reference = (
        whole.take(~np.isin(np.arange(len(whole.sequences)), members)) if held_out else whole
    )
    reads, shares = (
        whole.sequences.take(members).trimmed(READ_LENGTH),
        rng.lognormal(0, SIGMA, MEMBERS),
    )
    matrix = sparse.csr_matrix(
        rng.multinomial(DEPTH, shares / shares.sum(), SAMPLES).T, dtype=float
    )
    counts = Counts(reads.ids, np.array([f"s{n}" for n in range(SAMPLES)], object), matrix)

    assessed, settings = fit(reference).assess(reads), Settings()
    own = weights_from_taxon_counts(shared_counts(counts, assessed), reference.taxa)
    names = expected_labels(whole.taxa, reference.taxa)[whole.taxon_of[members]]
    truth = [
        np.average(marks, weights=counts.feature_totals)
        for calls in assessed.calls([UNIFORM, own.prior()], settings.confidence)
        for marks in judged(names, calls.labels())
    ]
    relatives = find_relatives(reference, reads)
    design = fold_samples(counts.take_features(relatives.on_target), None, None, settings.folds, 0)
    folds = (
        score_fold(reference, relatives, design, n + 1, settings) for n in range(settings.folds)
    )
    return np.array([truth, rates(pd.concat(one.scores for one in folds))])


def community_rows() -> Iterator[list[str]]:
    for name, held_out in COMMUNITIES:
        trials = np.array([community_trial(reference_named(name), held_out, s) for s in SEEDS])
        (truth, estimate), misses = trials.mean(axis=0), abs(trials[:, 1] - trials[:, 0])
        uniform, bespoke = zip(cells(truth), cells(estimate))
        largest = cells(misses.reshape(-1, 2).max(axis=0))
        yield [name + ", held out" * held_out, *uniform, *bespoke, *largest]


def table_rows(names: list[str]) -> Iterator[list[str]]:
    for name in names:
        samples = qiime2.Artifact.load(table_path(name))
        metadata = qiime2.Metadata.load(str(DATA / "samples" / name / "habitat.tsv"))
        habitat = metadata.get_column("habitat").to_series()
        habitats = qiime2.CategoricalMetadataColumn(habitat.mask(habitat.isin(NOT_HABITATS)))
        length = int(np.median([len(read) for read in load_table(name).features]))
        for folder in TABLES.get(name, ["gg97-v4"]):
            inputs = samples, *map(qiime2.Artifact.load, reference_paths(folder))
            row = [name, folder]
            # GTDB has too few sequences of each species for the paper's protocol to test them.
            for own in [{}, {"protocol": "paper", "read_length": length}][
                : 1 + (folder == "gg97-v4")
            ]:
                scores = cross_validate(*inputs, habitats=habitats, **own).scores
                row += cells(rates(scores.view(pd.DataFrame)))
            yield row + [""] * (6 - len(row))


def main(names: list[str]) -> None:
    if "communities" in names or not names:
        sides = [f"{one.title()}, {side}" for one in WEIGHTINGS for side in ("true", "estimated")]
        headings = ["Reference", *sides, "Largest miss"]
        print_table("Known communities: error (false names), %", headings, community_rows())
    if tables := [name for name in names or TABLES if name != "communities"]:
        headings = ["Table", "Reference", "Uniform", "Bespoke", "Paper, uniform", "Paper, bespoke"]
        print_table("Real tables: error (false names), %", headings, table_rows(tables))


if __name__ == "__main__":
    main(sys.argv[1:])
