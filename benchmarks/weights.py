"""How well stray reads are told apart, and how good transferred and blended weights are."""

import numpy as np
import pandas as pd
from q2_clawback.classifier.screening import screen

from examples import greengenes
from q2_clawback.classifier import engine
from q2_clawback.classifier.naive_bayes.model import NaiveBayes
from q2_clawback.counts import Counts
from q2_clawback.sequences.packed import Sequences
from q2_clawback.taxonomy import ranks
from q2_clawback.weights.blend import (
    fit_mixture,
    habitat_likelihoods,
    keep_every_habitat,
    stack_weights,
)
from q2_clawback.weights.transfer import transfer_weights
from q2_clawback.weights.variants import variant_sequences

from . import pooled
from .inputs import V4_REFERENCES, load_table, table_names
from .processes import print_table

REFERENCES = (*V4_REFERENCES, "unite-its")


def read_sets():
    for name in table_names():
        table = load_table(name)
        yield name, variant_sequences(table.features, None), table.feature_totals
    for mock in sorted((pooled.DATA / "mocks").iterdir()):
        table = Counts.read_biom(mock / "table.biom")
        sequences = variant_sequences(table.features, Sequences.read_fasta(mock / "seqs.fasta"))
        yield mock.name, sequences, table.feature_totals
    genes = greengenes.full_length().sequence[::50]
    for start in (30, 250, 850, 1100):
        cut = Sequences.from_records(genes.str[start : start + 150].items())
        yield f"150 nt of 16S from position {start}", cut, np.ones(len(cut))


def unmatched_shares():
    models = [NaiveBayes.fit(pooled.load_reference(name)) for name in REFERENCES]
    for name, reads, counts in read_sets():
        shares = (np.average(~screen(model, reads)[0], weights=counts) for model in models)
        yield [name, *(f"{share:.1%}" for share in shares)]


def transfer_distances():
    source, target = map(pooled.load_reference, V4_REFERENCES)
    distances = {}
    for path in sorted((pooled.DATA / "weights/gtdb89").glob("*.qza")):
        with pooled.unpacked(
            pooled.DATA / "weights/gg99" / path.name, "feature-table.biom"
        ) as file:
            table = Counts.read_biom(file)
        carried = transfer_weights(pd.Series(table.feature_totals, table.features), source, target)
        direct = pooled.load_weights(target, path.stem, "gtdb89")
        gaps = pd.DataFrame({"uniform": 1 / len(direct) - direct, "carried": carried - direct})
        distances[path.stem] = (
            gaps.groupby(lambda label: str(ranks(label)[:6])).sum().abs().sum() / 2
        )
    table = pd.DataFrame(distances).T
    table.loc["mean"] = table.mean()
    return [[name, *(f"{value:.3f}" for value in row)] for name, row in table.iterrows()]


def blend_errors():
    reference = pooled.without_degenerates(pooled.load_reference("gg97-v4"))
    habitats, rates = pooled.habitat_weights(reference), []
    for fold in pooled.folds(reference):
        model, taxa = NaiveBayes.fit(fold.training), fold.training.taxa
        stacked = stack_weights([habitats[name] for name in habitats], taxa)
        likelihoods = habitat_likelihoods(model, fold.reads, stacked)
        for own, name in enumerate(habitats):
            shares, others = fold.shares(habitats[name]), habitats.columns != name
            candidates = {
                "the habitat's own": stacked[own],
                "mean of the other 13": stacked[others].mean(0),
            }
            for kind, given in [
                ("blend of all 14", slice(None)),
                ("blend of the other 13", others),
            ]:
                split = likelihoods[:, given] / likelihoods[:, given].sum(1, keepdims=True)
                candidates[kind] = (
                    keep_every_habitat(fit_mixture(split * shares[:, None])) @ stacked[given]
                )
            weightings = [pd.Series(weights, taxa) for weights in candidates.values()]
            for kind, calls in zip(
                candidates, engine.classify_with_each(model, fold.reads, weightings, 0.7)
            ):
                rates.append((kind, *fold.rates(calls, shares)))
    means = pd.DataFrame(rates).groupby(0).mean().sort_values(1)
    return [[kind, *(f"{rate:.2%}" for rate in row)] for kind, row in means.iterrows()]


def main() -> None:
    print_table(
        "Reads left out as unlike the reference", ["Reads", *REFERENCES], unmatched_shares()
    )
    print_table(
        "Transfer from gg99 to gtdb89", ["Habitat", "Uniform", "Transferred"], transfer_distances()
    )
    print_table("Blending", ["Weights", "Species error", "Wrong calls"], blend_errors())


if __name__ == "__main__":
    main()
