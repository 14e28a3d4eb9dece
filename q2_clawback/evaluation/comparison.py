"""What changed between two classifications of the same variants."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..messages import few
from ..taxonomy import Taxonomy

SAME = "Same"
DEEPER = "Deeper"
SHALLOWER = "Shallower"
DIFFERENT = "Different"
UNNAMED = "Unnamed"
EMPTY_RANKS = "Empty ranks only"
OUTCOMES = (SAME, DEEPER, SHALLOWER, DIFFERENT, UNNAMED)
CHANGES = (SAME, DEEPER, SHALLOWER, DIFFERENT, EMPTY_RANKS)
# Where species stand in labels whose ranks have no prefixes.
SPECIES_TITLES = ("Species", "Level 7")


class Comparison(NamedTuple):
    """Tallies have the columns `variants` and `reads`. Without samples a variant is one read."""

    overall: pd.DataFrame  # by change
    by_rank: pd.DataFrame  # by rank and outcome
    changed: pd.DataFrame  # a row for each changed call, most abundant first
    taxa: pd.DataFrame  # a row for each name that either classification gives
    undecided: pd.DataFrame  # a row for each variant that may be an organism that it is not called
    species: str | None  # the title of the rank of species, if any call reaches it
    has_candidates: bool
    has_reads: bool
    only_baseline: int
    only_weighted: int
    not_in_samples: int
    unclassified_reads: float


def compare(
    baseline: pd.DataFrame, weighted: pd.DataFrame, reads: pd.Series | None = None
) -> Comparison:
    """Compare the calls, in the column `Taxon`, of the variants that both classifications hold."""
    ids = baseline.index[baseline.index.isin(weighted.index)]
    _check_overlap(baseline.index, weighted.index, ids, reads)
    before, after = baseline.loc[ids], weighted.loc[ids]
    abundance = np.ones(len(ids)) if reads is None else reads.reindex(ids).fillna(0).to_numpy()
    label_of, labels = pd.factorize(pd.concat([before["Taxon"], after["Taxon"]]).fillna(""))
    lineages = Taxonomy(labels.tolist())
    old, new = label_of[: len(ids)], label_of[len(ids) :]

    agrees = lineages.clade[old] == lineages.clade[new]
    was_named, is_named = lineages.is_named[old], lineages.is_named[new]
    both = was_named & is_named
    tests = {SAME: both & agrees, DIFFERENT: both, DEEPER: is_named, SHALLOWER: was_named}
    outcome = _first_true(tests, OUTCOMES)
    change, parting = _changes(agrees, was_named, is_named)

    rows = np.flatnonzero(change != CHANGES.index(SAME))
    rows = rows[np.argsort(-abundance[rows], kind="stable")]
    whole = lineages.clade[:, -1]
    names = np.array([lineages.name(clade) for clade in whole], object)
    spellings = labels.to_numpy(object)
    changed = pd.DataFrame(
        {
            "variant": ids[rows],
            "reads": abundance[rows],
            "change": np.array(CHANGES, object)[change[rows]],
            "rank": np.array(lineages.titles, object)[parting[rows]],
            "baseline": spellings[old[rows]],
            "weighted": spellings[new[rows]],
            "baseline_confidence": _confidences(before)[rows],
            "weighted_confidence": _confidences(after)[rows],
        }
    )
    species = next((title for title in SPECIES_TITLES if title in lineages.titles), None)
    stops = names.copy()
    stops[~lineages.is_named.any(axis=1)] = ""
    if species:
        stops[lineages.is_named[:, lineages.titles.index(species)]] = ""
    variants = pd.DataFrame(
        {
            "variant": ids,
            "reads": abundance,
            "baseline": spellings[old],
            "weighted": spellings[new],
            "stops_at": [
                ", ".join(filter(None, dict.fromkeys(p))) for p in zip(stops[old], stops[new])
            ],
            "candidates": _candidates(before, after),
        }
    )
    has_candidates = "Candidates" in before or "Candidates" in after
    undecided = variants[variants["candidates" if has_candidates else "stops_at"] != ""]
    ranks = range(len(lineages.titles))
    return Comparison(
        overall=_tally(change, CHANGES, abundance),
        by_rank=pd.concat(
            {lineages.titles[r]: _tally(outcome[:, r], OUTCOMES, abundance) for r in ranks}
        ),
        changed=changed,
        taxa=pd.concat(
            [_fates(lineages, rank, old, new, abundance, names) for rank in reversed(ranks)],
            ignore_index=True,
        ),
        undecided=undecided.sort_values("reads", ascending=False, kind="stable"),
        species=species,
        has_candidates=has_candidates,
        has_reads=reads is not None,
        only_baseline=len(baseline) - len(ids),
        only_weighted=len(weighted) - len(ids),
        not_in_samples=np.count_nonzero(abundance == 0),
        unclassified_reads=0 if reads is None else reads[~reads.index.isin(ids)].sum(),
    )


def _check_overlap(
    baseline: pd.Index, weighted: pd.Index, shared: pd.Index, reads: pd.Series | None
) -> None:
    if shared.empty:
        raise ValueError(
            f"The classifications have no variant in common. The baseline's {len(baseline):,} ids "
            f"look like {few(baseline)}, and the weighted one's like {few(weighted)}. Classify "
            "the same sequences twice, without and with weights."
        )
    if reads is not None and not reads.reindex(shared).sum() > 0:
        raise ValueError(
            f"None of the {len(shared):,} classified variants has reads in the samples. Their ids "
            f"look like {few(shared)}, and the samples' features like {few(reads.index)}. Give "
            "the table that the classified sequences came from, or leave the samples out."
        )


def _changes(
    agrees: np.ndarray, was_named: np.ndarray, is_named: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How each call changed as a whole, and the first rank at which the two labels part."""
    levels = np.arange(1, agrees.shape[1] + 1)
    old_depth, new_depth = ((named * levels).max(axis=1) for named in (was_named, is_named))
    shared = agrees.sum(axis=1)
    tests = {
        SAME: agrees[:, -1],
        DIFFERENT: shared < np.minimum(old_depth, new_depth),
        DEEPER: new_depth > old_depth,
        SHALLOWER: new_depth < old_depth,
    }
    return _first_true(tests, CHANGES), shared


def _first_true(tests: dict[str, np.ndarray], kinds: tuple[str, ...]) -> np.ndarray:
    """The position in `kinds` of the first test that holds, or else of the last kind."""
    return np.select(list(tests.values()), [kinds.index(kind) for kind in tests], len(kinds) - 1)


def _tally(kind: np.ndarray, kinds: tuple[str, ...], abundance: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "variants": np.bincount(kind, minlength=len(kinds)),
            "reads": np.bincount(kind, abundance, len(kinds)),
        },
        kinds,
    )


def _confidences(calls: pd.DataFrame) -> np.ndarray:
    """Missing where the classifier gave none, or wrote -1 because confidence was disabled."""
    if "Confidence" not in calls:
        return np.full(len(calls), np.nan)
    values = pd.to_numeric(calls["Confidence"], errors="coerce").to_numpy(float)
    return np.where(values >= 0, values, np.nan)


def _candidates(before: pd.DataFrame, after: pd.DataFrame) -> np.ndarray:
    """They depend on the read and not on the weights, so either classification's will do."""
    old, new = (
        calls.reindex(columns=["Candidates"])["Candidates"]
        .astype(object)
        .fillna("")
        .to_numpy(object)
        for calls in (before, after)
    )
    return np.where(new != "", new, old)


def _fates(
    lineages: Taxonomy,
    rank: int,
    old: np.ndarray,
    new: np.ndarray,
    abundance: np.ndarray,
    names: np.ndarray,
) -> pd.DataFrame:
    """What each name of one rank had before and after, and where most of its losses went."""
    clade_of = np.where(lineages.is_named[:, rank], lineages.clade[:, rank], -1)
    before, after = clade_of[old], clade_of[new]
    moved = before != after
    clades = np.setdiff1d(np.union1d(before, after), [-1])

    def total(clade: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(clade + 1, amounts, len(lineages.paths) + 1)[clades + 1]

    losses = pd.DataFrame({"from": before[moved], "to": names[new[moved]], "n": abundance[moved]})
    routes = losses.groupby(["from", "to"])["n"].agg(["sum", "size"]).reset_index()
    main_routes = routes.sort_values(["sum", "size"], kind="stable").groupby("from")["to"].last()
    return pd.DataFrame(
        {
            "rank": lineages.titles[rank],
            "name": [lineages.name(clade) for clade in clades],
            "lineage": [lineages.lineage(clade) for clade in clades],
            "baseline_variants": total(before),
            "weighted_variants": total(after),
            "lost_variants": total(before[moved]),
            "baseline_reads": total(before, abundance),
            "weighted_reads": total(after, abundance),
            "lost_reads": total(before[moved], abundance[moved]),
            "became": main_routes.reindex(clades).fillna("").to_numpy(object),
        }
    )
