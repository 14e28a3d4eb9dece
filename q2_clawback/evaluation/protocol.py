"""What both protocols share: their settings, their weightings, and the tables of a fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import rel_entr

from ..messages import few
from ..progress import Progress, silent
from ..sequences.reference import Reference
from ..weights.average import average_weights
from ..weights.class_weights import ClassWeights
from ..weights.from_counts import class_weights
from .confusion import MOST_LETTERS, confusion_indices
from .design import AVERAGE, BESPOKE, GIVEN, UNIFORM, Design
from .metrics import Verdicts, aggregate_samples, score_samples
from .scores import COLUMNS, END_TO_END, Scores

# Simulated samples are many times larger than real ones, so only this many exist at a time.
SAMPLES_PER_BATCH = 256


@dataclass(frozen=True)
class Settings:
    """The choices that every fold of one cross-validation shares."""

    folds: int = 5
    confidence: float | None = 0.7
    method: str = "neighbors"
    read_length: int | None = None
    random_seed: int = 0
    protocol: str = END_TO_END


def weightings_of(
    own: dict[str, ClassWeights], given: ClassWeights | None
) -> dict[str, ClassWeights]:
    """Uniform weights, the average of several habitats', each habitat's, and any given."""
    taxa = next(iter(own.values())).taxa
    uniform = ClassWeights(taxa, np.full(len(taxa), 1 / len(taxa)))
    average = {AVERAGE: average_weights(list(own.values()))} if len(own) > 1 else {}
    last = {} if given is None else {GIVEN: given.fitted_to(taxa)}
    return {UNIFORM: uniform, **average, **own, **last}


def score_weightings(
    reads_of: Callable[[slice], sparse.csr_matrix],
    habitat: np.ndarray,
    verdicts: dict[str, Verdicts],
    progress: Progress,
) -> pd.DataFrame:
    """Score every weighting on the test samples, which `reads_of` simulates once each."""
    batches: dict[str, list[pd.DataFrame]] = {name: [] for name in verdicts}
    for start in range(0, len(habitat), SAMPLES_PER_BATCH):
        stop = min(start + SAMPLES_PER_BATCH, len(habitat))
        reads = reads_of(slice(start, stop))
        for name, verdict in verdicts.items():
            batch = score_samples(verdict, reads)
            batches[name].append(batch.assign(habitat=habitat[start + batch["sample"]]))
        progress("Scoring simulated samples", stop, len(habitat))
    scores = pd.concat(
        aggregate_samples(pd.concat(samples), ["habitat", "level"]).assign(weighting=name)
        for name, samples in batches.items()
    )
    return _name_bespoke(scores.sort_values("habitat", kind="stable", ignore_index=True))


def fold_scores(
    reference: Reference,
    design: Design,
    fold: int,
    settings: Settings,
    weightings: dict[str, ClassWeights],
    scores: pd.DataFrame,
    taxa: pd.DataFrame,
    **facts: object,
) -> Scores:
    """`facts` are added to the settings."""
    distances = _distances_from_bespoke(weightings, design.habitats)
    tables = {"scores": scores, "distances": distances, "taxa": taxa}
    return Scores(
        **{name: table.assign(fold=fold)[list(COLUMNS[name])] for name, table in tables.items()},
        habitats=_describe_habitats(design),
        settings=_describe_run(reference, design, settings, facts),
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
    np.add.at(reads, (habitat_of, find_taxa(taxa["taxon"].tolist(), reference)), taxa["reads"])
    weights = [class_weights(row, reference.taxa) for row in reads]
    # End to end, the weights are themselves drawn, so a larger sample would buy no precision.
    letters = MOST_LETTERS // 2 if first.protocol == END_TO_END else MOST_LETTERS
    seed = int(first.setting("random_seed"))
    indices = confusion_indices(reference, weights, seed, progress, letters)
    habitats = first.habitats.assign(confusion_index=indices)
    return replace(first, scores=scores, distances=distances, taxa=taxa, habitats=habitats)


def find_taxa(labels: Sequence[str], reference: Reference) -> np.ndarray:
    found = reference.taxa.locate(labels)
    if (found < 0).any():
        unknown = dict.fromkeys(np.array(labels, object)[found < 0])
        raise ValueError(
            f"{len(unknown):,} of the samples' taxa are not in the reference: {few(unknown)}. "
            "Use the reference that the samples were classified with."
        )
    return found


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
    reference: Reference, design: Design, settings: Settings, more: dict[str, object]
) -> pd.DataFrame:
    facts = {
        **asdict(settings),
        "groups": design.groups,
        "empty_samples": design.empty_samples,
        "samples_without_habitat": design.samples_without_habitat,
        "reference_sequences": len(reference.sequences),
        "distinct_sequences": len(set(map(hash, reference.sequences.as_bytes()))),
        "reference_taxa": len(reference.taxa),
        "taxa_with_one_sequence": np.count_nonzero(np.bincount(reference.taxon_of) == 1),
        "median_length": int(np.median(reference.sequences.lengths)),
        "levels": ";".join(reference.taxa.titles).lower(),
        **more,
    }
    rows = [(name, "" if value is None else str(value)) for name, value in facts.items()]
    return pd.DataFrame(rows, columns=list(COLUMNS["settings"]))
