"""Lineages: parsing, comparing, and aligning by label."""

from collections.abc import Sequence

import numpy as np

SEPARATOR = ";"
UNASSIGNED = "Unassigned"


def ranks(label: str) -> tuple[str, ...]:
    """The names in a label, from the top rank down, whatever the spacing."""
    return tuple(name.strip() for name in label.strip().rstrip(SEPARATOR).split(SEPARATOR))


def truncate(label: str, depth: int) -> str:
    """The top `depth` ranks of a label, in its own spelling."""
    return SEPARATOR.join(label.split(SEPARATOR)[:depth]) if depth else UNASSIGNED


def locate(labels: Sequence[str], among: Sequence[str]) -> np.ndarray:
    """The position of each label in `among`, or -1.

    An exact match wins; failing that, the first label with the same ranks.
    """
    exact = {label: position for position, label in enumerate(among)}
    found = np.fromiter((exact.get(label, -1) for label in labels), np.intp, len(labels))
    missed = np.flatnonzero(found < 0)
    if len(missed):
        by_ranks = {ranks(among[position]): position for position in reversed(range(len(among)))}
        found[missed] = [by_ranks.get(ranks(labels[index]), -1) for index in missed]
    return found


class TaxonTree:
    """Taxa sorted so that every lineage is one run of them.

    `first[t, r]` and `end[t, r]` bound the taxa that share taxon t's lineage down to rank r
    (0 is the top). Past a taxon's `depth` the run is empty. `order[t]` is where taxon t stood
    in the labels given, and `alphabetical[t]` where it stands among them sorted as plain text.
    """

    def __init__(self, labels: Sequence[str]) -> None:
        lineages = [tuple(map(str.strip, label.split(SEPARATOR))) for label in labels]
        order = sorted(range(len(labels)), key=lambda taxon: (lineages[taxon], labels[taxon]))
        self.order = np.array(order, np.intp)
        self.labels = [labels[taxon] for taxon in order]
        self.alphabetical = np.argsort(sorted(range(len(order)), key=self.labels.__getitem__))
        self.depth = np.array([len(lineages[taxon]) for taxon in order], np.int32)

        names = np.full((len(order), self.depth.max()), None, object)
        for row, taxon in enumerate(order):
            names[row, : self.depth[row]] = lineages[taxon]
        opens_run = np.ones(names.shape, bool)
        opens_run[1:] = np.logical_or.accumulate(names[1:] != names[:-1], axis=1)
        self.first = np.zeros(names.shape, np.int32)
        self.end = np.zeros(names.shape, np.int32)
        for rank in range(names.shape[1]):
            bounds = np.append(np.flatnonzero(opens_run[:, rank]), len(order))
            run = np.cumsum(opens_run[:, rank]) - 1
            self.first[:, rank] = bounds[run]
            self.end[:, rank] = np.where(rank < self.depth, bounds[run + 1], bounds[run])

    def __len__(self) -> int:
        return len(self.labels)

    def shared_depth(self, taxa: np.ndarray, others: np.ndarray) -> np.ndarray:
        """How many ranks, from the top, each pair of taxa has in common."""
        others = np.asarray(others)[..., None]
        return ((self.first[taxa] <= others) & (others < self.end[taxa])).sum(axis=-1)
