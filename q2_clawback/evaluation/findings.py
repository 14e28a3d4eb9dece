"""Each variant's call, with all that the report needs to explain it."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..classifier.assessment import Assessment, Prior
from ..classifier.evidence import table_of_calls
from ..taxonomy import UNASSIGNED

TIE, NOVEL, OFF_TARGET = "Tie", "Novel", "Off-target"
UNNAMED = "Unnamed in the reference"
STOPS = (TIE, NOVEL, UNNAMED, OFF_TARGET)
REPORT_COLUMNS = ["Stop", "Ties"]


def findings_of(
    assessed: Assessment, ids: np.ndarray, prior: Prior, confidence: float | None
) -> pd.DataFrame:
    """The calls with their evidence. `Stop` is why a name goes no deeper, even one that rests on
    the weights, and `Ties` has the numbers of all its candidates, between spaces."""
    (calls,) = assessed.calls([prior], confidence)
    is_cut = calls.depth < calls.taxa.depth[calls.taxon]
    tests = [~assessed.on_target, is_cut & calls.is_novel, is_cut]
    ties = assessed.ties().sorted_indices()
    numbers, bounds = list(map(str, ties.indices.tolist())), ties.indptr.tolist()
    table = table_of_calls(assessed, prior, confidence, evidence=True).assign(
        Stop=np.select(tests, [OFF_TARGET, NOVEL, TIE], UNNAMED).astype(object),
        Ties=[" ".join(numbers[first:end]) for first, end in zip(bounds, bounds[1:])],
    )
    return table.set_axis(ids)


def classification_of(findings: pd.DataFrame, features: np.ndarray) -> pd.DataFrame:
    """A row for every feature. One that has no reads may lack a sequence, and is Unassigned."""
    table = findings.drop(columns=REPORT_COLUMNS).reindex(pd.Index(features, name="Feature ID"))
    return table.fillna(dict.fromkeys(["Taxon", "Unweighted"], UNASSIGNED))


def packed(findings: pd.DataFrame) -> dict[str, Any]:
    """For JSON, with each repeated value once."""
    columns = {name: pd.factorize(values) for name, values in findings.items()}
    return {
        "ids": findings.index.tolist(),
        "columns": {name: [one.tolist() for one in column] for name, column in columns.items()},
    }


def unpacked(parts: list[dict[str, Any]]) -> pd.DataFrame:
    """The findings of all the partitions."""
    return pd.concat(
        pd.DataFrame(
            {
                name: pd.Series(values or [np.nan]).reindex(codes).to_numpy()
                for name, (codes, values) in part["columns"].items()
            },
            part["ids"],
        )
        for part in parts
        if part["ids"]
    )
