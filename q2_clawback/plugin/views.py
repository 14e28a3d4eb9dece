"""Converts between QIIME 2's views and the lower layers' objects.

Actions ask the framework for files, which are read in bulk. Called as plain functions, they also
take the usual Python views: `biom.Table`, `Pipeline`, and scikit-bio sequences in an iterator or a
Series.
"""

import json
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Optional, Union

import biom
import pandas as pd
from q2_types.feature_data import DNAFASTAFormat
from q2_types.feature_table import BIOMV210Format
from sklearn.pipeline import Pipeline

from ..counts import Counts
from ..messages import few
from ..sequences.packed import Sequences
from ..sequences.reference import Reference
from ..taxonomy import Taxonomy
from ..weights.class_weights import ClassWeights
from .terminal import say

WEIGHT_COLUMN = "Weight"
# Starts the BIOM id of our weights. The rest is JSON: the shotgun mark, the accounts of the action
# that made them, and those of earlier ones.
MARK = "q2-clawback weights "


def as_sequences(view: Any) -> Sequences:
    if isinstance(view, DNAFASTAFormat):
        return Sequences.read_fasta(str(view))
    if isinstance(view, pd.Series):
        return Sequences.from_records((name, str(sequence)) for name, sequence in view.items())
    return Sequences.from_records((sequence.metadata["id"], str(sequence)) for sequence in view)


def as_representatives(view: Any) -> Optional[Sequences]:
    return None if view is None else as_sequences(view)


def fasta_of(sequences: Sequences) -> DNAFASTAFormat:
    fasta = DNAFASTAFormat()
    sequences.write_fasta(str(fasta))
    return fasta


def as_threshold(confidence: Union[float, str]) -> Optional[float]:
    return None if confidence == "disable" else float(confidence)


def as_reference(sequences: Any, taxonomy: pd.Series) -> Reference:
    reference = Reference.join(as_sequences(sequences), taxonomy)
    if reference.skipped:
        count, examples = len(reference.skipped), few(reference.skipped)
        say(f"Skipped {count:,} reference sequences without a taxon: {examples}.")
    return reference


def view_reference(sequences: Any, taxonomy: Any) -> Reference:
    """From a pipeline's artifacts."""
    return as_reference(sequences.view(DNAFASTAFormat), taxonomy.view(pd.Series))


def as_counts(view: Any) -> Counts:
    if isinstance(view, Counts):
        return view
    return Counts.from_biom(view) if isinstance(view, biom.Table) else Counts.read_biom(str(view))


def as_pipeline(view: Any) -> AbstractContextManager[Pipeline]:
    from ..classifier.stock.pickles import opened_pipeline

    return nullcontext(view) if isinstance(view, Pipeline) else opened_pipeline(view.path)


def as_weights(view: Any) -> ClassWeights:
    table = as_counts(view)
    if len(table.samples) != 1:
        raise ValueError(
            f"Class weights have one column, but this table has {len(table.samples):,}. Split it "
            "into one table per column, then choose one or combine them with "
            "`qiime clawback average-weights`."
        )
    if not table.matrix.sum() > 0:
        raise ValueError("Every class weight is zero. Make the weights again from samples.")
    marks = _marks_of(table)
    shotgun, history = marks["shotgun"], (*marks["history"], *marks["accounts"])
    return ClassWeights(Taxonomy(table.features), table.feature_totals, shotgun, history=history)


def _marks_of(table: Counts) -> dict:
    marks = json.loads(table.title.removeprefix(MARK)) if table.title.startswith(MARK) else {}
    return {"shotgun": False, "history": [], "accounts": [], **marks}


def say_accounts(weights: Any) -> None:
    """For a pipeline: what the hushed step that made this artifact would have said."""
    for line in _marks_of(as_counts(weights.view(BIOMV210Format)))["accounts"]:
        say(line)


def fitted(weights: ClassWeights, taxa: Taxonomy) -> ClassWeights:
    """On a classifier's taxa, telling the user what that kept and lost."""
    weights = weights.fitted_to(taxa)
    say(weights.accounts[-1])
    return weights


def set_names(labels: Optional[list], sets: int) -> list:
    """A name for each set of weights."""
    if not sets:
        raise ValueError("There are no class weights. Give at least one set.")
    if not labels:
        return [f"Set {number}" for number in range(1, sets + 1)]
    if not len(labels) == len(set(labels)) == sets:
        raise ValueError(
            f"The {sets:,} sets of weights need {sets:,} different labels, but got "
            f"{len(labels):,}: {few(labels, 10)}. Name each set once, in the order of the weights, "
            "and put quotes around a label that has spaces."
        )
    return labels


class ClawbackWeights(biom.Table):
    """A table that is saved with its id, which q2-types drops from a plain one."""


def weights_table(weights: ClassWeights) -> ClawbackWeights:
    """Also tells the user the new accounts."""
    for line in weights.accounts:
        say(line)
    marks = json.dumps(
        {name: getattr(weights, name) for name in ("shotgun", "history", "accounts")}
    )
    return ClawbackWeights(
        weights.values[:, None], weights.taxa.labels, [WEIGHT_COLUMN], table_id=MARK + marks
    )


def biom_file(table: biom.Table) -> BIOMV210Format:
    result = BIOMV210Format()
    with result.open() as hdf5:
        table.to_hdf5(hdf5, generated_by="q2-clawback")
    return result
