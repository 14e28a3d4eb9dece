"""trim-reference beside extract-reads: `accuracy` of the ends, and `time` of whole commands."""

from __future__ import annotations

import lzma
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import qiime_default_reference

from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.trimming import Trimmed, trim
from tests.support.amplicons import PRIMERS, end_errors, extracted, joined, mixed_strands
from tests.support.oracles import pack, reverse_complement

from .inputs import load_table, save_reads, save_sequences
from .pooled import DATA, load_reference
from .processes import OURS, STOCK, measure, options, print_table

# extract-reads is too slow to judge every sequence.
JUDGED = 4000
READS = 500
TOLERANCE = 3


def whole_genes() -> dict[str, Sequences]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "genes.fasta")
        path.write_bytes(
            lzma.decompress((DATA / "references/refseq-16s/seqs.fasta.xz").read_bytes())
        )
        return {
            "refseq-16s": Sequences.read_fasta(path),
            "Greengenes": Sequences.read_fasta(qiime_default_reference.get_reference_sequences()),
        }


def timed(*arguments, **choices) -> tuple[Trimmed, str]:
    start = time.process_time()
    return trim(*arguments, **choices), f"{time.process_time() - start:.1f}"


def accuracy_rows(name: str, genes: Sequences):
    rng = np.random.default_rng(0)
    judged = genes.take(rng.choice(len(genes), JUDGED, replace=False))
    its = [read[:150] for _, read in load_reference("unite-its").sequences.records()][::100]
    for region, primers in PRIMERS.items():
        amplicons = extracted(judged, primers)
        # Reads come from sequences that are not judged.
        reads = [amplicons.pop(one) for one in list(amplicons)[:READS]]
        trials = [
            ("primers", None, slice(None)),
            ("whole amplicons", reads, slice(None)),
            ("mixed strands, 16% off-target", mixed_strands(reads + its), slice(None)),
            ("pairs joined by N", [joined(read, 110) for read in reads], slice(None)),
            ("first 150 nt", [read[:150] for read in reads], slice(150)),
            (
                "reverse reads of 150 nt",
                [reverse_complement(r)[:150] for r in reads],
                slice(-150, None),
            ),
        ]
        if region == "V4":
            trials.append(("moving-pictures", load_table("moving-pictures").features, slice(150)))
        for source, given, part in trials:
            trimmed, seconds = (
                timed(genes, None, *primers) if given is None else timed(genes, pack(given))
            )
            expected = {one: amplicon[part] for one, amplicon in amplicons.items()}
            right = np.mean(end_errors(judged, trimmed.sequences, expected) <= TOLERANCE)
            yield name, region, source, f"{right:.2%}", len(trimmed.lost), trimmed.partial, seconds


def accuracy() -> None:
    headings = ["Reference", "Region", "From", "Ends within 3 nt", "Lost", "Partial", "CPU s"]
    rows = (row for item in whole_genes().items() for row in accuracy_rows(*item))
    print_table("The ends that extract-reads finds", headings, rows)


def time_rows(work: Path):
    genes = save_sequences(whole_genes()["Greengenes"], work / "genes.qza")
    reads = save_reads(load_table("moving-pictures").features, work / "reads.qza")
    primers = dict(zip(["p_f_primer", "p_r_primer"], PRIMERS["V4"]))
    stock = options(i_sequences=genes, o_reads=work / "stock.qza", **primers)
    baseline = measure(STOCK, "feature-classifier", "extract-reads", *stock)
    yield "`extract-reads`", baseline, 1
    for source, given in ("primers", primers), ("reads", {"i_reads": reads}):
        ours = options(i_reference_sequences=genes, o_trimmed_sequences=work / "ours.qza", **given)
        # The first run compiles.
        _, cost = (measure(OURS, "clawback", "trim-reference", *ours) for _ in range(2))
        yield f"`trim-reference` from {source}", cost, f"{baseline.seconds / cost.seconds:.0f}"


def timing() -> None:
    with TemporaryDirectory() as work:
        print_table("Greengenes to V4", ["Command", "Cost", "Times as fast"], time_rows(Path(work)))


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "time": timing}
    for part in sys.argv[1:] or parts:
        parts[part]()
