"""FASTA files, read as scikit-bio reads them for the stock tools.

scikit-bio itself takes longer than classifying does, and dnaio refuses the byte-order marks and
non-ASCII headers that QIIME 2 allows.
"""

from __future__ import annotations

import codecs
import os
import re
import string
from collections.abc import Iterable, Iterator

import numpy as np

from ..messages import few

BLOCK_BYTES = 1 << 18
NUCLEOTIDES = b"ACGTRYKMSWBDHVN"
ALPHABET = NUCLEOTIDES + b".-"
IGNORED = string.whitespace.encode() + codecs.BOM_UTF8
FOREIGN = 0
UPPER_CASE = bytes(
    letter if letter in ALPHABET else FOREIGN for letter in bytes(range(256)).upper()
)
# A bare carriage return ends a line for scikit-bio, but not for QIIME 2's check at import. What
# follows one is therefore still the header, unless it is DNA or another header.
HEADER = re.compile(
    rb">([^\r\n]*)(?:\r+(?![ \t\v\f]*(?:>|[%b]*[ \t\v\f]*(?:[\r\n]|\Z)))[^\r\n]*)*" % ALPHABET
)


def read(path: str) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The ids, all the letters in upper case, and the bounds of each record among them."""
    ids: list[str] = []
    # Room that is never written takes no memory.
    letters, filled, bounds = np.empty(os.path.getsize(path), np.uint8), 0, []
    for block in _blocks(path):
        pieces = HEADER.split(block)
        ids += [(header.decode().split(None, 1) or [""])[0] for header in pieces[1::2]]
        # The first continues the last record of the block before.
        sequences = [lines.translate(UPPER_CASE, IGNORED) for lines in pieces[::2]]
        *starts, stop = (filled + np.cumsum(list(map(len, sequences)))).tolist()
        letters.data[filled:stop], filled = b"".join(sequences), stop
        bounds += starts
    packed = ids, letters[:filled], np.array([*bounds, filled], np.int64)
    _check(*packed)
    return packed


def write(path: str, ids: Iterable[str], sequences: Iterable[bytes]) -> None:
    with open(path, "wb", BLOCK_BYTES) as file:
        file.writelines(
            b">%b\n%b\n" % (str(name).encode(), one) for name, one in zip(ids, sequences)
        )


def _blocks(path: str) -> Iterator[bytes]:
    """Whole lines, a few at a time, so that the file is never in memory beside its letters."""
    with open(path, "rb") as file:
        while block := file.read(BLOCK_BYTES):
            yield block + file.readline()


def _check(ids: list[str], letters: np.ndarray, bounds: np.ndarray) -> None:
    if bounds[0]:
        raise ValueError("This is not FASTA: its first line must be '>' and a sequence's id.")
    if len(letters) and letters.min() == FOREIGN:
        spans = zip(ids, bounds, bounds[1:])
        spoilt = [name for name, start, stop in spans if FOREIGN in letters[start:stop]]
        raise ValueError(
            f"{len(spoilt):,} of {len(ids):,} FASTA records hold letters that are not DNA: "
            f"{few(spoilt)}. Keep each header on one line, and use only {NUCLEOTIDES.decode()} "
            "below it."
        )
    empty = [ids[record] for record in np.flatnonzero(np.diff(bounds) == 0)]
    if empty:
        raise ValueError(
            f"{len(empty):,} of {len(ids):,} FASTA records have a header but no sequence: "
            f"{few(empty)}. The file may have been cut short. Copy it again, or remove those "
            "headers, and import it anew."
        )
