"""The public data as artifacts on disk, for commands to read."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pandas as pd
from qiime2 import Artifact

from q2_clawback.counts import Counts
from q2_clawback.plugin.example_data import taxonomy_artifact
from q2_clawback.plugin.views import fasta_of
from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.reference import Reference

from .pooled import DATA, unpacked

V4_REFERENCES = ("gg97-v4", "gtdb89-v4")


def table_path(name: str) -> Path:
    return DATA / "samples" / name / "table.qza"


def load_table(name: str) -> Counts:
    with unpacked(table_path(name), "feature-table.biom") as path:
        return Counts.read_biom(path)


def table_names() -> list[str]:
    return sorted(folder.name for folder in (DATA / "samples").iterdir())


@cache
def all_variants() -> list[str]:
    return list(dict.fromkeys(v for name in table_names() for v in load_table(name).features))


def reference_paths(name: str) -> tuple[Path, Path]:
    return DATA / "references" / name / "seqs.qza", DATA / "references" / name / "taxonomy.qza"


def save_sequences(sequences: Sequences, path: Path) -> Path:
    return Path(Artifact.import_data("FeatureData[Sequence]", fasta_of(sequences)).save(str(path)))


def save_reads(reads: Iterable[str], path: Path) -> Path:
    """With each sequence as its own id, as in Qiita's tables."""
    return save_sequences(Sequences.from_records((read, read) for read in reads), path)


def save_reference(reference: Reference, stem: Path) -> tuple[Path, Path]:
    taxa = pd.Series(pd.Index(reference.taxa.labels)[reference.taxon_of], reference.sequences.ids)
    return (
        save_sequences(reference.sequences, Path(f"{stem}-sequences.qza")),
        Path(taxonomy_artifact(taxa).save(f"{stem}-taxonomy.qza")),
    )


def load_calls(path: Path) -> pd.DataFrame:
    return Artifact.load(str(path)).view(pd.DataFrame).astype({"Confidence": float})
