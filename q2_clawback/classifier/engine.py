"""Fits a method to a reference and classifies reads with it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable

import numpy as np
import pandas as pd

from ..progress import Progress, silent
from ..sequences.packed import Sequences
from ..sequences.reference import Reference
from .batches import map_batches
from .calls import Calls
from .naive_bayes.model import NaiveBayes
from .naive_bayes.posterior import Posterior
from .naive_bayes.scores import Model, Scores, StoredScores
from .neighbors.model import Neighbors, check_lengths
from .orientation import are_reversed
from .priors import align_weights, log_weights

METHODS: dict[str, Callable[[Reference, Progress], Model]] = {
    "naive-bayes": NaiveBayes.fit,
    "neighbors": Neighbors.fit,
}
ORIENTATIONS = ("auto", "same", "reverse-complement")
# How many scores may be held at once (128 MB) when several priors share them.
STORED_SCORES = 2**24


def fit(reference: Reference, method: str = "naive-bayes", progress: Progress = silent) -> Model:
    if method not in METHODS:
        raise ValueError(f"Unknown method {method!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[method](reference, progress)


def classify(
    model: Model,
    reads: Sequences,
    weights: pd.Series | None = None,
    confidence: float | None = 0.7,
    orientation: str = "auto",
    threads: int = 1,
    progress: Progress = silent,
) -> Calls:
    """Name each read. Without weights the model's own prior applies; without a confidence
    threshold every name is whole."""
    return classify_with_each(model, reads, [weights], confidence, threads, progress, orientation)[
        0
    ]


def classify_with_each(
    model: Model,
    reads: Sequences,
    weightings: Sequence[pd.Series | None],
    confidence: float | None,
    threads: int = 1,
    progress: Progress = silent,
    orientation: str = "same",
) -> list[Calls]:
    """Score the reads once, and name them under each set of weights."""
    if orientation not in ORIENTATIONS:
        raise ValueError(f"Unknown orientation {orientation!r}. Choose from {ORIENTATIONS}.")
    if confidence is not None and not 0 <= confidence <= 1:
        raise ValueError(f"The confidence must be from 0 to 1, or 'disable', not {confidence}.")
    tree = model.tree
    log_priors = [
        model.log_prior if weights is None else log_weights(align_weights(weights, tree.labels))
        for weights in weightings
    ]
    shared = len(log_priors) > 1
    orienter = model
    if isinstance(model, Neighbors):
        check_lengths(reads, "reads")
        log_priors = [model.sharpness * log_prior for log_prior in log_priors]
        # Its own scores are scaled read by read, so they cannot compare two strands.
        orienter = model.naive_bayes

    def call(scores: Scores, log_prior: np.ndarray) -> Calls:
        posterior = Posterior(scores, tree, log_prior, with_mass=confidence is not None)
        if confidence is None:
            return Calls.at_full_depth(tree, posterior.taxon)
        return Calls.cut(tree, posterior.taxon, posterior.confidence_by_rank(), confidence)

    def call_batch(positions: np.ndarray) -> list[Calls]:
        batch = reads.take(positions)
        flips = are_reversed(orienter, batch, orientation)
        scores = model.score(batch.reverse_complemented(flips))
        if shared:
            scores = StoredScores.of(scores, len(tree))
        return [call(scores, log_prior) for log_prior in log_priors]

    results = [Calls.unassigned(tree, len(reads), confidence) for _ in log_priors]
    readable = model.settings.are_readable(reads)
    size = min(model.batch_size, STORED_SCORES // len(tree) + 1) if shared else model.batch_size
    for batch, calls in map_batches(call_batch, reads, size, threads, progress, only=readable):
        for result, own in zip(results, calls):
            result.put(batch, own)
    return results


def whole_names(model: Model, reads: Sequences, threads: int, progress: Progress) -> np.ndarray:
    """The best taxon of each read that is already on the reference's strand."""
    return classify(model, reads, None, None, "same", threads, progress).labels()
