"""The samples under test: the habitat of each, and the fold in which it is tested."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..counts import Counts
from ..messages import few
from ..weights.from_counts import check_has_reads

UNIFORM, AVERAGE, BESPOKE, GIVEN = "uniform", "average", "bespoke", "given"
ONLY_HABITAT = "all samples"
# Every habitat is tested with every other's weights, so the work grows with their square.
MOST_HABITATS = 100
ATTEMPTS = 20


@dataclass(frozen=True)
class Design:
    """Sample i of `counts` is from `habitats[habitat_of[i]]` and is tested in `fold_of[i]`."""

    counts: Counts
    habitats: list[str]
    habitat_of: np.ndarray
    fold_of: np.ndarray
    groups: int
    empty_samples: int
    samples_without_habitat: int

    def tested_habitats(self, fold: int) -> np.ndarray:
        """The habitat of each sample that a fold tests."""
        return np.array(self.habitats, object)[self.habitat_of[self.fold_of == fold]]


def fold_samples(
    counts: Counts, habitats: pd.Series | None, groups: pd.Series | None, folds: int, seed: int
) -> Design:
    """Give every habitat test samples in every fold, keeping each group whole.

    Samples that are empty, or whose habitat is blank, are left out. The order of the table's
    samples does not matter.
    """
    check_has_reads(counts)
    filled = np.flatnonzero(counts.sample_totals > 0)
    filled = filled[np.argsort(counts.samples[filled])]
    habitat = pd.Series(ONLY_HABITAT, counts.samples[filled])
    if habitats is not None:
        habitat = _look_up(habitats, habitat.index, "habitats")
    named = habitat.notna().to_numpy()
    habitat = habitat[named]
    habitat_of, names = pd.factorize(habitat, sort=True)
    _check_habitat_names(list(names))

    group_of = np.arange(len(habitat))
    if groups is not None:
        group = _look_up(groups, habitat.index, "groups")
        if group.isna().any():
            ungrouped = group.index[group.isna()]
            raise ValueError(
                f"{len(ungrouped):,} samples have no value in the groups column: "
                f"{few(ungrouped)}. Fill it in, or remove them from the table."
            )
        group_of = pd.factorize(group)[0]
    _check_enough(habitat, group_of, folds, "samples" if groups is None else "groups")

    members = np.zeros((group_of.max() + 1, len(names)), np.int32)
    np.add.at(members, (group_of, habitat_of), 1)
    return Design(
        counts.take_samples(filled[named]),
        list(names),
        habitat_of,
        _fold_groups(members, folds, np.random.default_rng(seed))[group_of],
        groups=0 if groups is None else len(members),
        empty_samples=len(counts.samples) - len(filled),
        samples_without_habitat=int(np.count_nonzero(~named)),
    )


def _look_up(column: pd.Series, samples: pd.Index, role: str) -> pd.Series:
    """A metadata column's value for each sample, as text."""
    absent = samples.difference(column.index)
    if len(absent):
        raise ValueError(
            f"{len(absent):,} of the table's {len(samples):,} samples are not in the {role} "
            f"metadata: {few(absent)}. Its ids look like {few(column.index)}. Add those samples, "
            "or remove them with `qiime feature-table filter-samples`."
        )
    # QIIME 2 reads a column of study numbers as floats.
    values = column[samples].map(
        lambda value: (
            value if isinstance(value, str) else np.format_float_positional(value, trim="-")
        ),
        na_action="ignore",
    )
    spellings = pd.Series(sorted(values.dropna().unique(), key=str.casefold), dtype=object)
    alike = spellings[spellings.map(str.casefold).duplicated(keep=False)]
    if len(alike):
        raise ValueError(
            f"{len(alike):,} values in the {role} column differ only in case: {few(alike, 4)}. "
            "Spell them alike if they are the same, and rename them if they are not."
        )
    return values


def _check_habitat_names(names: list[str]) -> None:
    if not names:
        raise ValueError("The habitats column is blank for every sample. Choose another column.")
    if len(names) > MOST_HABITATS:
        raise ValueError(
            f"The habitats column has {len(names):,} values, such as {few(names)}, and the limit "
            f"is {MOST_HABITATS}. Choose a column with broader habitats."
        )
    check_not_weightings(names, (UNIFORM, AVERAGE, BESPOKE))


def check_not_weightings(habitats: list[str], weightings: tuple[str, ...]) -> None:
    taken = [name for name in habitats if name in weightings]
    if taken:
        raise ValueError(
            f"The scores use {few(taken)} to name a weighting, so it cannot also name a habitat. "
            "Rename that habitat in the metadata."
        )


def _check_enough(habitat: pd.Series, group_of: np.ndarray, folds: int, units: str) -> None:
    sizes = pd.Series(group_of).groupby(habitat.to_numpy()).nunique().sort_values(kind="stable")
    small = sizes[sizes < folds]
    if small.empty:
        return
    remedy = f"Set --p-folds to {small.min()}, or add" if small.min() > 1 else "Add"
    if len(sizes) == 1:
        raise ValueError(
            f"{folds:,} folds need at least {folds:,} {units} with reads, but the table has "
            f"{small.min():,}. {remedy} {units}."
        )
    raise ValueError(
        f"{folds:,} folds need at least {folds:,} {units} with reads in each habitat, but "
        f"{len(small):,} of the {len(sizes):,} habitats have fewer: "
        f"{few(f'{name} ({size})' for name, size in small.items())}. {remedy} {units}, or merge "
        "those habitats or leave them blank in the metadata."
    )


def _fold_groups(members: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """The fold, from 1, of each group. `members` counts samples, as groups by habitats.

    A subject sampled in two habitats is tested in one fold for both, or the weights of one
    habitat would see the subject that they are tested on in the other.
    """
    shares = members / members.sum(axis=0)
    for attempt in range(ATTEMPTS):
        # Placing large groups first evens the folds, but can leave a habitat out of one.
        size = members.sum(axis=1) * (attempt < ATTEMPTS // 2)
        order = np.lexsort((rng.random(len(members)), -size, -(members > 0).sum(axis=1)))
        load = np.zeros((folds, members.shape[1]))
        fold_of = np.zeros(len(members), np.intp)
        for group in order:
            gaps_filled = (load[:, members[group] > 0] == 0).sum(axis=1)
            fold_of[group] = np.lexsort((load.sum(axis=1), load @ shares[group], -gaps_filled))[0]
            load[fold_of[group]] += shares[group]
        if load.all():
            return fold_of + 1
    raise ValueError(
        f"Found no way to split the {len(members):,} groups so that each of {folds:,} folds tests "
        "every habitat. Use fewer folds, or fewer habitats."
    )
