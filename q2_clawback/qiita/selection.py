"""Which samples a fetch wants, and what becomes of a sample's several preparations."""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Callable

from ..messages import few
from .contexts import Context, column_name, sample_of, study_of
from .metadata import Metadata, folded, samples
from .where import Where

PREPARATIONS = ("keep", "merge", "most-reads")


class Selection:
    """A request for samples, checked as far as it can be without the server."""

    def __init__(
        self,
        values: Sequence[str],
        key: str = "sample_type",
        where: str | None = None,
        exclude_studies: Sequence[str | int] | None = None,
        min_reads: int = 0,
        max_samples: int | None = None,
        seed: int = 0,
        preparations: str = "keep",
    ) -> None:
        self.values = [values] if isinstance(values, str) else list(map(str, values))
        if not self.values:
            raise ValueError("metadata_value is empty. Give at least one value, such as 'stool'.")
        if preparations not in PREPARATIONS:
            raise ValueError(f"preparations is {preparations!r}. Choose from {few(PREPARATIONS)}.")
        if max_samples is not None and max_samples < 1:
            raise ValueError(f"max_samples must be at least 1, not {max_samples}.")
        self.key = key
        self.where = Where(where) if where and where.strip() else None
        studies = [exclude_studies] if isinstance(exclude_studies, (str, int)) else exclude_studies
        self.excluded = {
            folded(study) for entry in studies or () for study in re.findall(r"[^,\s]+", str(entry))
        }
        self.min_reads, self.max_samples = min_reads, max_samples
        self.seed, self.preparations = seed, preparations

    def narrow(self, matched: set[str], context: Context, metadata: Metadata) -> set[str]:
        """The matched preparations that pass `where` and are of no excluded study."""
        self._check_studies_exist(context, metadata)
        kept = matched
        if self.where:
            kept = kept & self.where.evaluate(metadata, context.preparations)
            if not kept:
                raise ValueError(
                    f"`where` {few([self.where.query])} leaves none of the {_count(matched)} "
                    f"matched in {context.name}. A sample that lacks a key fails every comparison "
                    "with it. Loosen the condition or leave it out."
                )
        others = {
            name for name in kept if study_of(sample_of(name)).casefold() not in self.excluded
        }
        if not others:
            raise ValueError(
                f"exclude_studies ({few(sorted(self.excluded))}) leaves none of the {_count(kept)} "
                f"matched in {context.name}. Exclude fewer studies, or give more values."
            )
        return others

    def draw_order(self, preparations: Iterable[str]) -> list[list[str]]:
        """The preparations of each sample, with the samples in a seeded random order.

        A sample's place comes from its id and the seed alone, so a larger `max_samples` only
        adds samples, and new samples on the server do not reshuffle the rest.
        """
        by_sample = defaultdict(list)
        for name in sorted(preparations):
            by_sample[sample_of(name)].append(name)

        def place(sample: str) -> bytes:
            return hashlib.sha256(f"{self.seed}:{sample}".encode()).digest()

        return [by_sample[sample] for sample in sorted(by_sample, key=place)]

    def columns(self, prepared: list[str], reads: Callable[[str], int]) -> dict[str, list[str]]:
        """The columns that one sample gives, each with the preparations to be summed in it."""
        if self.preparations == "keep":
            columns = {column_name(name): [name] for name in prepared}
        elif self.preparations == "merge":
            columns = {sample_of(prepared[0]): prepared}
        else:
            columns = {sample_of(prepared[0]): [max(prepared, key=reads)]}
        least = max(self.min_reads, 1)
        return {name: parts for name, parts in columns.items() if sum(map(reads, parts)) >= least}

    def _check_studies_exist(self, context: Context, metadata: Metadata) -> None:
        """Refuse a mistyped number, which would quietly leave the user's study in."""
        unknown = self.excluded
        if unknown:
            unknown = unknown - _studies(context.samples)
        if unknown:
            unknown = unknown - _studies(metadata.ids())
        if unknown:
            raise ValueError(
                f"exclude_studies has {len(unknown):,} that no public sample belongs to: "
                f"{few(sorted(unknown))}. A study is the number before the first dot of a sample "
                "id, such as 10317. Correct it, or leave it out if the study is private."
            )


def _studies(ids: Iterable[str]) -> set[str]:
    return {study_of(name).casefold() for name in ids}


def _count(preparations: Collection[str]) -> str:
    return samples(len(set(map(sample_of, preparations))))
