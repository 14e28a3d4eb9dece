"""A sparse table of features by samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import biom
import h5py
import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Counts:
    """A BIOM table's content, without the fixed-width ids and indexes that make one large."""

    features: np.ndarray
    samples: np.ndarray
    matrix: sparse.csr_matrix
    # The BIOM id.
    title: str = ""

    def __post_init__(self) -> None:
        invalid = np.count_nonzero(~np.isfinite(self.matrix.data) | (self.matrix.data < 0))
        if invalid:
            raise ValueError(
                f"The table has {invalid:,} negative, infinite or missing values. Use counts or "
                "abundances as they were measured, with 0 for absence."
            )
        with np.errstate(over="ignore"):
            if not np.isfinite(self.matrix.data.sum()):
                raise ValueError(
                    f"The table's values are too large to add up: the largest is "
                    f"{self.matrix.data.max():.3g}. Use counts as they were measured, or shares."
                )

    @classmethod
    def from_biom(cls, table: biom.Table) -> Counts:
        features, samples = (table.ids(axis).astype(object) for axis in ("observation", "sample"))
        return cls(
            features, samples, sparse.csr_matrix(table.matrix_data, copy=True), table.table_id or ""
        )

    @classmethod
    def read_biom(cls, path: str) -> Counts:
        """Read a BIOM 2.1 file."""
        with h5py.File(path, "r") as file:
            features, samples = (
                ids.asstr("utf-8")[:] if len(ids) else np.array([], object)
                for ids in (file["observation/ids"], file["sample/ids"])
            )
            parts = tuple(file["observation/matrix"][p][:] for p in ("data", "indices", "indptr"))
            title = str(file.attrs.get("id", ""))
        shape = (len(features), len(samples))
        return cls(
            features, samples, sparse.csr_matrix(parts if all(shape) else shape, shape), title
        )

    def to_biom(self) -> biom.Table:
        return biom.Table(self.matrix, self.features, self.samples, table_id=self.title or None)

    @property
    def feature_totals(self) -> np.ndarray:
        return np.asarray(self.matrix.sum(axis=1)).ravel()

    @property
    def sample_totals(self) -> np.ndarray:
        return np.asarray(self.matrix.sum(axis=0)).ravel()

    def take_features(self, which: np.ndarray | slice) -> Counts:
        return Counts(self.features[which], self.samples, self.matrix[which])

    def take_samples(self, which: np.ndarray) -> Counts:
        return Counts(self.features, self.samples[which], self.matrix[:, which])

    def normalised(self) -> Counts:
        """Each sample scaled to sum to 1. Empty samples stay empty."""
        totals = self.sample_totals
        matrix = sparse.csr_matrix(self.matrix, dtype=float, copy=True)
        matrix.data /= np.where(totals > 0, totals, 1)[matrix.indices]
        return Counts(self.features, self.samples, matrix)

    def collapsed(self, group_of: np.ndarray, groups: Sequence[str]) -> Counts:
        """Sum each feature into `groups[group_of[feature]]`, leaving out those marked -1."""
        kept = np.flatnonzero(group_of >= 0)
        membership = sparse.csr_matrix(
            (np.ones(len(kept)), (group_of[kept], kept)), (len(groups), len(self.features))
        )
        return Counts(np.array(groups, object), self.samples, membership @ self.matrix)
