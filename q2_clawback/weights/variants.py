"""Finds the sequence of each feature in a table."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..messages import few
from ..sequences.packed import NUCLEOTIDES, Sequences

DNA = re.compile(f"[{NUCLEOTIDES.decode()}{NUCLEOTIDES.decode().lower()}]+")


def check_ids_are_sequences(features: Iterable[str]) -> None:
    others = [feature for feature in features if not DNA.fullmatch(feature)]
    if others:
        raise ValueError(
            f"{len(others):,} feature ids are not DNA sequences: {few(others)}. If they are "
            "hashes or OTU numbers, give their sequences with `--i-representative-sequences`. "
            "In Qiita, the Deblur contexts have sequences as ids."
        )


def variant_sequences(features: np.ndarray, representatives: Sequences | None) -> Sequences:
    """Each feature's representative sequence or, without those, its own id read as DNA."""
    if representatives is None:
        check_ids_are_sequences(features)
        return Sequences.from_records(zip(features, features))
    found = pd.Index(representatives.ids).get_indexer(features)
    if (found < 0).any():
        raise ValueError(
            f"{(found < 0).sum():,} of {len(features):,} features have no representative "
            f"sequence: {few(features[found < 0])}. Use the sequences that were made with this "
            f"table (these have ids like {few(representatives.ids, 1)}), or filter those "
            "features out of it."
        )
    return representatives.take(found)
