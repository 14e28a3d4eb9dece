"""cross-validate, and the steps that it is made of.

Each step is an action, so that QIIME 2 can run the folds side by side and keep those that finish.
"""

from inspect import signature
from typing import Any

import pandas as pd
import qiime2
from q2_types.feature_data import DNAFASTAFormat
from q2_types.feature_table import BIOMV210Format
from qiime2.plugin import (
    Categorical,
    Choices,
    Int,
    List,
    MetadataColumn,
    Numeric,
    Range,
    Str,
    Visualization,
)

from ..classifier.methods import NAIVE_BAYES
from ..counts import Counts
from ..evaluation.design import GIVEN, Design, check_not_weightings, fold_samples
from ..evaluation.scores import END_TO_END, PAPER, Scores
from ..machine import thread_count
from ..weights.tally import (
    MAX_UNMATCHED,
    UNMATCHED,
    check_matched,
    check_max_unmatched,
    merged_and_checked,
)
from ..weights.variants import variant_sequences
from . import scores_format
from .registration import action, plugin
from .scores_format import (
    ClawbackFoldScores,
    ClawbackRelatives,
    ClawbackRelativesFormat,
    ClawbackScores,
)
from .steps import Steps
from .terminal import terminal_progress
from .views import (
    as_counts,
    as_reference,
    as_representatives,
    as_threshold,
    as_weights,
    fitted,
    view_reference,
)
from .vocabulary import CONFIDENCE, SHARED, Argument

scores_format.register(plugin)

FOLDS = 5
METHOD = "auto"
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
        "The length of the simulated reads. End to end, they start where your reads do, and by "
        "default are as long. The paper's protocol keeps the start of each reference sequence, "
        "and by default all of it.",
    ),
    "class_weight": Argument(
        SHARED["class_weight"].type,
        "Weights to test too. They are scored as the weighting 'given'.",
    ),
    "protocol": Argument(
        Str % Choices(END_TO_END, PAPER),
        "'end-to-end' fixes the true taxa first, holds some out of the reference, and learns the "
        "weights from reads. 'paper' is that of Kaehler et al. (2019), whose truth and weights "
        "come from the same forced calls, so that it overstates the gain.",
    ),
    "method": Argument(
        SHARED["method"].type,
        "The method that you will classify with. 'auto' is neighbors, or naive-bayes under the "
        "paper's protocol.",
    ),
    "num_partitions": Argument(
        SHARED["num_partitions"].type,
        f"Only for the paper's protocol. {SHARED['num_partitions'].help}",
    ),
    "tables": Argument(
        SHARED["taxon_counts"].type, "The samples or, for the paper's protocol, their taxon counts."
    ),
    "relatives": Argument(ClawbackRelatives, "The reference sequences near each variant."),
    "fold_scores": Argument(List[ClawbackFoldScores], "The scores of every fold, in order."),
    "scores": Argument(
        ClawbackScores,
        "Error rate, wrong rate, F-measure, Bray-Curtis dissimilarity, TAR and TDR for each "
        "habitat, weighting, fold and rank. `qiime tools export` gives them as scores.tsv.",
    ),
}
PAGE = Argument(Visualization, "The answer in a sentence, and the figures behind it.")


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
    class_weight=None,
    protocol=END_TO_END,
):
    """Measure how much class weights help with your samples.

    Your samples are rebuilt from reads like your own whose true names are known. These are
    classified with uniform weights and with weights from other samples of the same habitat; given
    several habitats, also with their average and with each other's. The page gives the shares of
    reads that are named rightly, stop short, or get a false name.
    """
    given = dict(locals())
    from ..evaluation.folds import large_taxa

    steps, reference = Steps(ctx), (reference_sequences, reference_taxonomy)
    # Refuse what cannot be split before the samples are classified.
    check_max_unmatched(max_unmatched)
    design = _design(as_counts(samples.view(BIOMV210Format)), habitats, groups, folds, random_seed)
    if class_weight is not None:
        check_not_weightings(design.habitats, (GIVEN,))
        fitted(as_weights(class_weight.view(BIOMV210Format)), view_reference(*reference).taxa)
    inputs = samples, *reference, representative_sequences
    if protocol == PAPER:
        large_taxa(view_reference(*reference), folds)
        tables = steps.in_parts(
            "count_taxa", num_partitions, *inputs, n_jobs=n_jobs, assignment="forced"
        )
    else:
        tables = [samples]
        given["relatives"] = steps.run(
            "_find_relatives", *inputs, max_unmatched=max_unmatched, n_jobs=n_jobs
        )

    settings = {name: given[name] for name in signature(_score_fold).parameters if name in given}
    every_fold = ({"fold": fold + 1} for fold in range(folds))
    fold_scores = steps.each("_score_fold", every_fold, tables, **settings)
    scores = steps.run("_merge_folds", fold_scores, *reference)
    return scores, steps.run("summarize_scores", scores)


@action(ARGUMENTS, relatives=ARGUMENTS["relatives"])
def _find_relatives(
    samples: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    representative_sequences: DNAFASTAFormat = None,
    max_unmatched: float = MAX_UNMATCHED,
    n_jobs: int = 1,
) -> ClawbackRelativesFormat:
    """Find the reference sequences that can stand in for each variant."""
    from ..evaluation.relatives import find_relatives

    counts, reference = (
        _variant_counts(samples),
        as_reference(reference_sequences, reference_taxonomy),
    )
    variants = variant_sequences(counts, as_representatives(representative_sequences))
    with terminal_progress() as progress:
        found = find_relatives(reference, variants, thread_count(n_jobs), progress)
    check_matched(counts, found.on_target, max_unmatched)
    result = ClawbackRelativesFormat()
    found.save(str(result))
    return result


@action(ARGUMENTS, fold_scores=Argument(ClawbackFoldScores, "This fold's scores."))
def _score_fold(
    tables: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    # QIIME 2 finds a finished step again only if its inputs come before its parameters.
    relatives: ClawbackRelativesFormat = None,
    class_weight: BIOMV210Format = None,
    fold: int = 1,
    habitats: qiime2.MetadataColumn = None,
    groups: qiime2.MetadataColumn = None,
    folds: int = FOLDS,
    confidence: float = CONFIDENCE,
    method: str = METHOD,
    read_length: int = None,
    random_seed: int = 0,
    max_unmatched: float = MAX_UNMATCHED,
    n_jobs: int = 1,
    protocol: str = END_TO_END,
) -> Scores:
    """Score one fold of a cross-validation."""
    from ..evaluation import end_to_end, paper
    from ..evaluation.protocol import Settings
    from ..evaluation.relatives import Relatives

    reference, threads = as_reference(reference_sequences, reference_taxonomy), thread_count(n_jobs)
    given = None if class_weight is None else as_weights(class_weight).fitted_to(reference.taxa)
    if method == "auto":
        method = NAIVE_BAYES if protocol == PAPER else "neighbors"
    settings = Settings(folds, as_threshold(confidence), method, read_length, random_seed, protocol)
    with terminal_progress() as draw:

        def progress(step: str, done: int, total: int) -> None:
            draw(f"Fold {fold} of {folds}: {step}", done, total)

        split = habitats, groups, folds, random_seed
        run = fold, settings, given, threads, progress
        if protocol == PAPER:
            counts = merged_and_checked([*map(as_counts, tables)], max_unmatched)
            design = _design(counts.take_features(counts.features != UNMATCHED), *split)
            return paper.score_fold(reference, design, *run)
        found = Relatives.load(str(relatives), reference)
        design = _design(_variant_counts(*tables).take_features(found.on_target), *split)
        return end_to_end.score_fold(reference, found, design, *run)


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


def _variant_counts(samples: Any) -> Counts:
    """Those with reads, sorted so that the draws do not depend on the order of the table."""
    counts = as_counts(samples)
    order = counts.features.argsort()
    return counts.take_features(order[counts.feature_totals[order] > 0])
