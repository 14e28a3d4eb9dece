"""`vsearch --sintax` and Kraken2, trained on one of our references."""

from __future__ import annotations

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.reference import Reference
from q2_clawback.taxonomy import UNASSIGNED

from .processes import Cost, in_sequence, measure

RANK_LETTERS = "dpcofgs"


def _write(sequences: Sequences, ids, path: Path) -> Path:
    Sequences(np.array(list(ids), object), *sequences.arrays).write_fasta(str(path))
    return path


def sintax(
    reference: Reference, reads: Sequences, thresholds=(0.8,)
) -> tuple[list[np.ndarray], Cost]:
    """The names at each threshold. Clades go by number, which spares escaping their names."""
    taxa = reference.taxa
    lineages = (
        ",".join(map("{}:{}".format, RANK_LETTERS, row)) for row in taxa.clade[reference.taxon_of]
    )
    with TemporaryDirectory() as folder:
        database = _write(
            reference.sequences,
            (f"{n};tax={one};" for n, one in enumerate(lineages)),
            Path(folder, "db.fasta"),
        )
        queries, output = (
            _write(reads, map(str, range(len(reads))), Path(folder, "reads.fasta")),
            Path(folder, "out.tsv"),
        )
        cost = measure(
            "vsearch",
            "--sintax",
            queries,
            "--db",
            database,
            "--tabbedout",
            output,
            "--threads",
            1,
            "--randseed",
            1,
        )
        lines = [line.split("\t") for line in output.read_text().splitlines()]
    names = np.full((len(thresholds), len(reads)), UNASSIGNED, object)
    for read, call, *_ in lines:
        for clade, support in re.findall(r":(\d+)\(([\d.]+)\)", call):
            names[np.array(thresholds) <= float(support), int(read)] = taxa.lineage(int(clade))
    return list(names), cost


def kraken2(reference: Reference, reads: Sequences) -> tuple[np.ndarray, Cost, Cost]:
    """The names at its defaults, the cost of building its database, and that of classifying."""
    taxa = reference.taxa
    # Taxon id 1 is the root, so clade c is c + 2.
    number = {(): 1, **{path: clade + 2 for clade, path in enumerate(taxa.paths)}}
    with TemporaryDirectory() as folder:
        dump = Path(folder, "taxonomy")
        dump.mkdir()
        nodes = (f"{own}\t|\t{number[path[:-1]]}\t|\tno rank\t|\n" for path, own in number.items())
        (dump / "nodes.dmp").write_text("".join(nodes))
        (dump / "names.dmp").write_text(
            "".join(f"{n}\t|\t{n}\t|\t\t|\tscientific name\t|\n" for n in number.values())
        )
        ids = (
            f"s{n}|kraken:taxid|{clade + 2}"
            for n, clade in enumerate(taxa.clade[reference.taxon_of, -1])
        )
        library, build = (
            _write(reference.sequences, ids, Path(folder, "db.fasta")),
            ("kraken2-build", "--db", folder),
        )
        building = in_sequence(
            [
                measure(*build, "--add-to-library", library, "--no-masking"),
                measure(*build, "--build", "--threads", 1),
            ]
        )
        queries, output = (
            _write(reads, map(str, range(len(reads))), Path(folder, "reads.fasta")),
            Path(folder, "out.tsv"),
        )
        cost = measure("kraken2", "--db", folder, "--output", output, queries)
        called = [int(line.split("\t")[2]) for line in output.read_text().splitlines()]
    return (
        np.array([taxa.lineage(n - 2) if n > 1 else UNASSIGNED for n in called], object),
        building,
        cost,
    )
