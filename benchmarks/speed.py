"""Whole `qiime` processes with one job each, beside the stock tools.

`python -m benchmarks.speed [PART ...]` runs only some parts.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from q2_clawback.classifier.assessment import UNIFORM
from q2_clawback.classifier.methods import NAIVE_BAYES, fit
from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.reference import Reference

from .accuracy import by_kind, cell, names, trial_on
from .exactness import HEADINGS, differences
from .inputs import (
    V4_REFERENCES,
    all_variants,
    load_calls,
    reference_paths,
    save_reads,
    save_reference,
    save_sequences,
    table_path,
)
from .novel import KINDS
from .peers import kraken2, sintax
from .processes import OURS, STOCK, Cost, in_sequence, measure, options, print_table
from .references import reference_named
from .scale import mutated

COMPARED = ["Work", "Stock", "q2-clawback", "Faster", "Memory"]
# Our runs are short, and the median of a few steadies them.
REPEATS = 3


def ours(action: str, reference: tuple, repeats: int = REPEATS, **values: object) -> Cost:
    given = options(i_reference_sequences=reference[0], i_reference_taxonomy=reference[1], **values)
    return sorted(measure(OURS, "clawback", action, *given) for _ in range(repeats))[repeats // 2]


def stock_fit(reference: tuple, **values: object) -> Cost:
    given = options(i_reference_reads=reference[0], i_reference_taxonomy=reference[1], **values)
    return measure(STOCK, "feature-classifier", "fit-classifier-naive-bayes", *given)


def stock_classify(**values: object) -> Cost:
    """With the orientation given, which spares it the guess that our runs make for every read."""
    given = options(p_read_orientation="same", **values)
    return measure(STOCK, "feature-classifier", "classify-sklearn", *given)


def compared(work: str, stock: Cost, own: Cost) -> list[object]:
    faster, smaller = (theirs / mine for theirs, mine in zip(stock, own))
    return [work, stock, own, f"{faster:.1f}x", f"1/{smaller:.1f}"]


def variants() -> Sequences:
    return Sequences.from_records((read, read) for read in all_variants())


def stock(work: Path) -> None:
    few = np.random.default_rng(0).choice(np.array(all_variants(), object), 1000, replace=False)
    sets = {"1,000 reads": save_reads(few, work / "few"), "all variants": work / "all.qza"}
    classifier, scratch, theirs = (
        work / f"{name}.qza" for name in ("classifier", "scratch", "theirs")
    )
    agreement = []

    def rows():
        for name in V4_REFERENCES:
            reference = reference_paths(name)
            cost = stock_fit(reference, o_classifier=classifier)
            yield compared(
                f"`fit-classifier`, {name}",
                cost,
                ours("fit-classifier", reference, 1, o_classifier=scratch),
            )
            for size, reads in sets.items():
                cost = stock_classify(
                    i_reads=reads, i_classifier=classifier, o_classification=theirs
                )
                given = {"i_reads": reads, "o_classification": scratch}
                yield compared(
                    f"`classify`, {size}, {name}", cost, ours("classify", reference, **given)
                )
            yield compared(
                "with `--p-evidence`", cost, ours("classify", reference, p_evidence=[], **given)
            )
            given["p_method"] = NAIVE_BAYES
            yield compared(
                "with `--p-method naive-bayes`", cost, ours("classify", reference, 1, **given)
            )
            ours("classify", reference, 1, p_read_orientation="same", **given)
            calls, model = load_calls(theirs), fit(reference_named(name), NAIVE_BAYES).model
            agreement.append(
                [
                    name,
                    "uniform",
                    *differences(load_calls(scratch), calls, calls.index, model, None),
                ]
            )

    print_table("Speed", COMPARED, rows())
    print_table("Agreement of naive Bayes on all variants", HEADINGS, agreement)


def start(work: Path) -> None:
    """What a small job takes above a command that does next to nothing."""
    trivial = options(i_samples=table_path("mouse-gut"), o_sequences=work / "scratch.qza")
    given = {
        "i_reads": save_reads(all_variants()[::208], work / "few"),
        "o_classification": work / "scratch.qza",
    }
    turns = [
        [
            measure(OURS, "clawback", "sequence-variants-from-samples", *trivial),
            *(ours("classify", reference_paths(name), 1, **given) for name in V4_REFERENCES),
        ]
        for _ in range(7)
    ]
    works = ["`sequence-variants-from-samples`", *(f"`classify`, {n}" for n in V4_REFERENCES)]
    rows = [[name, sorted(costs)[3]] for name, costs in zip(works, zip(*turns))]
    sequences, taxonomy = reference_paths(V4_REFERENCES[-1])
    words = options(i_reference_sequences=sequences, i_reference_taxonomy=taxonomy, **given)
    rows.append(
        [
            "the same, the first time on a machine",
            measure(OURS, "clawback", "classify", *words, NUMBA_CACHE_DIR=str(work / "numba")),
        ]
    )
    print_table("A thousand reads", ["Work", "Cost"], rows)


def whole_genes(work: Path) -> None:
    refseq, rng = reference_named("refseq-16s"), np.random.default_rng(0)
    reference, classifier = save_reference(refseq, work / "refseq"), work / "classifier.qza"
    stock_fit(reference, o_classifier=classifier)
    genes = list(
        refseq.sequences.take(rng.choice(len(refseq.sequences), 10_000, replace=False)).records()
    )

    def with_errors(gene: str, rate: float) -> str:
        """Half are substitutions, and the rest insertions and deletions."""
        letters = list(mutated(gene, rng.poisson(len(gene) * rate * 2 / 3), rng))
        for place in rng.integers(len(gene), size=rng.poisson(len(gene) * rate / 2)):
            letters[place] *= rng.choice([0, 2])
        return "".join(letters)

    def row(rate: float) -> list[object]:
        reads = Sequences.from_records((name, with_errors(gene, rate)) for name, gene in genes)
        given = {
            "i_reads": save_sequences(reads, work / "genes"),
            "o_classification": work / "scratch.qza",
        }
        return compared(
            f"`classify`, 10,000 whole genes with {rate:.1%} errors, refseq-16s",
            stock_classify(i_classifier=classifier, **given),
            ours("classify", reference, **given),
        )

    print_table("Whole genes", COMPARED, map(row, (0.005, 0.05)))


def seconds_to_classify(model, reads: Sequences) -> np.ndarray:
    """With one thread and with two, taken in turns so that both meet the machine's changes."""

    def once(threads: int) -> float:
        began = time.perf_counter()
        model.assess(reads, threads=threads).calls([UNIFORM], 0.7)
        return time.perf_counter() - began

    return np.median([[once(1), once(2)] for _ in range(5)], axis=0)


def tenfold(reference: Reference) -> Reference:
    """Each sequence, and nine mutants of it with five bases redrawn."""
    rng = np.random.default_rng(1)
    records = (
        (f"{name}.{copy}", mutated(sequence, 5 * (copy > 0), rng))
        for name, sequence in reference.sequences.records()
        for copy in range(10)
    )
    return Reference(Sequences.from_records(records), reference.taxa, reference.taxon_of.repeat(10))


def growth(work: Path) -> None:
    """In one process, without reading, fitting or saving."""
    reads, whole = variants(), reference_named("gg97-v4")
    tenth = whole.take(np.random.default_rng(0).random(len(whole.sequences)) < 0.1)
    references = {"a tenth of gg97-v4": tenth}
    for name in V4_REFERENCES:
        references[name] = reference_named(name)
        references[f"ten times {name}"] = tenfold(references[name])

    def row(name: str) -> list[str]:
        model = fit(references[name])
        one, two = seconds_to_classify(model, reads)
        return [
            name,
            f"{1e6 * one / len(reads):.1f}",
            f"{1e6 * two / len(reads):.1f}",
            f"{one / two:.2f}x",
        ]

    print_table(
        "Microseconds a read",
        ["Reference", "1 thread", "2 threads", "Faster"],
        map(row, references),
    )


def peers(work: Path) -> None:
    """The cost on all variants, from the reference; the error and false names on Novel."""
    name, reads = "gtdb89-v4", variants()
    trial, reference = trial_on(name), reference_named(name)
    given = {"i_reads": work / "all.qza", "o_classification": work / "scratch.qza"}

    def rows():
        for method in "auto", NAIVE_BAYES:
            calls = names(fit(trial.training, method).assess(trial.reads))
            yield (
                f"`--p-method {method}`",
                ours("classify", reference_paths(name), 1, p_method=method, **given),
                calls,
            )
        yield (
            "Kraken2, with building",
            in_sequence(kraken2(reference, reads)[1:]),
            kraken2(trial.training, trial.reads)[0],
        )
        yield (
            "`vsearch --sintax`, at 0.8",
            sintax(reference, reads)[1],
            sintax(trial.training, trial.reads)[0][0],
        )

    print_table(
        "Peers",
        ["Tool", "Cost", *KINDS],
        ([tool, cost, *map(cell, by_kind(trial, calls))] for tool, cost, calls in rows()),
    )


PARTS = {part.__name__: part for part in (start, growth, stock, whole_genes, peers)}


def main(parts: list[str]) -> None:
    with TemporaryDirectory() as folder:
        work = Path(folder)
        save_reads(all_variants(), work / "all")
        for qiime in (OURS, STOCK):
            measure(qiime, "dev", "refresh-cache")
        compiling = {
            "i_reads": save_reads(all_variants()[:500], work / "few"),
            "o_classification": work / "scratch.qza",
        }
        for method in "auto", NAIVE_BAYES:
            ours("classify", reference_paths("gtdb89-v4"), 1, p_method=method, **compiling)
        for part in parts or PARTS:
            PARTS[part](work)


if __name__ == "__main__":
    main(sys.argv[1:])
