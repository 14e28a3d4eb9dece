"""Inputs as large as users bring, made by mutating real sequences, under a memory cap."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from qiime2 import Artifact
from scipy import sparse

from examples import greengenes
from q2_clawback.counts import Counts
from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.reference import Reference
from q2_clawback.taxonomy import Taxonomy

from .inputs import all_variants, load_table, reference_paths, save_reads, save_reference
from .processes import OURS, in_sequence, measure, options, print_table

CAP = 4 * 10**9
BASES = np.frombuffer(b"ACGT", np.uint8)


def mutated(sequence: str, changes: int, rng: np.random.Generator) -> str:
    letters = np.frombuffer(sequence.encode(), np.uint8).copy()
    letters[rng.integers(len(letters), size=changes)] = BASES[rng.integers(4, size=changes)]
    return letters.tobytes().decode()


def silva_sized_reference(rng: np.random.Generator) -> Reference:
    """430,000 whole genes in 80,000 taxa. Each is a real gene with 2% of its bases redrawn."""
    founders = greengenes.full_length().sample(80_000, random_state=0)
    taxon_of = np.append(np.arange(80_000), rng.integers(80_000, size=350_000))
    genes = founders.sequence.to_numpy()[taxon_of]
    records = ((f"s{n}", mutated(gene, len(gene) // 50, rng)) for n, gene in enumerate(genes))
    taxa = [f"{taxon}_{name}" for name, taxon in founders.taxon.items()]
    return Reference(Sequences.from_records(records), Taxonomy(taxa), taxon_of)


def mutant_variants(count: int, rng: np.random.Generator) -> list[str]:
    """Distinct 150 nt variants, each with three bases of a real one redrawn."""
    parents = [*load_table("thdmi-gut").features, *load_table("mackerel").features]
    found: dict[str, None] = {}
    while len(found) < count:
        picks = rng.integers(len(parents), size=count - len(found))
        found.update(dict.fromkeys(mutated(parents[pick], 3, rng) for pick in picks))
    return list(found)


def save_large_table(variants: list[str], rng: np.random.Generator, path: Path) -> Path:
    """20,000 samples of about 1,000 variants each, in which every variant occurs."""
    rows = np.append(np.arange(len(variants)), rng.integers(len(variants), size=18_000_000))
    columns = rng.integers(20_000, size=len(rows))
    matrix = sparse.csr_matrix((rng.geometric(0.05, len(rows)).astype(float), (rows, columns)))
    samples = np.array([f"sample{number}" for number in range(20_000)], object)
    table = Counts(np.array(variants, object), samples, matrix).to_biom()
    return Path(Artifact.import_data("FeatureTable[Frequency]", table).save(str(path)))


def run(action, reference, **values):
    given = options(i_reference_sequences=reference[0], i_reference_taxonomy=reference[1], **values)
    return measure(OURS, "clawback", action, *given, cap=CAP)


def large_reference(work: Path):
    rng = np.random.default_rng(0)
    silva = save_reference(silva_sized_reference(rng), work / "silva")
    reads = save_reads(
        rng.choice(np.array(all_variants(), object), 20_000, replace=False), work / "reads"
    )
    given, what = (
        {"i_reads": reads, "o_classification": work / "calls.qza"},
        "20,000 reads, 430,000 whole genes in 80,000 taxa",
    )
    yield [
        f"`classify --p-method naive-bayes`, {what}",
        run("classify", silva, p_method="naive-bayes", **given),
    ]
    yield ["`classify`, the same", run("classify", silva, **given)]
    cut = options(
        i_reference_sequences=silva[0], i_reads=reads, o_trimmed_sequences=work / "cut.qza"
    )
    trimming = measure(OURS, "clawback", "trim-reference", *cut, cap=CAP)
    yield [
        "`trim-reference` and `classify`, the same",
        in_sequence([trimming, run("classify", (work / "cut.qza", silva[1]), **given)]),
    ]


def many_reads(work: Path):
    rng = np.random.default_rng(0)
    gtdb, variants = reference_paths("gtdb89-v4"), mutant_variants(2_000_000, rng)
    for count in (100_000, 1_000_000):
        given = {
            "i_reads": save_reads(variants[:count], work / "reads"),
            "o_classification": work / "calls.qza",
        }
        yield [f"`classify`, {count:,} reads, gtdb89-v4", run("classify", gtdb, **given)]
    table = save_large_table(variants, rng, work / "table")
    yield [
        "`assemble-weights-from-samples`, 2 million variants in 20,000 samples, gtdb89-v4",
        run("assemble-weights-from-samples", gtdb, i_samples=table, o_class_weight=work / "w.qza"),
    ]


def main() -> None:
    with TemporaryDirectory() as folder:
        for part in large_reference, many_reads:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                print_table("Scale, with data capped at 4 GB", ["Work", "Cost"], part(Path(folder)))


if __name__ == "__main__":
    main()
