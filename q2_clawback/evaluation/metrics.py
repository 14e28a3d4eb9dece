"""How far calls are from the truth, by sample and rank, as q2-quality-control measures it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ..taxonomy import SEPARATOR, UNASSIGNED, Taxonomy

PER_READ = ["error_rate", "wrong_rate", "f_measure"]
PER_SAMPLE = ["bray_curtis", "tar", "tdr"]
METRICS = PER_READ + PER_SAMPLE
FEWEST_READS_FOR_BRAY_CURTIS = 1000


class Verdicts(NamedTuple):
    """The expected and the observed label of each test sequence, compared at every level.

    Sequences with the same two labels are one case. The arrays after `case_of` are cases by
    levels; `expected` and `observed` hold numbers below `taxa`.
    """

    levels: int
    taxa: int
    case_of: np.ndarray
    expected: np.ndarray
    observed: np.ndarray
    error: np.ndarray
    wrong: np.ndarray
    false_positive: np.ndarray


def verdicts_on(
    expected: Sequence[str],
    observations: Iterable[Sequence[str]],
    levels: int,
    blanks_are_names: bool = True,
) -> list[Verdicts]:
    """On each of several sets of calls, whose labels are mostly the same and are parsed once."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    truths, *calls = (
        np.fromiter(map(numbers.__getitem__, labels), np.int64, len(labels))
        for labels in chain([expected], observations)
    )
    taxonomy = Taxonomy(numbers)
    lineages = [() if one == (UNASSIGNED,) else one for one in taxonomy.lineages]
    # Labels by levels: how many ranks are left when the label is cut there.
    reach = np.minimum.outer([*map(len, lineages)], np.arange(1, levels + 1))
    if not blanks_are_names:
        reach = np.take_along_axis(taxonomy.named_depths, reach, axis=1)
    names = [SEPARATOR.join(one[:n]) for one, row in zip(lineages, reach.tolist()) for n in row]
    taxon_of, taxa = pd.factorize(np.array(names, object))
    taxon_of = taxon_of.reshape(len(numbers), levels)

    def verdicts(called: np.ndarray) -> Verdicts:
        cases, case_of = np.unique(truths * len(numbers) + called, return_inverse=True)
        truth, call = np.divmod(cases, len(numbers))
        right, given = taxon_of[truth], taxon_of[call]
        error = right != given
        wrong = (reach[call] > 0) & np.take_along_axis(error, reach[call] - 1, axis=1)
        false_positive = wrong.copy()
        if blanks_are_names:
            # q2-quality-control compares text, so to it `g__` stops short of `g__Bacillus`.
            pairs = zip(taxa[right[wrong]], taxa[given[wrong]])
            false_positive[wrong] = [not whole.startswith(part) for whole, part in pairs]
        return Verdicts(levels, len(taxa), case_of, right, given, error, wrong, false_positive)

    return [*map(verdicts, calls)]


def score_samples(verdicts: Verdicts, reads: sparse.csr_matrix) -> pd.DataFrame:
    """Every metric for each sample and level. `reads` is test sequences by samples."""
    by_case = _collapse(verdicts.case_of, len(verdicts.error), reads)
    totals = np.asarray(by_case.sum(axis=0)).ravel()
    errors, wrong, false_positives = (
        by_case.T @ marks.astype(float)
        for marks in (verdicts.error, verdicts.wrong, verdicts.false_positive)
    )
    scores = []
    for rank in range(verdicts.levels):
        expected = _collapse(verdicts.expected[:, rank], verdicts.taxa, by_case)
        observed = _collapse(verdicts.observed[:, rank], verdicts.taxa, by_case)
        tar, tdr = taxon_accuracy_and_detection_rates(expected, observed)
        columns = {
            "sample": np.arange(len(totals)),
            "level": rank + 1,
            "reads": totals,
            "error_rate": errors[:, rank] / totals,
            "wrong_rate": wrong[:, rank] / totals,
            "f_measure": f_measure(totals, errors[:, rank], false_positives[:, rank]),
            "bray_curtis": bray_curtis(expected, observed),
            "tar": tar,
            "tdr": tdr,
        }
        scores.append(pd.DataFrame(columns))
    return pd.concat(scores, ignore_index=True)


def f_measure(reads: np.ndarray, errors: np.ndarray, false_positives: np.ndarray) -> np.ndarray:
    """The harmonic mean of precision and recall. Every error is a false negative."""
    correct = np.maximum(reads - errors, 0)
    return 2 * correct / (2 * correct + errors + false_positives)


def bray_curtis(expected: sparse.csr_matrix, observed: sparse.csr_matrix) -> np.ndarray:
    """The dissimilarity of each column of two tables."""
    return np.ravel(abs(expected - observed).sum(axis=0) / (expected + observed).sum(axis=0))


def taxon_accuracy_and_detection_rates(
    expected: sparse.csr_matrix, observed: sparse.csr_matrix
) -> tuple[np.ndarray, np.ndarray]:
    """By column, the share of observed taxa that were expected, and of expected ones observed."""
    found = expected.multiply(observed).getnnz(axis=0)
    return found / observed.getnnz(axis=0), found / expected.getnnz(axis=0)


def aggregate_samples(scores: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Average the samples as the paper does: by their reads, or evenly, as the metric asks."""
    deep_enough = scores["reads"] >= FEWEST_READS_FOR_BRAY_CURTIS
    groups = scores.assign(
        bray_curtis=scores["bray_curtis"].where(deep_enough),
        **{metric: scores[metric] * scores["reads"] for metric in PER_READ},
    ).groupby(by, sort=False)
    per_read = groups[PER_READ].sum().div(groups["reads"].sum(), axis=0)
    return per_read.join(groups[PER_SAMPLE].mean()).reset_index()


def _collapse(row_of: np.ndarray, rows: int, table: sparse.csr_matrix) -> sparse.csr_matrix:
    members = np.arange(len(row_of))
    return sparse.csr_matrix((np.ones(len(row_of)), (row_of, members)), (rows, len(row_of))) @ table
