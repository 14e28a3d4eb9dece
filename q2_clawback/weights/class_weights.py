"""Class weights, and the one way of laying them onto a taxonomy."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..messages import few
from ..taxonomy import Taxonomy


class Account(NamedTuple):
    """The shares of the weight that kept their taxon, or moved to its relatives; the share of
    each label that was lost, largest first; and the taxa that no label stood for."""

    kept: float
    moved: float
    lost: pd.Series
    unweighted: np.ndarray


@dataclass(frozen=True)
class ClassWeights:
    """`shotgun` marks weights that are evidence about taxa which share an amplicon."""

    taxa: Taxonomy
    values: np.ndarray
    shotgun: bool = False

    @property
    def shares(self) -> np.ndarray:
        return self.values / self.values.sum()

    def onto(self, taxa: Taxonomy, heirs: np.ndarray | None = None) -> tuple[ClassWeights, Account]:
        """Match by label. Other weight is lost, or goes to its nearest relatives among `heirs`.

        With `heirs`, a mask of the taxa, no others get any weight.
        """
        found = self.taxa.locate(taxa)
        matched = (found >= 0) & (True if heirs is None else heirs)
        # Taxa that differ only in spacing share the one weight that stands for them.
        sharers = np.bincount(found[matched], minlength=len(self.taxa))
        kept = np.where(matched, self.values[found] / np.maximum(sharers[found], 1), 0)
        orphans = pd.Series(self.values, self.taxa.labels)[sharers == 0]
        moved, lost = (0 * kept, orphans) if heirs is None else _inherit(orphans, taxa, kept, heirs)
        total, lost = self.values.sum(), lost.sort_values(ascending=False, kind="stable")
        account = Account(kept.sum() / total, moved.sum() / total, lost / total, found < 0)
        return replace(self, taxa=taxa, values=kept + moved), account

    def prior(self, taxa: Taxonomy) -> np.ndarray:
        """A weight for every taxon, for a classifier."""
        aligned, account = self.onto(taxa)
        missing = np.flatnonzero(account.unweighted)
        if len(missing):
            raise ValueError(
                f"{len(missing):,} of the {len(taxa):,} reference taxa have no class weight: "
                f"{few(taxa[taxon] for taxon in missing)}. The weights were probably made for "
                "another reference or release. Carry them over with `qiime clawback "
                "transfer-weights`, or make them again from this reference."
            )
        if not account.kept > 0:
            raise ValueError(
                f"All {len(taxa):,} reference taxa have a class weight of zero. Make the weights "
                "again from this reference, or carry them over with `qiime clawback "
                "transfer-weights`."
            )
        return aligned.shares if len(account.lost) else aligned.values


def _inherit(
    orphans: pd.Series, taxa: Taxonomy, own: np.ndarray, heirs: np.ndarray
) -> tuple[np.ndarray, pd.Series]:
    """What each heir gains, in proportion to its own weight, and the orphans with no relative."""
    family = Taxonomy([*taxa, *orphans.index])
    # The smallest positive number lets relatives that all have no weight share evenly.
    claims = np.append(heirs * (own + 1e-300), np.zeros(len(orphans)))[family.order]
    claimants, gained = np.append(0, np.cumsum(claims > 0)), np.zeros(len(family))
    first, end = (edge[len(taxa) :] for edge in family.runs)
    shared = (claimants[end] > claimants[first]).sum(axis=1)
    for orphan in np.argsort(family.place[len(taxa) :]):
        if shared[orphan] and orphans.iat[orphan]:
            run = slice(first[orphan, shared[orphan] - 1], end[orphan, shared[orphan] - 1])
            gained[run] += orphans.iat[orphan] * (claims[run] / claims[run].sum())
    return gained[family.place[: len(taxa)]], orphans[shared == 0]
