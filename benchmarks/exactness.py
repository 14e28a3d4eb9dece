"""Counts the calls that differ from classify-sklearn's, and says why each does."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from examples import greengenes
from q2_clawback.classifier.methods import NAIVE_BAYES, fit
from q2_clawback.classifier.naive_bayes.model import NaiveBayes
from q2_clawback.sequences.packed import Sequences
from q2_clawback.taxonomy import ranks
from tests.support.oracles import classify, frame_of, pack, stock_calls, stock_pipeline

from .inputs import all_variants
from .pooled import DATA, load_reference, load_weights
from .processes import print_table

THRESHOLD = 0.7
HEADINGS = [
    "Reference",
    "Weights",
    "Reads",
    "Unreadable",
    "Prefix label",
    "Tie",
    "At the threshold",
    "Unexplained",
    "Largest confidence gap",
]


def differences(
    ours: pd.DataFrame,
    stock: pd.DataFrame,
    reads: Sequence[str],
    model: NaiveBayes,
    weights: pd.Series | None,
) -> list[object]:
    same_name = ours.Taxon.to_numpy() == stock.Taxon.to_numpy()
    gaps = abs(ours.Confidence.to_numpy() - stock.Confidence.to_numpy())
    lineages = set(map(ranks, model.taxa))
    has_prefix = any(one[:depth] in lineages for one in lineages for depth in range(1, len(one)))
    prior = model.log_priors(None if weights is None else weights[model.taxa.labels].to_numpy())
    taxa, causes = np.arange(len(model.taxa)), [0] * 5
    for index in np.flatnonzero(~same_name | (gaps > 1e-4)):
        read = pack([reads[index]])
        if not model.settings.are_readable(read)[0]:
            causes[0] += 1
            continue
        second, best = np.sort(model.score(read).exact(taxa * 0, taxa) + prior)[-2:]
        margin = min(abs(calls.Confidence.iloc[index] - THRESHOLD) for calls in (ours, stock))
        causes[1 + [has_prefix, best - second < 1e-9, margin < 1e-4, True].index(True)] += 1
    return [f"{len(reads):,}", *causes, f"{gaps[same_name].max():.0e}"]


def with_degenerates(reads: Sequence[str], rng: np.random.Generator) -> list[str]:
    changed = []
    for read in reads:
        letters = np.array(list(read))
        letters[rng.integers(len(read), size=3)] = rng.choice(list("NRYKMSWBDHV"), 3)
        changed.append("".join(letters))
    return changed


def cases(rng: np.random.Generator):
    """Each reference with its bespoke weights, and reads of every kind."""
    variants = list(rng.choice(np.array(all_variants(), object), 6000, replace=False))
    whole = list(greengenes.full_length().sequence.sample(300, random_state=0))
    reads = [*variants, *with_degenerates(variants[:1000], rng), *whole, "ACGT", "N" * 100]
    for name, folder in [("gg97-v4", "gg99"), ("gtdb89-v4", "gtdb89")]:
        reference = load_reference(name)
        yield name, reference, load_weights(reference, "human-stool", folder), reads
    reference = load_reference("unite-its")
    mock = Sequences.read_fasta(DATA / "mocks/mock-9/seqs.fasta")
    its = [letters for _, letters in (*mock.records(), *reference.sequences.records())][:3000]
    reads = [*its, *(read[:150] for read in its), *with_degenerates(its[:1000], rng)]
    weights = pd.Series(rng.dirichlet(np.full(len(reference.taxa), 0.1)), reference.taxa.labels)
    yield "unite-its", reference, weights, reads


def rows():
    for name, reference, bespoke, reads in cases(np.random.default_rng(0)):
        model = fit(reference, NAIVE_BAYES)
        for kind, weights in [("uniform", None), ("bespoke", bespoke)]:
            pipeline = stock_pipeline(frame_of(reference), weights)
            calls = classify(model, pack(reads), weights, THRESHOLD, "same")
            ours, stock = (
                pd.DataFrame({"Taxon": labels, "Confidence": confidence})
                for labels, confidence in (
                    (calls.labels(), calls.confidence),
                    stock_calls(pipeline, reads, THRESHOLD),
                )
            )
            del pipeline
            yield [name, kind, *differences(ours, stock, reads, model.model, weights)]


def main() -> None:
    print_table("Agreement on amplicons, degenerate bases and whole genes", HEADINGS, rows())


if __name__ == "__main__":
    main()
