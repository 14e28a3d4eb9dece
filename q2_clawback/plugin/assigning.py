"""assign-taxonomy: the whole job, from a table and any reference to names and their report."""

from typing import Any, Optional

from q2_types.feature_data import FeatureData, Taxonomy
from qiime2.plugin import Visualization

from ..weights.tally import MAX_UNMATCHED, check_max_unmatched
from .assigning_steps import ARGUMENTS
from .habitats import HMP_CITATION
from .registration import action, citations
from .steps import Steps
from .terminal import hushed, say
from .views import say_accounts
from .vocabulary import CLASS_WEIGHT, CONFIDENCE, Argument


@action(
    ARGUMENTS,
    classification=Argument(
        FeatureData[Taxonomy], "The name of every feature, with its confidence and evidence."
    ),
    class_weight=CLASS_WEIGHT,
    visualization=Argument(Visualization, "The report: read it before you publish the names."),
)
def assign_taxonomy(  # type: ignore[no-untyped-def]
    ctx,
    samples,
    reference_sequences,
    reference_taxonomy,
    representative_sequences=None,
    prior_weight=None,
    habitat=None,
    f_primer=None,
    r_primer=None,
    confidence=CONFIDENCE,
    n_jobs=1,
    max_unmatched=MAX_UNMATCHED,
    num_partitions=None,
):
    """Name the features of a table from any reference, in one command.

    Trims the reference to your region if it needs that, makes class weights from your samples,
    classifies with them, and reports how deep the names go and why the rest stop. For human
    samples, give the habitat: its shotgun profiles can decide between species that share a read.
    """
    _check_choices(habitat, prior_weight, f_primer, r_primer)
    check_max_unmatched(max_unmatched)
    if habitat is not None:
        from ..profiles.hmp import fetch

        fetch()  # Before the slow work, and not on a worker, which may have no network.
    steps = Steps(ctx)
    variants = {"representative_sequences": representative_sequences, "n_jobs": n_jobs}
    trimmed, trimming = steps.run(
        "_trim_to_samples",
        samples,
        reference_sequences,
        reference_taxonomy,
        prior_weight=prior_weight,
        f_primer=f_primer,
        r_primer=r_primer,
        **variants,
    )
    say(trimming.view(dict)["account"])
    with hushed():
        reference, weights = (trimmed, reference_taxonomy), None
        if habitat is not None:
            prior_weight = steps.run("get_habitat_weights", *reference, habitat)
        weighing = {"prior_weight": prior_weight, "max_unmatched": max_unmatched}
        if steps.partitions(num_partitions) > 1:
            # Every part needs the weights of all. A single part makes them, and aligns only once.
            counts = steps.in_parts(
                "_count_taxa",
                num_partitions,
                samples,
                *reference,
                prior_weight=prior_weight,
                **variants,
            )
            weights = steps.run("_weigh_taxa", counts, *reference, **weighing)
        findings = steps.in_parts(
            "_name_variants",
            num_partitions,
            samples,
            *reference,
            class_weight=weights,
            confidence=confidence,
            **weighing,
            **variants,
        )
        results = findings, trimming, samples
        page = steps.run(
            "_summarize_names",
            *results,
            habitat=habitat,
            confidence=confidence,
            reference_ids=[str(one.uuid) for one in (reference_sequences, reference_taxonomy)],
            prior_id=None if prior_weight is None else str(prior_weight.uuid),
            cites_hmp=_cites_hmp(prior_weight),
        )
        classification, weights = steps.run("_collect_names", *results)
    say_accounts(weights)
    return classification, weights, page


def _check_choices(
    habitat: Optional[str], prior_weight: Any, f_primer: Optional[str], r_primer: Optional[str]
) -> None:
    from ..sequences.trimming import check_primers

    if habitat is not None and prior_weight is not None:
        raise ValueError(
            "Both habitat and prior_weight were given, and each would be the prior. Give only "
            "`--p-habitat` or `--i-prior-weight`; `qiime clawback average-weights` can combine "
            "yours with those of `get-habitat-weights`."
        )
    check_primers(f_primer, r_primer)


def _cites_hmp(weights: Any) -> bool:
    cited = [] if weights is None else weights.citations.values()
    return citations[HMP_CITATION].fields["doi"] in [one.fields.get("doi") for one in cited]
