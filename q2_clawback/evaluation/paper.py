"""The cross-validation of Kaehler et al. (2019), whose truth is a forced call of each read."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..classifier.methods import fit
from ..counts import Counts
from ..progress import Progress, silent
from ..sequences.reference import Reference
from ..taxonomy import Taxonomy, species_level
from ..weights.class_weights import ClassWeights
from ..weights.from_counts import class_weights
from .design import UNIFORM, Design
from .folds import fold_sequences, nearest_taxa, stratify
from .metrics import Verdicts, verdicts_on
from .protocol import Settings, find_taxa, fold_scores, score_weightings, weightings_of
from .scores import Scores
from .simulation import expected_labels, simulate_samples


def score_fold(
    reference: Reference,
    design: Design,
    fold: int,
    settings: Settings,
    given: ClassWeights | None = None,
    threads: int = 1,
    progress: Progress = silent,
) -> Scores:
    """Train without one fold's sequences and samples, then test every weighting on them.

    The features of `design.counts` are taxa of the reference.
    """
    counts = design.counts.collapsed(
        find_taxa(design.counts.features, reference), reference.taxa.labels
    )
    tested = design.fold_of == fold
    training, test = split_reference(reference, fold, settings, threads, progress)

    known = map_missing_taxa(counts.take_samples(~tested), reference, training, threads, progress)
    own = {
        name: class_weights(known.matrix @ (design.habitat_of[~tested] == index), training.taxa)
        for index, name in enumerate(design.habitats)
    }
    weightings = weightings_of(own, given)

    test_counts = counts.take_samples(tested)
    to_simulate = map_missing_taxa(test_counts, reference, test, threads, progress)
    test = test.take((to_simulate.feature_totals > 0)[test.taxon_of])
    to_simulate = to_simulate.take_features(Taxonomy(to_simulate.features).locate(test.taxa))
    titles = reference.taxa.titles
    verdicts = classify_test_sequences(
        training, test, weightings, len(titles), settings, threads, progress
    )

    habitat, rng = design.tested_habitats(fold), np.random.default_rng([settings.random_seed, fold])
    scores = score_weightings(
        lambda samples: simulate_samples(to_simulate.matrix[:, samples], test.taxon_of, rng),
        habitat,
        verdicts,
        progress,
    )
    taxa = _errors_by_taxon(test_counts, habitat, test, verdicts, species_level(titles))
    return fold_scores(reference, design, fold, settings, weightings, scores, taxa)


def split_reference(
    reference: Reference, fold: int, settings: Settings, threads: int, progress: Progress
) -> tuple[Reference, Reference]:
    """The training and the test sequences of a fold."""
    strata = stratify(reference, settings.folds, threads, progress)
    fold_of = fold_sequences(strata, settings.folds, np.random.default_rng(settings.random_seed))
    return reference.take(fold_of != fold), reference.take(fold_of == fold)


def map_missing_taxa(
    counts: Counts, reference: Reference, part: Reference, threads: int, progress: Progress
) -> Counts:
    """Counts over the taxa of a `part` of the reference, the others' going to the nearest."""
    nearest = nearest_taxa(reference, counts.feature_totals > 0, part, threads, progress)
    return counts.collapsed(nearest, part.taxa.labels)


def classify_test_sequences(
    training: Reference,
    test: Reference,
    weightings: dict[str, ClassWeights],
    levels: int,
    settings: Settings,
    threads: int,
    progress: Progress,
) -> dict[str, Verdicts]:
    """Score the test sequences once, and judge the calls that each weighting makes of that."""
    reads = test.sequences
    if settings.read_length is not None:
        reads = reads.trimmed(min(settings.read_length, reads.lengths.max()))
    assessed = fit(training, settings.method, progress).assess(reads, "same", threads, progress)
    priors = [weights.prior("weights") for weights in weightings.values()]
    every_calls = assessed.calls(priors, settings.confidence)
    expected = expected_labels(test.taxa, training.taxa)[test.taxon_of]
    observations = (calls.labels() for calls in every_calls)
    return dict(zip(weightings, verdicts_on(expected, observations, levels)))


def _errors_by_taxon(
    counts: Counts, habitat: np.ndarray, test: Reference, verdicts: dict[str, Verdicts], level: int
) -> pd.DataFrame:
    """Each taxon's reads, and the error at `level` on its own test sequences, if any."""

    def error_by_taxon(weighting: str) -> np.ndarray:
        verdict = verdicts[weighting]
        errors = np.bincount(test.taxon_of, verdict.error[verdict.case_of, level - 1])
        rates = pd.Series(errors / np.bincount(test.taxon_of), test.taxa.labels)
        return rates.reindex(counts.features).to_numpy()

    uniform = error_by_taxon(UNIFORM)
    tables = (
        pd.DataFrame(
            {
                "habitat": name,
                "taxon": counts.features,
                "reads": counts.matrix @ (habitat == name),
                "uniform_error": uniform,
                "bespoke_error": error_by_taxon(name),
            }
        )
        for name in np.unique(habitat)
    )
    return pd.concat((table[table["reads"] > 0] for table in tables), ignore_index=True)
