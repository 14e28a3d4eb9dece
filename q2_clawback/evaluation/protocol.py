"""The cross-validation of Kaehler et al. (2019): score each fold, then merge the folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import rel_entr

from ..classifier.methods import fit
from ..counts import Counts
from ..messages import few
from ..progress import Progress, silent
from ..sequences.reference import Reference
from ..taxonomy import Taxonomy, species_level
from ..weights.average import average_weights
from ..weights.class_weights import ClassWeights
from ..weights.from_counts import class_weights
from .confusion import confusion_indices
from .design import AVERAGE, BESPOKE, UNIFORM, Design
from .folds import fold_sequences, nearest_taxa, stratify
from .metrics import Verdicts, aggregate_samples, score_samples
from .scores import COLUMNS, Scores
from .simulation import expected_labels, simulate_samples

# Simulated samples are many times larger than real ones, so only this many exist at a time.
SAMPLES_PER_BATCH = 256


@dataclass(frozen=True)
class Settings:
    """The choices that every fold of one cross-validation shares."""

    folds: int = 5
    confidence: float | None = 0.7
    method: str = "naive-bayes"
    read_length: int | None = None
    random_seed: int = 0


def score_fold(
    reference: Reference,
    design: Design,
    fold: int,
    settings: Settings,
    threads: int = 1,
    progress: Progress = silent,
) -> Scores:
    """Train without one fold's sequences and samples, then test every weighting on them.

    The features of `design.counts` are taxa of the reference.
    """
    counts = design.counts.collapsed(
        _find_taxa(design.counts.features, reference), reference.taxa.labels
    )
    tested = design.fold_of == fold
    training, test = split_reference(reference, fold, settings, threads, progress)

    weightings = training_weights(
        map_missing_taxa(counts.take_samples(~tested), reference, training, threads, progress),
        design.habitat_of[~tested],
        design.habitats,
    )

    test_counts = counts.take_samples(tested)
    to_simulate = map_missing_taxa(test_counts, reference, test, threads, progress)
    test = test.take((to_simulate.feature_totals > 0)[test.taxon_of])
    to_simulate = to_simulate.take_features(Taxonomy(to_simulate.features).locate(test.taxa))
    names = [title.lower() for title in reference.taxa.titles]
    verdicts = classify_test_sequences(
        training, test, weightings, len(names), settings, threads, progress
    )

    habitat = np.array(design.habitats, object)[design.habitat_of[tested]]
    rng = np.random.default_rng([settings.random_seed, fold])
    tables = {
        "scores": _score_weightings(to_simulate.matrix, habitat, test, verdicts, rng, progress),
        "distances": _distances_from_bespoke(weightings, design.habitats),
        "taxa": _errors_by_taxon(test_counts, habitat, test, verdicts, species_level(names)),
    }
    return Scores(
        **{name: table.assign(fold=fold)[list(COLUMNS[name])] for name, table in tables.items()},
        habitats=_describe_habitats(design),
        settings=_describe_run(reference, design, settings, names),
    )


def merge_folds(
    folds: Sequence[Scores], reference: Reference, progress: Progress = silent
) -> Scores:
    """Join every fold of one cross-validation, in order, and add the confusion indices."""
    first = folds[0]
    scores, distances, taxa = (
        pd.concat([getattr(one, name) for one in folds], ignore_index=True)
        for name in ("scores", "distances", "taxa")
    )
    # Every sample is tested once, so the folds' reads add up to the habitat's.
    reads = np.zeros((len(first.habitats), len(reference.taxa)))
    habitat_of = pd.Index(first.habitats["habitat"]).get_indexer(taxa["habitat"])
    np.add.at(reads, (habitat_of, _find_taxa(taxa["taxon"].tolist(), reference)), taxa["reads"])
    weights = [class_weights(row, reference.taxa) for row in reads]
    indices = confusion_indices(reference, weights, int(first.setting("random_seed")), progress)
    habitats = first.habitats.assign(confusion_index=indices)
    return replace(first, scores=scores, distances=distances, taxa=taxa, habitats=habitats)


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


def training_weights(
    counts: Counts, habitat_of: np.ndarray, habitats: list[str]
) -> dict[str, ClassWeights]:
    """Uniform weights, the average of the habitats' if there are several, and each habitat's."""
    taxa = Taxonomy(counts.features)
    own = {
        name: class_weights(counts.matrix @ (habitat_of == index), taxa)
        for index, name in enumerate(habitats)
    }
    average = {AVERAGE: average_weights(list(own.values()))} if len(own) > 1 else {}
    return {UNIFORM: ClassWeights(taxa, np.full(len(taxa), 1 / len(taxa))), **average, **own}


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
    return {
        name: Verdicts(expected, calls.labels(), levels)
        for name, calls in zip(weightings, every_calls)
    }


def _find_taxa(labels: Sequence[str], reference: Reference) -> np.ndarray:
    found = reference.taxa.locate(labels)
    if (found < 0).any():
        unknown = dict.fromkeys(np.array(labels, object)[found < 0])
        raise ValueError(
            f"{len(unknown):,} of the samples' taxa are not in the reference: {few(unknown)}. "
            "Use the reference that the samples were classified with."
        )
    return found


def _score_weightings(
    counts: sparse.csr_matrix,
    habitat: np.ndarray,
    test: Reference,
    verdicts: dict[str, Verdicts],
    rng: np.random.Generator,
    progress: Progress,
) -> pd.DataFrame:
    """Simulate each test sample once, and score every weighting on it."""
    batches: dict[str, list[pd.DataFrame]] = {name: [] for name in verdicts}
    for start in range(0, len(habitat), SAMPLES_PER_BATCH):
        stop = min(start + SAMPLES_PER_BATCH, len(habitat))
        reads = simulate_samples(counts[:, start:stop], test.taxon_of, rng)
        for name, verdict in verdicts.items():
            batch = score_samples(verdict, reads)
            batches[name].append(batch.assign(habitat=habitat[start + batch["sample"]]))
        progress("Scoring simulated samples", stop, len(habitat))
    scores = pd.concat(
        aggregate_samples(pd.concat(samples), ["habitat", "level"]).assign(weighting=name)
        for name, samples in batches.items()
    )
    return _name_bespoke(scores.sort_values("habitat", kind="stable", ignore_index=True))


def _distances_from_bespoke(
    weightings: dict[str, ClassWeights], habitats: list[str]
) -> pd.DataFrame:
    """The Kullback-Leibler divergence of each habitat's own weights from each weighting."""
    rows = [
        (habitat, name, rel_entr(weightings[habitat].values, weights.values).sum())
        for habitat in habitats
        for name, weights in weightings.items()
    ]
    return _name_bespoke(pd.DataFrame(rows, columns=["habitat", "weighting", "distance"]))


def _name_bespoke(table: pd.DataFrame) -> pd.DataFrame:
    weighting = table["weighting"]
    return table.assign(weighting=weighting.mask(weighting == table["habitat"], BESPOKE))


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


def _describe_habitats(design: Design) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "habitat": design.habitats,
            "samples": np.bincount(design.habitat_of),
            "reads": np.bincount(design.habitat_of, design.counts.sample_totals),
            "confusion_index": np.nan,
        }
    )


def _describe_run(
    reference: Reference, design: Design, settings: Settings, names: list[str]
) -> pd.DataFrame:
    facts = {
        **asdict(settings),
        "groups": design.groups,
        "empty_samples": design.empty_samples,
        "samples_without_habitat": design.samples_without_habitat,
        "reference_sequences": len(reference.sequences),
        "distinct_sequences": len(set(reference.sequences.as_bytes())),
        "reference_taxa": len(reference.taxa),
        "taxa_with_one_sequence": np.count_nonzero(np.bincount(reference.taxon_of) == 1),
        "median_length": int(np.median(reference.sequences.lengths)),
        "levels": ";".join(names),
    }
    rows = [(name, "" if value is None else str(value)) for name, value in facts.items()]
    return pd.DataFrame(rows, columns=list(COLUMNS["settings"]))
