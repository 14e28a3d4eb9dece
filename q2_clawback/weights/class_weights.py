"""Class weights, and the one way of laying them onto a taxonomy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..classifier.assessment import Prior
from ..messages import few
from ..taxonomy import Taxonomy
from .account import Account, combined

# Weights that lack this share of a reference's taxa were made for another.
MOST_UNWEIGHTED = 0.01


@dataclass(frozen=True)
class ClassWeights:
    """`shotgun` marks weights that are evidence about taxa which share an amplicon. `accounts`
    has a line for each step that could move or lose weight; `history` has those of earlier runs."""

    taxa: Taxonomy
    values: np.ndarray
    shotgun: bool = False
    accounts: tuple[str, ...] = ()
    history: tuple[str, ...] = ()

    @property
    def shares(self) -> np.ndarray:
        return self.values / self.values.sum()

    def noting(self, *accounts: str) -> ClassWeights:
        return replace(self, accounts=(*self.accounts, *accounts))

    def prior(self, ties: str = "auto") -> Prior:
        return Prior(self.shares, self.shotgun if ties == "auto" else ties == "weights")

    def onto(self, taxa: Taxonomy, heirs: np.ndarray | None = None) -> tuple[ClassWeights, Account]:
        """Match by label. Other weight is lost, or goes to its nearest relatives among `heirs`.

        With `heirs`, a mask of the taxa, no others get any weight.
        """
        found = self.taxa.locate(taxa)
        matched = (found >= 0) & (True if heirs is None else heirs)
        # Taxa that differ only in spacing share the one weight that stands for them.
        sharers = np.bincount(found[matched], minlength=len(self.taxa))
        kept = np.where(matched, self.values[found] / np.maximum(sharers[found], 1), 0)
        lost, moved = pd.Series(self.values, self.taxa.labels)[sharers == 0], np.zeros(len(taxa))
        if heirs is not None:
            placed = np.zeros(len(lost), bool)
            for orphan, relatives in _nearest_relatives(Taxonomy(lost.index), taxa, heirs):
                # The smallest positive number lets relatives that all have no weight share evenly.
                claims, placed[orphan] = kept[relatives] + 1e-300, True
                moved[relatives] += lost.iat[orphan] * (claims / claims.sum())
            lost = lost[~placed]
        total, unweighted = self.values.sum(), tuple(taxa[t] for t in np.flatnonzero(found < 0))
        account = Account(kept.sum() / total, moved.sum() / total, lost / total, unweighted)
        return replace(self, taxa=taxa, values=kept + moved), account

    def fitted_to(self, taxa: Taxonomy, what: str = "Class weights") -> ClassWeights:
        """A weight for every taxon, with the account noted."""
        aligned, account = self.completed(taxa, what)
        return aligned.noting(account.line(what))

    def completed(self, taxa: Taxonomy, what: str) -> tuple[ClassWeights, Account]:
        """A weight for every taxon. A few that lack one take the mean of their relatives'."""
        aligned, account = self.onto(taxa)
        missing = account.unweighted
        if len(missing) >= MOST_UNWEIGHTED * len(taxa):
            raise ValueError(
                f"{what}: {len(missing):,} of the {len(taxa):,} reference taxa have no weight: "
                f"{few(missing)}. The weights were probably made for another reference or "
                "release. Carry them over with `qiime clawback transfer-weights`, or make them "
                "again from this reference."
            )
        if not account.kept > 0:
            raise ValueError(
                f"All {len(taxa):,} reference taxa have a class weight of zero. Make the weights "
                "again from this reference, or carry them over with `qiime clawback "
                "transfer-weights`."
            )
        if missing:
            gaps, values = taxa.locate(missing), aligned.values
            weighted = ~np.isin(np.arange(len(taxa)), gaps)
            values[gaps] = values[weighted].mean()
            for gap, relatives in _nearest_relatives(Taxonomy(missing), taxa, weighted):
                values[gaps[gap]] = values[relatives].mean()
        if missing or len(account.lost):
            aligned = replace(aligned, values=aligned.shares)
        return aligned, account


def completed_sets(
    sets: Sequence[ClassWeights], taxa: Taxonomy
) -> list[tuple[ClassWeights, Account]]:
    return [one.completed(taxa, f"Set {n} of the weights") for n, one in enumerate(sets, start=1)]


def mixed(
    sets: Sequence[ClassWeights], shares: np.ndarray, taxa: Taxonomy, what: str
) -> ClassWeights:
    """A mixture on these taxa, with one account for all the sets."""
    aligned, accounts = zip(*completed_sets(sets, taxa))
    return ClassWeights(
        taxa,
        shares @ np.array([one.shares for one in aligned]),
        all(one.shotgun for one in sets),
        (combined(accounts, shares).line(what),),
        tuple(f"Set {n}. {line}" for n, one in enumerate(sets, start=1) for line in one.history),
    )


def _nearest_relatives(
    others: Taxonomy, taxa: Taxonomy, among: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Each of the others that has relatives in the mask, with those that share the most ranks."""
    family = Taxonomy([*taxa, *others])
    counts = np.append(among, np.zeros(len(others), bool))[family.order]
    eligible, before = family.order[counts], np.append(0, np.cumsum(counts))
    first, end = (before[edge[len(taxa) :]] for edge in family.runs)
    shared = (end > first).sum(axis=1)
    for other in np.flatnonzero(shared):
        yield other, eligible[first[other, shared[other] - 1] : end[other, shared[other] - 1]]
