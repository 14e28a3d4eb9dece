"""Profiles that list clades beside their members."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from ..counts import Counts
from ..taxonomy import split_prefix
from .names import names_in, parts_of, words_of

REMAINDER = "|unclassified"
# A remainder is put down to rounding below these shares of its clade, or of the largest clade.
ROUNDING_IN_CLADE = 1e-3
ROUNDING_IN_SAMPLE = 1e-6
# Clades are totals unless their members exceed them by this share. MetaPhlAn's always are, though
# its estimates of reads do not add up.
OVERDRAFT = 0.01
METAPHLAN_OVERDRAFT = 0.5


def counted_once(profiles: Counts) -> Counts:
    """Take the abundance of each row out of the row of the clade that contains it.

    What a clade has left is marked as its remainder, so that doing this twice changes nothing.
    A table whose clades are smaller than their members does not list totals, and stays as it is.
    """
    parent = _parents(profiles.features)
    if not (parent >= 0).any():
        return profiles
    is_clade = np.isin(np.arange(len(parent)), parent)
    clades = np.flatnonzero(is_clade)
    whole = profiles.matrix[clades].astype(float, copy=False)
    members = profiles.collapsed(parent, profiles.features).matrix[clades].multiply(whole > 0)
    left = (whole - members).tocsr()
    overdraft = METAPHLAN_OVERDRAFT if any("|" in row for row in profiles.features) else OVERDRAFT
    if -left.minimum(0).sum() > overdraft * members.sum():
        return profiles
    largest = sparse.diags(whole.max(axis=0).toarray().ravel())
    rounding = ROUNDING_IN_CLADE * members + ROUNDING_IN_SAMPLE * (members > 0) @ largest
    left = sparse.csr_matrix(left.multiply(left > rounding))
    del whole, members, rounding
    labels = np.where(is_clade, profiles.features + REMAINDER, profiles.features)
    labels[clades[left.getnnz(axis=1) == 0]] = None
    row_of, labels = pd.factorize(labels)
    once = profiles.collapsed(np.where(is_clade, -1, row_of), labels)
    if not left.nnz:
        return once
    remainders = Counts(clades, profiles.samples, left).collapsed(row_of[clades], labels)
    return Counts(once.features, once.samples, once.matrix + remainders.matrix)


def _parents(labels: Sequence[str]) -> np.ndarray:
    """The row of the smallest listed clade that contains each row, or -1."""
    paths = [path_of(label) for label in labels]
    row_of = {path: row for row, own in enumerate(paths) for path in (own, parts_of(labels[row]))}
    above = ((path[:depth] for depth in range(len(path) - 1, 0, -1)) for path in paths)
    return np.array([next((row_of[p] for p in up if p in row_of), -1) for up in above], np.intp)


def path_of(label: str) -> tuple[str, ...]:
    parts = parts_of(label)
    if len(parts) > 1:
        return parts
    # A lone species name lies within its genus, and so does Bacteroides_unclassified.
    names = names_in(label)
    if not names:
        return parts
    words = " ".join(words_of(split_prefix(parts[0])[1]))
    return (words,) if words == names[-1].spelled else (names[-1].spelled, words)
