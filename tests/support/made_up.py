"""Small references whose right answers can be worked out by hand."""

import numpy as np
import pandas as pd
from scipy import sparse

from q2_clawback.counts import Counts
from q2_clawback.evaluation import end_to_end, paper
from q2_clawback.evaluation.design import fold_samples
from q2_clawback.evaluation.protocol import Settings, merge_folds
from q2_clawback.evaluation.relatives import find_relatives
from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.reference import Reference


def random_dna(seed, length=120):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length))


def mutated(sequence, changes, rng):
    letters = list(sequence)
    for place in rng.choice(len(letters), changes, replace=False):
        letters[place] = rng.choice([base for base in "ACGT" if base != letters[place]])
    return "".join(letters)


def reference_of(sequences_by_taxon):
    pairs = [(taxon, one) for taxon, many in sequences_by_taxon.items() for one in many]
    ids = [f"r{number}" for number in range(len(pairs))]
    sequences = Sequences.from_records(zip(ids, (sequence for _, sequence in pairs)))
    return Reference.join(sequences, pd.Series([taxon for taxon, _ in pairs], ids))


def counts_of(samples):
    """A table of taxa by samples, from {sample: {taxon: reads}}."""
    frame = pd.DataFrame(samples).fillna(0)
    features, names = (axis.to_numpy(object) for axis in frame.axes)
    return Counts(features, names, sparse.csr_matrix(frame.to_numpy(float)))


def cross_validated(reference, samples, habitats=None, groups=None, given=None, **choices):
    """By the paper's protocol, from {sample: {taxon: reads}}."""
    settings = Settings(**{"method": "naive-bayes", **choices}, protocol="paper")
    columns = (column and pd.Series(column) for column in (habitats, groups))
    design = fold_samples(counts_of(samples), *columns, settings.folds, settings.random_seed)
    folds = [
        paper.score_fold(reference, design, n + 1, settings, given) for n in range(settings.folds)
    ]
    return merge_folds(folds, reference)


def sequences_of(reads):
    return Sequences.from_records(zip(reads, reads))


def validated_end_to_end(reference, samples, habitats=None, given=None, **choices):
    """From {sample: {sequence: reads}}."""
    settings, counts = Settings(**choices), counts_of(samples)
    relatives = find_relatives(reference, sequences_of(counts.features))
    design = fold_samples(counts, habitats and pd.Series(habitats), None, settings.folds, 0)
    folds = [
        end_to_end.score_fold(reference, relatives, design, n + 1, settings, given)
        for n in range(settings.folds)
    ]
    return merge_folds(folds, reference)


ALPHA, BETA, GAMMA = "k__K; g__G; s__alpha", "k__K; g__G; s__beta", "k__K; g__H; s__gamma"


def twins():
    """Only the weights can tell alpha from beta. Gamma is unmistakable."""
    return reference_of(
        {ALPHA: [random_dna(1)] * 5, BETA: [random_dna(1)] * 5, GAMMA: [random_dna(2)] * 5}
    )


def twin_samples(**reads_by_habitat):
    """Five like samples for each habitat, given its reads of alpha, beta and gamma."""
    habitats = {f"{name}{number}": name for name in reads_by_habitat for number in range(5)}
    samples = {
        sample: dict(zip((ALPHA, BETA, GAMMA), reads_by_habitat[habitat]))
        for sample, habitat in habitats.items()
    }
    return samples, habitats
