"""What became of the weight in a step that could move or lose some."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from ..messages import few, percent


class Account(NamedTuple):
    """The shares of the weight that kept their taxon, or moved to others; the share of each label
    that was lost; and the taxa that no label stood for."""

    kept: float
    moved: float
    lost: pd.Series
    unweighted: tuple[str, ...] = ()

    def line(self, what: str) -> str:
        shares = map(percent, (self.kept, self.moved, self.lost.sum()))
        line = "{}: {} kept, {} moved, {} lost.".format(what, *shares)
        largest = self.lost[self.lost > 0].nlargest(3).items()
        if losses := ", ".join(f"{few([label])} ({percent(share)})" for label, share in largest):
            line += f" The largest losses: {losses}."
        if self.unweighted:
            line += (
                f" Taxa that had no weight ({len(self.unweighted):,}) took the mean of their "
                f"nearest relatives': {few(self.unweighted)}."
            )
        return line


def combined(accounts: Sequence[Account], shares: Iterable[float]) -> Account:
    """The account of a whole, from those of its parts and the share of each."""
    parts = list(zip(accounts, shares))
    return Account(
        sum(share * one.kept for one, share in parts),
        sum(share * one.moved for one, share in parts),
        pd.concat([share * one.lost for one, share in parts]).groupby(level=0, sort=False).sum(),
        tuple(dict.fromkeys(taxon for one in accounts for taxon in one.unweighted)),
    )
