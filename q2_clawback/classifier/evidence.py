"""The table of calls and, for each read, why it has its name and what else it could be."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

from ..machine import collector_paused
from ..messages import few
from ..taxonomy import Taxonomy
from .assessment import UNIFORM, Assessment, Prior
from .calls import Calls

MOST_CANDIDATES = 50


def check_on_target(assessed: Assessment, ids: np.ndarray, max_unmatched: float) -> None:
    strays = ids[~assessed.on_target]
    if len(strays) > max_unmatched * len(ids):
        raise ValueError(
            f"{len(strays) / len(ids):.1%} of the reads ({len(strays):,} of {len(ids):,}) are "
            f"unlike anything in the reference, such as {few(strays)}. They probably come from "
            "another region or gene: use a reference that covers what your primers amplify. If "
            f"they are host or other stray DNA, raise `--p-max-unmatched` (now {max_unmatched}) "
            "to leave them Unassigned."
        )


@collector_paused()
def table_of_calls(
    assessed: Assessment,
    prior: Prior,
    confidence: float | None,
    evidence: bool,
    aligned: Assessment | None = None,
) -> pd.DataFrame:
    """`Taxon` and `Confidence`, and with `evidence` the columns of docs/classifying.md.

    The nearest sequences come from `aligned`, if that is given.
    """
    taxa, is_weighted = assessed.taxa, prior.weights is not None or assessed.has_own_prior
    flat = [Prior(np.full(len(taxa), 1 / len(taxa)), False)] if evidence and is_weighted else []
    calls, *others = assessed.calls([prior if is_weighted else UNIFORM, *flat], confidence)
    table = pd.DataFrame({"Taxon": calls.labels(), "Confidence": calls.confidence})
    if not evidence:
        return table
    identity, nearest = (aligned or assessed).nearest()
    return table.assign(
        Identity=identity.round(4),
        Nearest=nearest,
        Basis=_basis(calls, (others or [calls])[0], assessed.on_target),
        Candidates=_candidates(assessed.ties(), taxa),
        Unweighted=others[0].labels() if others else table["Taxon"],
    )


def _basis(calls: Calls, unweighted: Calls, on_target: np.ndarray) -> np.ndarray:
    taxa, depth = calls.taxa, calls.named_depth()
    agrees = taxa.clade[calls.taxon, depth - 1] == taxa.clade[unweighted.taxon, depth - 1]
    # A blank species is no name, but a name that stops above it has not settled on it either.
    stops = calls.depth < taxa.depth[calls.taxon]
    tests = {
        "off-target": ~on_target,
        "weights": (depth > 0) & ~(agrees & (depth <= unweighted.depth)),
        "novel": stops & calls.is_novel,
        "ambiguous": stops,
    }
    return np.array([*tests, "sequence"], object)[
        np.select(list(tests.values()), range(len(tests)), len(tests))
    ]


def _candidates(ties: sparse.csr_matrix, taxa: Taxonomy) -> np.ndarray:
    """Many reads have the same ties, so each list is written once."""
    sizes, names = np.diff(ties.indptr), np.full(len(taxa), "", object)
    present = np.flatnonzero(np.bincount(ties.indices))
    names[present] = [*map(taxa.last_name, present.tolist())]
    lists, written = np.full(len(sizes), "", object), {}
    lists[sizes == 1] = names[ties.indices[ties.indptr[:-1][sizes == 1]]]
    several, indices = np.flatnonzero(sizes > 1), ties.indices.tolist()
    for read, first, size in zip(
        several.tolist(), ties.indptr[several].tolist(), sizes[several].tolist()
    ):
        tie = tuple(indices[first : first + size])
        if tie not in written:
            own = sorted({names[taxon] for taxon in tie})
            rest = [f"and {len(own) - MOST_CANDIDATES} more"] * (len(own) > MOST_CANDIDATES)
            written[tie] = ", ".join(own[:MOST_CANDIDATES] + rest)
        lists[read] = written[tie]
    return lists
