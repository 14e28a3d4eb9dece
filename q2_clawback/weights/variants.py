"""Finds the sequence of each feature in a table."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..counts import Counts
from ..messages import few
from ..sequences.packed import NUCLEOTIDES, Sequences

DNA = re.compile(f"[{NUCLEOTIDES.decode()}{NUCLEOTIDES.decode().lower()}]+")
# Shorter ids that spell DNA are likelier to be samples, such as CAT or GA.
SHORTEST_VARIANT = 20
# What DADA2 and Deblur call a variant.
MD5 = re.compile("[0-9a-f]{32}")


def check_ids_are_sequences(features: Iterable[str]) -> None:
    others = [feature for feature in features if not DNA.fullmatch(feature)]
    if others:
        raise ValueError(
            f"{len(others):,} feature ids are not DNA sequences: {few(others)}. If they are "
            "hashes or OTU numbers, give their sequences with `--i-representative-sequences`. "
            "In Qiita, the Deblur contexts have sequences as ids."
        )


def check_not_transposed(table: Counts, known: Iterable[str] = ()) -> None:
    """`known` has the ids that the features should have, if they are not sequences."""
    ids = set(known)

    def is_feature(name: str) -> bool:
        is_variant = len(name) > SHORTEST_VARIANT and DNA.fullmatch(name)
        return name in ids or bool(is_variant or MD5.fullmatch(name))

    has_features = not len(table.features) or any(map(is_feature, table.features))
    if not has_features and any(map(is_feature, table.samples)):
        raise ValueError(
            f"The table is transposed: its features, such as {few(table.features)}, look like "
            f"samples, and its samples, such as {few(table.samples, 1)}, like features. Turn it "
            "with `qiime feature-table transpose`."
        )


def has_sequence(features: np.ndarray, representatives: Sequences | None) -> np.ndarray:
    if representatives is None:
        return np.array([bool(DNA.fullmatch(feature)) for feature in features], bool)
    return pd.Index(features).isin(representatives.ids)


def variant_sequences(table: Counts, representatives: Sequences | None) -> Sequences:
    """Each feature's representative sequence or, without those, its own id read as DNA."""
    check_not_transposed(table, () if representatives is None else representatives.ids)
    features = table.features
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
