"""Converts between the engine's model and the scikit-learn pipeline of a stock classifier."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from typing import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline

from ...machine import usable_memory
from ...progress import Progress, silent
from ...sequences.packed import Sequences
from ...sequences.reference import Reference
from ...taxonomy import Taxonomy
from ..assessment import UNIFORM
from ..naive_bayes.assessment import ScoredReads
from ..naive_bayes.fitting import feature_counts
from ..naive_bayes.kmers import STOCK, KmerSettings
from ..naive_bayes.model import STOCK_ALPHA, NaiveBayes
from .tables import Deferred, deferred_tables, rows_in_blocks

# scikit-learn raises a smaller alpha to this in some versions, and not in others.
SMALLEST_ALPHA = 1e-10
PREDICTION_BATCH = 2000


def unsupported_part(pipeline: Pipeline) -> str | None:
    """What keeps the engine from giving this classifier's calls, if anything does."""
    steps = [step for _, step in pipeline.steps]
    if not (
        len(steps) == 2
        and isinstance(steps[0], HashingVectorizer)
        and isinstance(steps[1], MultinomialNB)
    ):
        return " followed by ".join(type(step).__name__ for step in steps)
    vectorizer, estimator = steps
    supported = {
        "analyzer": vectorizer.analyzer in ("char", "char_wb"),
        "alternate_sign": not vectorizer.alternate_sign,
        "preprocessor": vectorizer.preprocessor is None,
        "dtype": np.dtype(vectorizer.dtype) == np.float64,
        "alpha": np.ndim(estimator.alpha) == 0 and estimator.alpha >= SMALLEST_ALPHA,
    }
    unusual = [setting for setting, fine in supported.items() if not fine]
    return f"an unusual {' and '.join(unusual)}" if unusual else None


def import_pipeline(pipeline: Pipeline, progress: Progress = silent) -> NaiveBayes:
    """The engine's model of a stock classifier, with its k-mer settings and its priors."""
    unsupported = unsupported_part(pipeline)
    if unsupported:
        raise ValueError(
            f"This classifier uses {unsupported}, so it is not the naive Bayes classifier of DNA "
            "k-mers that clawback runs. Use `qiime feature-classifier classify-sklearn` with it, "
            "or give the reference sequences and taxonomy instead."
        )
    vectorizer, estimator = pipeline[0], pipeline[1]
    settings = KmerSettings(
        shortest=vectorizer.ngram_range[0],
        longest=vectorizer.ngram_range[1],
        features=vectorizer.n_features,
        padded=vectorizer.analyzer == "char_wb",
        lowercase=bool(vectorizer.lowercase),
        binary=bool(vectorizer.binary),
        norm=vectorizer.norm,
    )
    taxa, log_prior = Taxonomy(estimator.classes_.tolist()), np.array(estimator.class_log_prior_)
    if not (np.all(log_prior < np.inf) and np.isfinite(log_prior).any()):
        raise ValueError(
            "This classifier was trained with class weights that are not numbers, or are all zero, "
            "so its calls would mean nothing. Give it sound ones with `qiime clawback "
            "reweight-classifier`."
        )
    counts = rows_in_blocks(estimator.feature_count_, taxa.order)
    return NaiveBayes(taxa, counts, settings, estimator.alpha, log_prior, progress)


def check_exportable(reference: Reference) -> None:
    """Refuse a classifier that the stock tools could not load here. It has two dense tables."""
    needed = 2 * len(reference.taxa) * STOCK.features * np.dtype(float).itemsize
    available = usable_memory()
    if needed > 0.9 * available:
        raise ValueError(
            f"A TaxonomicClassifier of these {len(reference.taxa):,} taxa needs "
            f"{needed / 1e9:.1f} GB of memory, and {available / 1e9:.1f} GB is available. Use "
            "`qiime clawback classify` with the reference and the weights instead: it gives the "
            "same calls without a classifier, in a fraction of the memory."
        )


def export_pipeline(
    reference: Reference,
    prior: np.ndarray | None,
    estimator_type: type[MultinomialNB],
    progress: Progress = silent,
) -> Pipeline:
    """To be pickled. It loads as what fit-classifier-naive-bayes would make, around an estimator
    of the given type."""
    check_exportable(reference)
    order = np.argsort(reference.taxa.alphabetical)
    estimator = estimator_type(alpha=STOCK_ALPHA, fit_prior=False)
    estimator.classes_ = np.array(reference.taxa.labels)[order]
    estimator.class_log_prior_ = np.full(len(order), -np.log(len(order)))
    if prior is not None:
        _set_prior(estimator, prior[order])
    estimator.n_features_in_ = STOCK.features
    estimator.class_count_ = np.bincount(reference.taxon_of)[order].astype(float)
    _set_tables(estimator, feature_counts(reference, order, STOCK), progress)
    vectorizer = HashingVectorizer(
        analyzer="char_wb",
        ngram_range=(STOCK.shortest, STOCK.longest),
        n_features=STOCK.features,
        alternate_sign=False,
    )
    return Pipeline([("feat_ext", vectorizer), ("classify", estimator)])


def reweighted(
    pipeline: Pipeline, prior_for: Callable[[Taxonomy], np.ndarray], progress: Progress = silent
) -> Pipeline:
    """To be pickled: the same classifier with another prior."""
    name, estimator = pipeline.steps[-1]
    if not hasattr(estimator, "class_log_prior_"):
        raise ValueError(
            f"Only a naive Bayes classifier can be reweighted, and this is a "
            f"{type(estimator).__name__}. Train it again with `qiime feature-classifier "
            "fit-classifier-sklearn --i-class-weight`."
        )
    estimator = copy.copy(estimator)
    for attribute, value in vars(estimator).items():
        if isinstance(value, np.memmap):
            setattr(estimator, attribute, np.asarray(value))
    _set_prior(estimator, prior_for(Taxonomy(estimator.classes_.tolist())))
    if not unsupported_part(pipeline) and not isinstance(estimator.feature_count_, Deferred):
        everything = np.arange(len(estimator.classes_))
        _set_tables(estimator, rows_in_blocks(pipeline[-1].feature_count_, everything), progress)
    return Pipeline([*pipeline.steps[:-1], (name, estimator)])


def _set_tables(estimator: MultinomialNB, blocks: Iterable[np.ndarray], progress: Progress) -> None:
    def reported() -> Iterator[np.ndarray]:
        done = 0
        for block in blocks:
            yield block
            done += len(block)
            progress("Fitting taxa", done, len(estimator.classes_))

    tables = deferred_tables(reported(), estimator.alpha)
    estimator.feature_count_, estimator.feature_log_prob_ = tables


def _set_prior(estimator: MultinomialNB, prior: np.ndarray) -> None:
    estimator.class_prior = tuple(prior.tolist())
    with np.errstate(divide="ignore"):
        estimator.class_log_prior_ = np.log(prior)


def best_taxa(
    pipeline: Pipeline, reads: Sequences, threads: int, progress: Progress, alone: bool
) -> tuple[sparse.csr_matrix, list[str]]:
    """Marks, for each read on the reference's strand, the best taxon and, unless `alone`, those
    that tie with it. A classifier of another kind is run by scikit-learn, and gives no ties."""
    if not unsupported_part(pipeline):
        model = import_pipeline(pipeline, progress)
        scored, each = (
            ScoredReads(model, reads, "same", threads, progress),
            sparse.identity(len(model.taxa), format="csr"),
        )
        return each[scored.calls([UNIFORM], None)[0].taxon] if alone else scored.ties(
            True
        ), model.taxa.labels
    labels: list[str] = []
    for start in range(0, len(reads), PREDICTION_BATCH):
        batch = reads.take(slice(start, start + PREDICTION_BATCH))
        labels.extend(map(str, pipeline.predict(list(batch.as_bytes()))))
    columns, names = pd.factorize(np.array(labels, object))
    return sparse.identity(len(names), format="csr")[columns], list(names)
