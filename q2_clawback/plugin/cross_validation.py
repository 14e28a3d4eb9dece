"""cross-validate, and the steps that it is made of.

Each step is an action, so that QIIME 2 can run the folds side by side and keep those that finish.
"""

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
from ..weights.tally import MAX_UNMATCHED, check_max_unmatched
from . import example_data, scores_format
from .registration import Argument, register_action
from .releases import finished, protect_provenance
from .scores_format import ClawbackFoldScores, ClawbackScores
from .taxon_counts import as_taxon_counts, count_taxa_in_parts, use_taxon_counts
from .terminal import terminal_progress
from .views import as_counts, as_reference, as_threshold
from .vocabulary import SHARED

FOLDS = 5
CONFIDENCE = 0.7
METHOD = "naive-bayes"
MOST_FOLDS = 100
Column = MetadataColumn[Categorical | Numeric]

ARGUMENTS = {
    **SHARED,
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
    "fold_scores": Argument(List[ClawbackFoldScores], "The scores of every fold, from score-fold."),
    "scores": Argument(
        ClawbackScores,
        "Error rate, wrong rate, F-measure, Bray-Curtis dissimilarity, TAR and TDR for each "
        "habitat, weighting, fold and rank. `qiime tools export` gives them as scores.tsv.",
    ),
}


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
    from ..evaluation.folds import large_taxa

    protect_provenance(ctx)
    # Refuse what cannot be split before the samples are classified.
    check_max_unmatched(max_unmatched)
    _design(as_counts(samples.view(BIOMV210Format)), habitats, groups, folds, random_seed)
    large_taxa(
        as_reference(reference_sequences.view(DNAFASTAFormat), reference_taxonomy.view(pd.Series)),
        folds,
    )

    reference = {
        "reference_sequences": reference_sequences,
        "reference_taxonomy": reference_taxonomy,
    }
    taxon_counts = count_taxa_in_parts(
        ctx, samples, *reference.values(), representative_sequences, n_jobs, num_partitions
    )
    every_fold = [
        ctx.get_action("clawback", "score_fold")(
            taxon_counts=taxon_counts,
            **reference,
            fold=fold,
            habitats=habitats,
            groups=groups,
            folds=folds,
            confidence=confidence,
            method=method,
            read_length=read_length,
            random_seed=random_seed,
            max_unmatched=max_unmatched,
            n_jobs=n_jobs,
        ).fold_scores
        for fold in range(1, folds + 1)
    ]
    merge = ctx.get_action("clawback", "merge_folds")
    (scores,) = merge([finished(one) for one in every_fold], **reference)
    (visualization,) = ctx.get_action("clawback", "summarize_scores")(finished(scores))
    return scores, visualization


def score_fold(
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
    """Score one fold of a cross-validation.

    A step of cross-validate, which is the action to use unless you are scheduling the folds
    yourself. Run it once for each fold with the same seed, then merge-folds.
    """
    from ..evaluation import protocol

    if fold > folds:
        raise ValueError(f"There is no fold {fold} of {folds}. Choose one from 1 to {folds}.")
    counts = as_taxon_counts(taxon_counts, max_unmatched)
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


def merge_folds(
    fold_scores: Scores, reference_sequences: DNAFASTAFormat, reference_taxonomy: pd.Series
) -> Scores:
    """Merge the folds of a cross-validation.

    A step of cross-validate. Joins the results of score-fold, and adds each habitat's confusion
    index: how often it holds similar sequences under different names.
    """
    from ..evaluation import protocol

    reference = as_reference(reference_sequences, reference_taxonomy)
    with terminal_progress() as progress:
        return protocol.merge_folds(fold_scores, reference, progress)  # type: ignore[arg-type]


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


def _use_habitats(use: Any) -> Any:
    metadata = use.init_metadata(
        "metadata", lambda: qiime2.Metadata(example_data.sample_habitats().to_frame())
    )
    return use.get_metadata_column("habitats", "habitat", metadata)


def _use_fold(use: Any, reference: dict[str, Any], taxon_counts: Any, fold: int) -> Any:
    inputs = {"taxon_counts": [taxon_counts], **reference, "fold": fold, "folds": 2}
    return example_data.run(use, "score_fold", {"fold_scores": f"fold_{fold}"}, **inputs)[0]


def _use_merged_folds(use: Any) -> Any:
    reference = example_data.use_reference(use)
    taxon_counts = use_taxon_counts(use, reference)
    both = [_use_fold(use, reference, taxon_counts, fold) for fold in (1, 2)]
    outputs = {"scores": "scores"}
    return example_data.run(use, "merge_folds", outputs, fold_scores=both, **reference)[0]


def compare_two_habitats(use: Any) -> None:
    example_data.run(
        use,
        "cross_validate",
        {"scores": "scores", "visualization": "cross_validation"},
        samples=example_data.use_samples(use),
        **example_data.use_reference(use),
        habitats=_use_habitats(use),
        read_length=example_data.READ_LENGTH,
    )


def score_the_first_of_two_folds(use: Any) -> None:
    reference = example_data.use_reference(use)
    _use_fold(use, reference, use_taxon_counts(use, reference), 1)


def merge_two_folds(use: Any) -> None:
    _use_merged_folds(use)


def draw_stored_scores(use: Any) -> None:
    outputs = {"visualization": "cross_validation"}
    example_data.run(use, "summarize_scores", outputs, scores=_use_merged_folds(use))


def register(plugin: Any, citations: Any) -> None:
    scores_format.register(plugin)
    scores = {"scores": ARGUMENTS["scores"]}
    page = Argument(Visualization, "The answer in a sentence, and the paper's figures for it.")
    one_fold = {"fold_scores": Argument(ClawbackFoldScores, "This fold's scores, for merge-folds.")}
    register_action(
        plugin.pipelines,
        cross_validate,
        ARGUMENTS,
        {**scores, "visualization": page},
        [compare_two_habitats],
        [citations["bokulich2018optimizing"]],
    )
    register_action(plugin.methods, score_fold, ARGUMENTS, one_fold, [score_the_first_of_two_folds])
    register_action(plugin.methods, merge_folds, ARGUMENTS, scores, [merge_two_folds])
    register_action(plugin.visualizers, summarize_scores, ARGUMENTS, examples=[draw_stored_scores])
