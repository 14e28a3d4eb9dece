"""The page that shows what to ask Qiita for."""

from __future__ import annotations

import re
import shlex
from typing import Any

import pandas as pd

from .page import render
from .table import Table

MOST_SPELLINGS = 8


def fetch_command(key: str, value: str, context: str) -> str:
    """A command line that any POSIX shell passes on as it stands."""
    options = {"metadata-key": key, "metadata-value": value, "context": context}
    stem = re.sub(r"[^a-z0-9]+", "-", value.lower())[:40].strip("-") or "qiita"
    words = [
        # Joined by `=`, text that starts with a dash is not taken for an option.
        f"--p-{option}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"
        for option, text in options.items()
    ]
    return f"qiime clawback fetch-Qiita-samples {' '.join(words)} --o-samples {stem}-samples.qza"


def write_page(output_dir: str, key: str, summary: Any) -> None:
    """`summary` is a `qiita.summary.Summary`."""
    holdings = summary.holdings.sort_values(
        ["samples", "value", "context"], ascending=[False, True, True]
    )
    commands = [fetch_command(key, *pair) for pair in zip(holdings.value, holdings.context)]
    values, contexts = summary.values, summary.contexts
    values = values.assign(
        contexts=values.value.map(holdings.value.value_counts()).fillna(0).astype(int),
        spellings=values.spellings.map(_spellings),
    ).sort_values(["samples", "value"], ascending=[False, True])
    holdings = holdings.assign(command=commands)
    render(
        "qiita_summary.html",
        output_dir,
        key=key,
        summary=summary,
        counted=contexts.samples.count(),
        values=Table(
            "values",
            _headed(values[["value", "samples", "studies", "contexts", "spellings"]]),
            page_size=10,
        ),
        holdings=Table(
            "holdings", _headed(holdings), {"Command": "copy"}, ["Value", "Context"], page_size=10
        ),
        contexts=Table(
            "contexts",
            _headed(contexts.sort_values(["preparations", "context"], ascending=[False, True])),
            {"Samples": "count"},
            page_size=10,
        ),
    )


def _spellings(counts: dict[str, int]) -> str:
    listed = [f'"{spelling}" ({count:,})' for spelling, count in counts.items()]
    more = len(listed) - MOST_SPELLINGS
    return ", ".join(listed[:MOST_SPELLINGS]) + (f" and {more:,} more" if more > 0 else "")


def _headed(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.rename(columns=str.capitalize)
