"""moving-pictures with Greengenes' whole genes: assign-taxonomy beside the stock commands.

`python -m benchmarks.whole_job ours` leaves out the stock side, which takes minutes.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from examples import greengenes
from q2_clawback.sequences.packed import Sequences
from q2_clawback.sequences.reference import Reference
from tests.support.amplicons import PRIMERS

from .inputs import save_reference, table_path
from .processes import OURS, STOCK, in_sequence, measure, options, print_table

TABLE = table_path("moving-pictures")
V4 = dict(zip(["p_f_primer", "p_r_primer"], PRIMERS["V4"]))


def stock_commands(work: Path, genes: Path, taxonomy: Path):
    names = "trimmed", "reads", "uniform", "forced", "weights", "bespoke", "calls"
    trimmed, reads, uniform, forced, weights, bespoke, calls = (work / f"{n}.qza" for n in names)
    fit = "feature-classifier", "fit-classifier-naive-bayes"
    fit += (*options(i_reference_reads=trimmed, i_reference_taxonomy=taxonomy),)
    # With the orientation given, which spares it the guess that our runs make for every read.
    classify = "feature-classifier", "classify-sklearn"
    classify += (*options(i_reads=reads, p_read_orientation="same"),)
    reference = options(i_reference_sequences=trimmed, i_reference_taxonomy=taxonomy)
    return [
        ("feature-classifier", "extract-reads", *options(i_sequences=genes, o_reads=trimmed, **V4)),
        (
            "clawback",
            "sequence-variants-from-samples",
            *options(i_samples=TABLE, o_sequences=reads),
        ),
        (*fit, *options(o_classifier=uniform)),
        (
            *classify,
            *options(i_classifier=uniform, p_confidence="disable", o_classification=forced),
        ),
        (
            "clawback",
            "generate-class-weights",
            *reference,
            *options(i_samples=TABLE, i_taxonomy_classification=forced, o_class_weight=weights),
        ),
        (*fit, *options(i_class_weight=weights, o_classifier=bespoke)),
        (*classify, *options(i_classifier=bespoke, o_classification=calls)),
    ]


def rows(work: Path, with_stock: bool):
    whole = greengenes.full_length()
    reference = Reference.join(Sequences.from_records(whole.sequence.items()), whole.taxon)
    genes, taxonomy = save_reference(reference, work / "genes")
    costs = []
    if with_stock:
        measure(STOCK, "dev", "refresh-cache")
        for command in stock_commands(work, genes, taxonomy):
            costs.append(measure(STOCK, *command))
            yield f"`{command[1]}`", costs[-1], ""
        yield "The stock commands together", in_sequence(costs), 1
    inputs = options(i_samples=TABLE, i_reference_sequences=genes, i_reference_taxonomy=taxonomy)
    outputs = {f"o_{name}": work / name for name in ("classification", "class_weight")}
    command = OURS, "clawback", "assign-taxonomy", *inputs
    command += (*options(**outputs, o_visualization=work / "report"),)
    for source, given in ("reads", {}), ("primers", V4):
        # The first run compiles.
        _, cost = (measure(*command, *options(**given)) for _ in range(2))
        faster = f"{in_sequence(costs).seconds / cost.seconds:.0f}" if costs else ""
        yield f"`assign-taxonomy`, trimming from {source}", cost, faster


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        timed = rows(Path(folder), with_stock=sys.argv[1:] != ["ours"])
        print_table("The whole job", ["Command", "Cost", "Times as fast"], timed)
