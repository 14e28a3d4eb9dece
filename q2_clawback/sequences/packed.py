"""Many DNA sequences in one array, so that compiled code can walk them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..messages import few
from . import fasta

NUCLEOTIDES = fasta.NUCLEOTIDES


@dataclass(frozen=True)
class Sequences:
    """Sequence i is the upper-case ASCII in `letters[starts[i]:stops[i]]`."""

    ids: np.ndarray
    letters: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def from_records(cls, records: Iterable[tuple[str, str]]) -> Sequences:
        """Pack (id, sequence) pairs."""
        ids, letters, bounds = [], bytearray(), [0]
        for name, sequence in records:
            ids.append(name)
            letters += sequence.encode("ascii").upper()
            bounds.append(len(letters))
        return cls._packed(ids, letters, bounds)

    @classmethod
    def read_fasta(cls, path: str) -> Sequences:
        return cls._packed(*fasta.read(path))

    @classmethod
    def _packed(
        cls, ids: list[str], letters: bytearray | np.ndarray, bounds: Sequence[int]
    ) -> Sequences:
        edges = np.array(bounds, np.int64)
        return cls(np.array(ids, object), np.frombuffer(letters, np.uint8), edges[:-1], edges[1:])

    def write_fasta(self, path: str) -> None:
        fasta.write(path, self.ids, self.as_bytes())

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def lengths(self) -> np.ndarray:
        return self.stops - self.starts

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What compiled code takes."""
        return self.letters, self.starts, self.stops

    def check_lengths(self, longest: int, role: str) -> None:
        too_long = self.ids[self.lengths > longest]
        if len(too_long):
            raise ValueError(
                f"{len(too_long):,} of the {len(self):,} {role} are longer than {longest:,} nt: "
                f"{few(too_long)}. They look like genomes or contigs: cut the marker gene out of "
                "them with `qiime clawback trim-reference`, or remove them."
            )

    def as_bytes(self) -> Iterator[bytes]:
        letters = self.letters.data
        bounds = zip(self.starts.tolist(), self.stops.tolist())
        return (letters[start:stop].tobytes() for start, stop in bounds)

    def records(self) -> Iterator[tuple[str, str]]:
        return zip(self.ids, map(bytes.decode, self.as_bytes()))

    def take(self, which: np.ndarray | slice | Sequence[int]) -> Sequences:
        """Select by position, mask or slice. The letters are shared, not copied."""
        starts, stops = (np.ascontiguousarray(edge[which]) for edge in (self.starts, self.stops))
        return Sequences(self.ids[which], self.letters, starts, stops)

    def trimmed(self, length: int) -> Sequences:
        """The first `length` letters of each."""
        stops = np.minimum(self.stops, self.starts + length)
        return Sequences(self.ids, self.letters, self.starts, stops)
