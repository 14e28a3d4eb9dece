"""What sharing changes in the original's weights, and how good transferred and blended ones are."""

import numpy as np
import pandas as pd
from q2_feature_classifier.custom import LowMemoryMultinomialNB
from scipy import sparse

from q2_clawback.classifier.assessment import UNIFORM, Prior
from q2_clawback.classifier.methods import NAIVE_BAYES, fit
from q2_clawback.classifier.stock.pipelines import export_pipeline
from q2_clawback.counts import Counts
from q2_clawback.plugin.taxon_counts import count_taxa
from q2_clawback.plugin.views import fasta_of
from q2_clawback.taxonomy import Taxonomy, ranks
from q2_clawback.weights.blend import Fit, blend, split_by_habitat
from q2_clawback.weights.class_weights import ClassWeights
from q2_clawback.weights.from_samples import weights_from_taxon_counts
from q2_clawback.weights.renaming import transfer_by_names
from q2_clawback.weights.transfer import transfer_weights
from q2_clawback.weights.variants import variant_sequences

from . import pooled
from .inputs import V4_REFERENCES, load_table, table_names
from .processes import print_table
from .references import labels_of, reference_named

FAMILY, GENUS = 5, 6
GUT_AND_MOUTH = ["human-stool", "human-oral"]
# The reference, its weights, and the samples' table and habitats.
BLENDS = [
    ("gg97-v4", GUT_AND_MOUTH, "moving-pictures", ["human-gut"]),
    ("gg97-v4", GUT_AND_MOUTH, "moving-pictures", ["human-oral"]),
    ("gg97-v4", GUT_AND_MOUTH, "moving-pictures", ["human-gut", "human-oral"]),
    ("gg97-v4", GUT_AND_MOUTH, "moving-pictures", ["human-gut", "human-oral", "human-skin"]),
    ("gg97-v4", GUT_AND_MOUTH, "ibd-gut", ["human-gut"]),
    ("gg97-v4", GUT_AND_MOUTH, "airway-lowbiomass", ["human-nasopharynx"]),
    ("gg97-v4", ["sediment-saline", "soil-non-saline"], "mackerel", ["marine-sediment"]),
    ("gtdb89-v4", ["human-stool", "water-saline"], "ibd-gut", ["human-gut"]),
    ("gtdb89-v4", ["human-stool", "water-saline"], "moving-pictures", ["human-gut"]),
    ("gtdb89-v4", ["human-stool", "water-saline"], "moving-pictures", ["human-skin"]),
    ("gtdb89-v4", ["soil-non-saline", "water-saline"], "mackerel", ["sea-water"]),
]


def bray_curtis(one, other):
    return np.abs(one / one.sum() - other / other.sum()).sum() / 2


def weight_moved_by_sharing():
    """count-taxa with a classifier is the step that assemble-weights-from-Qiita runs. The original
    gives every read to the best taxon of naive Bayes."""
    reference = reference_named("gg97-v4")
    inputs = fasta_of(reference.sequences), pd.Series(labels_of(reference), reference.sequences.ids)
    classifier = export_pipeline(reference, None, LowMemoryMultinomialNB)
    stock, aligner, taxa = fit(reference, NAIVE_BAYES), fit(reference), reference.taxa
    for name in table_names():
        table = load_table(name)
        variants, reads = variant_sequences(table, None), table.feature_totals
        best = stock.assess(variants, "same").calls([UNIFORM], None)[0].taxon
        kept = reads * aligner.assess(variants).on_target
        counts = Counts.from_biom(count_taxa(table, *inputs, classifier=classifier))
        ours = weights_from_taxon_counts(counts, taxa).values
        moved = [bray_curtis(np.bincount(best, one, len(taxa)), ours) for one in (reads, kept)]
        yield [name, *(f"{share:.1%}" for share in (*moved, 1 - kept.sum() / reads.sum()))]


def published(folder, habitat):
    archive = pooled.DATA / "weights" / folder / f"{habitat}.qza"
    with pooled.unpacked(archive, "feature-table.biom") as path:
        table = Counts.read_biom(path)
    return ClassWeights(Taxonomy(table.features), table.feature_totals)


def transfer_distances():
    source, target = map(reference_named, V4_REFERENCES)
    for path in sorted((pooled.DATA / "weights/gtdb89").glob("*.qza")):
        weights = published("gg99", path.stem)
        direct = pooled.load_weights(target, path.stem, "gtdb89")
        ways = pd.DataFrame({"direct": direct, "uniform": 1.0}).assign(
            names=transfer_by_names(weights, target).values,
            sequences=transfer_weights(weights, source, target).values,
        )
        row = [path.stem]
        for depth in (FAMILY, GENUS):
            clades = ways.groupby([str(ranks(label)[:depth]) for label in ways.index]).sum()
            row += [f"{bray_curtis(clades.direct, clades[way]):.2f}" for way in ways.columns[1:]]
        yield row


def blended(counts, assessed, sets):
    split = split_by_habitat(counts, assessed, np.array([one.shares for one in sets]))
    return blend(split, sets, assessed.taxa, max_unmatched=1)


def blends_of_real_samples():
    models = {name: fit(reference_named(name)) for name in V4_REFERENCES}
    for reference, given, name, habitats in BLENDS:
        table, model = load_table(name), models[reference]
        known = pd.read_csv(pooled.DATA / "samples" / name / "habitat.tsv", sep="\t", dtype=str)
        table = table.take_samples(
            pd.Index(table.samples).isin(known[known.habitat.isin(habitats)].iloc[:, 0])
        )
        table = table.take_features(table.feature_totals > 0)
        folder = "gg99" if reference == "gg97-v4" else "gtdb89"
        sets = [published(folder, one).fitted_to(model.taxa) for one in given]
        mixture = blended(table, model.assess(variant_sequences(table, None)), sets)[1]
        shares = ", ".join(f"{one} {share:.0%}" for one, share in zip(given, mixture.fitted))
        found = Fit.of(mixture)
        verdict = f"{found.unexpected_share:.1%}" + ", poor" * int(found.is_poor)
        yield [f"{name}: {', '.join(habitats)}", reference, shares, verdict]


def blend_errors():
    reference = pooled.without_degenerates(reference_named("gg97-v4"))
    habitats, rates = pooled.habitat_weights(reference), []
    for fold in pooled.folds(reference):
        assessed, taxa = fit(fold.training).assess(fold.reads), fold.training.taxa
        sets = {
            name: ClassWeights(taxa, habitats[name][taxa.labels].to_numpy()) for name in habitats
        }
        for name, own in sets.items():
            shares, others = fold.shares(habitats[name]), [sets[n] for n in sets if n != name]
            sample = Counts(fold.reads.ids, np.array([name]), sparse.csr_matrix(shares[:, None]))
            candidates = {
                "the habitat's own": own.shares,
                "blend of all 14": blended(sample, assessed, [own, *others])[0].shares,
                "blend of the other 13": blended(sample, assessed, others)[0].shares,
                "mean of the other 13": np.mean([one.shares for one in others], axis=0),
            }
            priors = [Prior(weights, decides_ties=False) for weights in candidates.values()]
            for kind, calls in zip(candidates, assessed.calls(priors, 0.7)):
                rates.append((kind, *fold.rates(calls, shares)))
    means = pd.DataFrame(rates).groupby(0).mean().sort_values(1)
    return [[kind, *(f"{rate:.2%}" for rate in row)] for kind, row in means.iterrows()]


def main() -> None:
    print_table(
        "Weight that moves from the original's, with a classifier of gg97-v4",
        ["Samples", "In all", "Among reads on target", "Reads off target"],
        weight_moved_by_sharing(),
    )
    ways = "uniform", "by names", "by sequences"
    print_table(
        "Bray-Curtis distance of gg99's weights, carried over, from those made on gtdb89",
        ["Habitat", *(f"{rank}, {way}" for rank in ("Family", "Genus") for way in ways)],
        transfer_distances(),
    )
    print_table(
        "Blends of real samples",
        ["Samples", "Reference", "Fitted shares", "Unexpected reads"],
        blends_of_real_samples(),
    )
    print_table("Blending", ["Weights", "Species error", "Wrong calls"], blend_errors())


if __name__ == "__main__":
    main()
