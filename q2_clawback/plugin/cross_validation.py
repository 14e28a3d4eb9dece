"""cross-validate, and the steps that it is made of.

Each step is an action, so that QIIME 2 can run the folds side by side and keep those that finish.
"""

from inspect import signature
from typing import Any

import pandas as pd
import qiime2
from q2_types.feature_data import DNAFASTAFormat
from q2_types.feature_table import BIOMV210Format
from qiime2.plugin import Categorical, Int, List, MetadataColumn, Numeric, Range, Visualization

from ..counts import Counts
from ..evaluation.design import Design, fold_samples
from ..evaluation.scores import Scores
from ..machine import thread_count
from ..weights.tally import MAX_UNMATCHED, UNMATCHED, check_max_unmatched, merged_and_checked
from . import scores_format
from .registration import action, plugin
from .scores_format import ClawbackFoldScores, ClawbackScores
from .steps import Steps
from .terminal import terminal_progress
from .views import as_counts, as_reference, as_threshold, view_reference
from .vocabulary import SHARED, Argument

scores_format.register(plugin)

FOLDS = 5
CONFIDENCE = 0.7
METHOD = "naive-bayes"
MOST_FOLDS = 100
Column = MetadataColumn[Categorical | Numeric]

ARGUMENTS = {
    "habitats": Argument(
        Column,
        "The habitat of each sample, such as its body site. Samples with a blank cell are left "
        "out. Without this column, all samples are one habitat.",
    ),
    "groups": Argument(
        Column,
        "The study or subject of each sample. A group is never split between training and "
        "testing, so the result holds for a new study or subject. Each habitat needs at least as "
        "many groups as there are folds.",
    ),
    "confidence": Argument(
        SHARED["confidence"].type,
        "The confidence that you will classify with. Each name is cut at the deepest rank that "
        "has this posterior probability; 0 or 'disable' keeps whole names.",
    ),
    "folds": Argument(
        Int % Range(2, MOST_FOLDS, inclusive_end=True),
        "How many parts the samples and the reference are split into. Each part is tested once.",
    ),
    "fold": Argument(Int % Range(1, MOST_FOLDS, inclusive_end=True), "The fold to test, from 1."),
    "read_length": Argument(
        Int % Range(7, None),
        "Cut the test sequences to this length, that of your reads. The start of each is kept, "
        "so the reference must begin where your reads do. By default they are tested whole.",
    ),
    "fold_scores": Argument(List[ClawbackFoldScores], "The scores of every fold, in order."),
    "scores": Argument(
        ClawbackScores,
        "Error rate, wrong rate, F-measure, Bray-Curtis dissimilarity, TAR and TDR for each "
        "habitat, weighting, fold and rank. `qiime tools export` gives them as scores.tsv.",
    ),
}
PAGE = Argument(Visualization, "The answer in a sentence, and the paper's figures for it.")


@action(ARGUMENTS, ["bokulich2018optimizing"], scores=ARGUMENTS["scores"], visualization=PAGE)
def cross_validate(  # type: ignore[no-untyped-def]
    ctx,
    samples,
    reference_sequences,
    reference_taxonomy,
    representative_sequences=None,
    habitats=None,
    groups=None,
    folds=FOLDS,
    confidence=CONFIDENCE,
    method=METHOD,
    read_length=None,
    random_seed=0,
    max_unmatched=MAX_UNMATCHED,
    n_jobs=1,
    num_partitions=None,
):
    """Measure how much class weights help with your samples.

    Runs the cross-validation of Kaehler et al. (2019). Your samples are rebuilt from reference
    sequences whose names are known, and classified with uniform weights and with weights from
    other samples of the same habitat; given several habitats, also with their average and with
    each other's. No classifier is trained on a reference record that it is tested on, and no
    weights come from a sample that they are tested on.
    """
    given = dict(locals())
    from ..evaluation.folds import large_taxa

    steps, reference = Steps(ctx), (reference_sequences, reference_taxonomy)
    # Refuse what cannot be split before the samples are classified.
    check_max_unmatched(max_unmatched)
    _design(as_counts(samples.view(BIOMV210Format)), habitats, groups, folds, random_seed)
    large_taxa(view_reference(*reference), folds)

    counts = steps.in_parts(
        "count_taxa",
        num_partitions,
        samples,
        *reference,
        representative_sequences,
        n_jobs=n_jobs,
        assignment="forced",
    )
    settings = {name: given[name] for name in signature(_score_fold).parameters if name in given}
    every_fold = ({"fold": fold + 1} for fold in range(folds))
    fold_scores = steps.each("_score_fold", every_fold, counts, **settings)
    scores = steps.run("_merge_folds", fold_scores, *reference)
    return scores, steps.run("summarize_scores", scores)


@action(ARGUMENTS, fold_scores=Argument(ClawbackFoldScores, "This fold's scores."))
def _score_fold(
    taxon_counts: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    fold: int,
    habitats: qiime2.MetadataColumn = None,
    groups: qiime2.MetadataColumn = None,
    folds: int = FOLDS,
    confidence: float = CONFIDENCE,
    method: str = METHOD,
    read_length: int = None,
    random_seed: int = 0,
    max_unmatched: float = MAX_UNMATCHED,
    n_jobs: int = 1,
) -> Scores:
    """Score one fold of a cross-validation."""
    from ..evaluation import protocol

    counts = merged_and_checked([*map(as_counts, taxon_counts)], max_unmatched)
    counts = counts.take_features(counts.features != UNMATCHED)
    design = _design(counts, habitats, groups, folds, random_seed)
    reference = as_reference(reference_sequences, reference_taxonomy)
    settings = protocol.Settings(folds, as_threshold(confidence), method, read_length, random_seed)
    with terminal_progress() as progress:
        return protocol.score_fold(
            reference,
            design,
            fold,
            settings,
            thread_count(n_jobs),
            lambda step, done, total: progress(f"Fold {fold} of {folds}: {step}", done, total),
        )


@action(ARGUMENTS, scores=ARGUMENTS["scores"])
def _merge_folds(
    fold_scores: Scores, reference_sequences: DNAFASTAFormat, reference_taxonomy: pd.Series
) -> Scores:
    """Merge the folds of a cross-validation, and add each habitat's confusion index."""
    from ..evaluation import protocol

    reference = as_reference(reference_sequences, reference_taxonomy)
    with terminal_progress() as progress:
        return protocol.merge_folds(fold_scores, reference, progress)  # type: ignore[arg-type]


@action(ARGUMENTS)
def summarize_scores(output_dir: str, scores: Scores) -> None:
    """Draw the results of a cross-validation.

    The last step of cross-validate. Makes its page again from stored scores.
    """
    from ..evaluation.summary import summarize
    from ..report.cross_validation import write_cross_validation_page

    write_cross_validation_page(output_dir, summarize(scores))


def _design(counts: Counts, habitats: Any, groups: Any, folds: int, seed: int) -> Design:
    habitats, groups = (None if one is None else one.to_series() for one in (habitats, groups))
    return fold_samples(counts, habitats, groups, folds, seed)
