"""Species-level accuracy of both methods: `python -m benchmarks.accuracy [PART ...]`.

Without arguments it runs every part. `curve` also redraws the chart in docs/.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from q2_clawback.classifier import engine
from q2_clawback.classifier.calls import Calls
from q2_clawback.report.charts import Chart, as_percent, legend, new_axes
from q2_clawback.taxonomy import SEPARATOR, ranks

from .accuracy_trials import GENUS, TRIALS, Trial, held_out, is_a_name, mocks
from .pooled import Fold

CONFIDENCE = 0.7
THRESHOLDS = (0.0, 0.5, 0.6, CONFIDENCE, 0.8, 0.9, 0.95, 0.99)
CALIBRATION_BINS = 10
# The error with uniform weights differs by over a point from one shuffle to the next.
SHUFFLES = 3
HABITATS = 14
PARTS = ("paper", *TRIALS, "mocks", "calibration", "curve")
DOCS = Path(__file__).parents[1] / "docs"


def unseen(trials: Iterable[Trial]) -> Iterator[Trial]:
    """Test only the half of the paper's habitats that had no say in the constants."""
    for trial in trials:
        names = trial.habitats.columns
        yield trial._replace(tested=names[1::2]) if len(names) == HABITATS else trial


def cases(trial: Trial) -> list[tuple[str, str, np.ndarray]]:
    """The row of the table, the weights to classify with, and each read's share."""
    if trial.abundance is not None:
        return [(weights, weights, trial.abundance) for weights in ("uniform", "average")]
    reads = len(trial.fold.reads)
    common = ("uniform",) if trial.habitats.empty else ("uniform", "average")
    found = [(f"{weights}, even reads", weights, np.full(reads, 1 / reads)) for weights in common]
    for name in trial.habitats if trial.tested is None else trial.tested:
        shares = trial.fold.shares(trial.habitats[name])
        found += [(weights, weights, shares) for weights in common]
        found.append(("bespoke", name, shares))
    return found


def named_ranks(label: str) -> str:
    names = list(ranks(label))
    while len(names) > 1 and not is_a_name(names[-1]):
        names.pop()
    return SEPARATOR.join(names)


def errors(fold: Fold, calls: Calls, shares: np.ndarray) -> dict[str, float]:
    return dict(zip(("error", "wrong"), fold.rates(calls, shares)))


def errors_in_named_ranks(fold: Fold, calls: Calls, shares: np.ndarray) -> dict[str, float]:
    """A mock's truth ends in `s__` where Greengenes lacks the species, so empty ranks are cut."""
    depths = np.array([len(ranks(named_ranks(label))) for label in calls.labels()])
    expected = np.array([named_ranks(label) for label in fold.expected], object)
    cut = replace(calls, depth=np.minimum(calls.depth, depths))
    return errors(replace(fold, expected=expected), cut, shares)


def genera_given(fold: Fold, calls: Calls, shares: np.ndarray) -> dict[str, float]:
    named = np.array([is_a_name(ranks(label)[GENUS - 1]) for label in calls.tree.labels])
    deep = calls.depth >= GENUS
    return {"named genus": shares @ (deep & named[calls.taxon]), "any genus": shares @ deep}


def calibration(fold: Fold, calls: Calls, shares: np.ndarray) -> dict[str, float]:
    """The mean gap between the confidence in whole names and how often they are right."""
    gaps = shares * (calls.confidence - (calls.labels() == fold.taxa))
    bins = np.minimum(calls.confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return {"calibration error": abs(np.bincount(bins, gaps)).sum()}


def compare(trials: Iterable[Trial], measure=errors, thresholds=(CONFIDENCE,)) -> pd.DataFrame:
    """The mean of `measure` over folds and habitats, with a column for each method."""
    rows = []
    for trial in trials:
        weights = {"uniform": None, "average": trial.habitats.mean(axis=1), **trial.habitats}
        own = cases(trial)
        used = {name: weights[name] for _, name, _ in own}
        for method in engine.METHODS:
            model = engine.fit(trial.fold.training, method)
            for threshold in thresholds:
                found = engine.classify_with_each(
                    model, trial.fold.reads, list(used.values()), threshold, orientation="auto"
                )
                calls = dict(zip(used, found))
                rows += [
                    (threshold, row, figure, method, value)
                    for row, name, shares in own
                    for figure, value in measure(trial.fold, calls[name], shares).items()
                ]
    table = pd.DataFrame(rows, columns=["confidence", "weights", "figure", "method", "value"])
    means = table.pivot_table("value", ["confidence", "weights"], ["figure", "method"], sort=False)
    return means[table["figure"].unique()]


def curve() -> pd.DataFrame:
    table = compare(unseen(held_out("gg97-v4")), thresholds=THRESHOLDS)
    axes = new_axes(xlabel="Reads given a false name", ylabel="Species-level error")
    for colour, method in enumerate(engine.METHODS):
        for weights, style in (("bespoke", "-"), ("uniform", ":")):
            rates = table.xs(weights, level="weights").xs(method, axis=1, level="method")
            axes.plot(
                rates["wrong"],
                rates["error"],
                color=f"C{colour}",
                linestyle=style,
                marker="o",
                markevery=[THRESHOLDS.index(CONFIDENCE)],
                label=f"{method}, {weights}",
            )
    axes.set(xlim=0, ylim=0)
    as_percent(axes.xaxis)
    as_percent(axes.yaxis)
    legend(axes, "Dots: confidence 0.7")
    Chart("neighbors", axes.figure, "Error against wrong calls").save(DOCS)
    return table.loc[:, ["bespoke", "uniform"], :]


def run(part: str) -> pd.DataFrame:
    if part == "paper":
        return compare(chain(*(held_out("gg97-v4", seed=seed) for seed in range(SHUFFLES))))
    if part == "mocks":
        return compare(mocks(), errors_in_named_ranks)
    if part == "calibration":
        return compare(unseen(held_out("gg97-v4")), calibration, [0.0])
    if part == "curve":
        return curve()
    return compare(unseen(TRIALS[part]()), genera_given if part.endswith("no-genus") else errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no part is named {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    for part in parts:
        print(f"\n{part}, in per cent\n{(100 * run(part)).round(1).to_string()}", flush=True)


if __name__ == "__main__":
    main()
