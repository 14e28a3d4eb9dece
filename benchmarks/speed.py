"""Whole `qiime` processes with one job each, beside the stock tools."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import biom
import numpy as np
from qiime2 import Artifact

from q2_clawback.classifier import engine
from q2_clawback.sequences.packed import Sequences

from .exactness import HEADINGS, differences
from .inputs import V4_REFERENCES, all_variants, load_calls, reference_paths, save_reads, table_path
from .pooled import DATA, load_reference
from .processes import OURS, STOCK, Cost, in_sequence, measure, options, print_table


def ours(action: str, reference: str, **values: object) -> Cost:
    sequences, taxonomy = reference_paths(reference)
    given = options(i_reference_sequences=sequences, i_reference_taxonomy=taxonomy, **values)
    return measure(OURS, "clawback", action, *given)


def stock_fit(reference: str, **values: object) -> Cost:
    sequences, taxonomy = reference_paths(reference)
    given = options(i_reference_reads=sequences, i_reference_taxonomy=taxonomy, **values)
    return measure(STOCK, "feature-classifier", "fit-classifier-naive-bayes", *given)


def stock_classify(**values: object) -> Cost:
    """With the orientation given, which spares it the guess that our runs make for every read."""
    given = options(p_read_orientation="same", **values)
    return measure(STOCK, "feature-classifier", "classify-sklearn", *given)


def compared(work: str, stock: Cost, own: Cost) -> list[object]:
    faster, smaller = (theirs / mine for theirs, mine in zip(stock, own))
    return [work, stock, own, f"{faster:.1f}x", f"1/{smaller:.1f}"]


def whole_job(work: Path, reference: str, uniform_fit: Cost) -> list[object]:
    """Weights from thdmi-gut, then weighted calls: the original's six commands, and our three."""
    table, (sequences, taxonomy) = table_path("thdmi-gut"), reference_paths(reference)
    reads, forced, bespoke = (work / f"{name}.qza" for name in ("thdmi", "forced", "bespoke"))
    theirs, mine, calls = (work / f"{name}.qza" for name in ("theirs", "mine", "calls"))
    extract = (
        "clawback",
        "sequence-variants-from-samples",
        *options(i_samples=table, o_sequences=reads),
    )
    weigh = options(
        i_reference_taxonomy=taxonomy,
        i_reference_sequences=sequences,
        i_samples=table,
        i_taxonomy_classification=forced,
        o_class_weight=theirs,
    )
    uniform = work / f"{reference}.qza"
    stock = [
        uniform_fit,
        measure(STOCK, *extract),
        stock_classify(
            i_reads=reads, i_classifier=uniform, p_confidence="disable", o_classification=forced
        ),
        measure(STOCK, "clawback", "generate-class-weights", *weigh),
        stock_fit(reference, i_class_weight=theirs, o_classifier=bespoke),
        stock_classify(i_reads=reads, i_classifier=bespoke, o_classification=calls),
    ]
    own = [
        ours("assemble-weights-from-samples", reference, i_samples=table, o_class_weight=mine),
        measure(OURS, *extract),
        ours("classify", reference, i_reads=reads, i_class_weight=mine, o_classification=calls),
    ]
    a, b = (Artifact.load(str(path)).view(biom.Table).data("Weight") for path in (theirs, mine))
    name = f"whole job, thdmi-gut, {reference} (weights differ by {abs(a - b).sum() / 2:.1g})"
    return compared(name, in_sequence(stock), in_sequence(own))


def comparisons(work: Path):
    few = np.random.default_rng(0).choice(np.array(all_variants(), object), 1000, replace=False)
    sets = {"1,000 reads": save_reads(few, work / "few"), "all variants": work / "all.qza"}
    fits = {}
    for reference in V4_REFERENCES:
        classifier, scratch = work / f"{reference}.qza", work / "scratch.qza"
        fits[reference] = stock_fit(reference, o_classifier=classifier)
        own = ours("fit-classifier", reference, o_classifier=scratch)
        yield compared(f"`fit-classifier`, {reference}", fits[reference], own)
        for name, reads in sets.items():
            calls = work / f"{reference}-calls.qza"
            stock = stock_classify(i_reads=reads, i_classifier=classifier, o_classification=calls)
            own = ours("classify", reference, i_reads=reads, o_classification=scratch)
            yield compared(f"`classify`, {name}, {reference}", stock, own)
        own = ours(
            "classify", reference, i_reads=reads, p_method="neighbors", o_classification=scratch
        )
        yield compared("the same with `--p-method neighbors`", stock, own)
    yield whole_job(work, "gtdb89-v4", fits["gtdb89-v4"])
    own = ours(
        "cross-validate",
        "gg97-v4",
        i_samples=table_path("moving-pictures"),
        m_habitats_file=DATA / "samples/moving-pictures/habitat.tsv",
        m_habitats_column="habitat",
        output_dir=work / "folds",
    )
    yield compared(
        "`cross-validate`, moving-pictures, against one gg97-v4 fit", fits["gg97-v4"], own
    )


def agreement(work: Path):
    for reference in V4_REFERENCES:
        calls = work / "scratch.qza"
        given = {"i_reads": work / "all.qza", "p_read_orientation": "same"}
        ours("classify", reference, **given, o_classification=calls)
        stock = load_calls(work / f"{reference}-calls.qza")
        model = engine.fit(load_reference(reference))
        yield [
            reference,
            "uniform",
            *differences(load_calls(calls), stock, stock.index, model, None),
        ]


def threads(work: Path):
    reads = Sequences.from_records((read, read) for read in all_variants())
    for reference in V4_REFERENCES:
        model, seconds, peaks = engine.fit(load_reference(reference)), [], []
        for jobs in (1, 2):
            times = []
            for _ in range(3):
                start = time.perf_counter()
                engine.classify(model, reads, threads=jobs)
                times.append(time.perf_counter() - start)
            seconds.append(np.median(times))
            given = {"i_reads": work / "all.qza", "o_classification": work / "scratch.qza"}
            peaks.append(ours("classify", reference, p_n_jobs=jobs, **given).gigabytes)
        scoring = (f"{one:.2f} s" for one in seconds)
        yield [
            reference,
            *scoring,
            f"{seconds[0] / seconds[1]:.2f}x",
            f"{peaks[1] / peaks[0] - 1:+.0%}",
        ]


def main() -> None:
    with TemporaryDirectory() as folder:
        work = Path(folder)
        save_reads(all_variants(), work / "all")
        sequences, taxonomy = reference_paths("gg97-v4")
        command = (
            OURS,
            "clawback",
            "classify",
            *options(
                i_reads=work / "all.qza",
                i_reference_sequences=sequences,
                i_reference_taxonomy=taxonomy,
                o_classification=work / "scratch.qza",
            ),
        )
        for qiime in (OURS, STOCK):
            measure(qiime, "dev", "refresh-cache")
        cold, warm = (measure(*command, NUMBA_CACHE_DIR=str(work / "numba")) for _ in range(2))
        print(f"The first `classify` compiles for {cold.seconds - warm.seconds:.1f} s more.")
        measure(*command, "--p-method", "neighbors")
        measure(*command)
        print_table(
            "Speed", ["Work", "Stock", "q2-clawback", "Faster", "Memory"], comparisons(work)
        )
        print_table("Agreement on all variants", HEADINGS, agreement(work))
        headings = ["Reference", "Scoring, 1 thread", "2 threads", "Faster", "Peak memory"]
        print_table("Threads", headings, threads(work))


if __name__ == "__main__":
    main()
