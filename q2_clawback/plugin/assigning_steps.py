"""The hidden steps of assign-taxonomy."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import qiime2
from q2_types.feature_data import DNAFASTAFormat
from q2_types.feature_table import BIOMV210Format
from qiime2.plugin import Bool, List, Str

from ..classifier.assessment import LONGEST_READ
from ..classifier.methods import fit
from ..counts import Counts
from ..machine import thread_count
from ..sequences.packed import Sequences
from ..taxonomy import Taxonomy
from ..weights.class_weights import ClassWeights
from ..weights.from_counts import UNOBSERVED_WEIGHT, check_has_reads
from ..weights.from_samples import shared_counts
from ..weights.tally import MAX_UNMATCHED, merged_and_checked
from ..weights.variants import has_sequence, variant_sequences
from . import trimming as trim_reference
from .calls_table import ClawbackCalls
from .classifying import CLASSIFICATION
from .habitats import HABITAT, HMP_CITATION
from .notes_format import ClawbackNotes
from .registration import action, citations
from .taxon_counts import PARTITION_ARGUMENTS, prior_of
from .terminal import terminal_progress
from .views import (
    ClawbackWeights,
    as_counts,
    as_reference,
    as_representatives,
    as_threshold,
    as_weights,
    fasta_of,
    weights_table,
)
from .vocabulary import CLASS_WEIGHT, CONFIDENCE, SHARED, Argument
from .weighing import weights_of_counts

ARGUMENTS = {
    **trim_reference.ARGUMENTS,
    "reference_sequences": SHARED["reference_sequences"]._replace(
        help="Reference sequences: whole genes, or already trimmed to your region."
    ),
    "reference_taxonomy": SHARED["reference_taxonomy"],
    "habitat": HABITAT._replace(
        help=f"{HABITAT.help} Its prior is that of get-habitat-weights. Give this or "
        "prior_weight, or neither."
    ),
    "f_primer": trim_reference.ARGUMENTS["f_primer"]._replace(
        help=f"{trim_reference.ARGUMENTS['f_primer'].help} Without primers, the region is found "
        "from the reads."
    ),
    "findings": Argument(List[ClawbackNotes], "The calls of every partition, and the weights."),
    "trimming": Argument(ClawbackNotes, "What trimming did and lost."),
    "reference_ids": Argument(List[Str], "The UUIDs of the reference's sequences and taxonomy."),
    "prior_id": Argument(Str, "The UUID of the prior weights."),
    "cites_hmp": Argument(Bool, "Whether the prior comes from the Human Microbiome Project."),
}


@action(ARGUMENTS, trimmed_sequences=trim_reference.TRIMMED, trimming=ARGUMENTS["trimming"])
def _trim_to_samples(
    samples: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    representative_sequences: DNAFASTAFormat = None,
    prior_weight: BIOMV210Format = None,
    f_primer: str = None,
    r_primer: str = None,
    n_jobs: int = 1,
) -> (DNAFASTAFormat, dict):  # type: ignore[syntax]
    """Check the inputs, and cut the reference to the region of the primers or of most reads."""
    from ..sequences.sampled_region import trim_to_samples
    from ..sequences.trimming import Trimmed, trim

    counts, variants = _variants(samples, representative_sequences)
    if prior_weight is not None:
        as_weights(prior_weight)
    reference = as_reference(reference_sequences, reference_taxonomy)
    whole = reference.sequences
    with terminal_progress() as progress:
        threads = thread_count(n_jobs)
        choices: dict[str, Any] = {"labelled": reference, "threads": threads, "progress": progress}
        if f_primer is None:
            found = trim_to_samples(whole, variants, counts.feature_totals, **choices)
        else:
            found = trim(whole, None, f_primer, r_primer, **choices)
    trimmed = found or Trimmed(whole, False, whole.ids[:0])
    account = trimmed.account() if found else "The reference is short, and was used as it is."
    return fasta_of(trimmed.sequences), {
        "account": account,
        "cut": trimmed.cut,
        "primers": [] if f_primer is None else [f_primer, r_primer],
        "sequences": len(whole),
        "kept": len(trimmed.sequences),
        "length": float(np.median(trimmed.sequences.lengths)),
        "lost_taxa": trimmed.lost_taxa,
    }


@action(PARTITION_ARGUMENTS, findings=Argument(ClawbackNotes, "The calls of one partition."))
def _name_variants(
    samples: BIOMV210Format,
    reference_sequences: DNAFASTAFormat,
    reference_taxonomy: pd.Series,
    representative_sequences: DNAFASTAFormat = None,
    prior_weight: BIOMV210Format = None,
    class_weight: BIOMV210Format = None,
    confidence: float = CONFIDENCE,
    max_unmatched: float = MAX_UNMATCHED,
    partition: int = 1,
    num_partitions: int = 1,
    n_jobs: int = 1,
) -> dict:
    """Classify a part of the variants. Without class weights, first make them from that part."""
    from ..evaluation.findings import findings_of, packed
    from ..evaluation.separation import separation

    counts, variants = _variants(samples, representative_sequences)
    own = np.array_split(np.arange(len(variants)), num_partitions)[partition - 1]
    reference = as_reference(reference_sequences, reference_taxonomy)
    prior = prior_of(prior_weight, reference.taxa)
    with terminal_progress() as progress:
        model: Any = fit(reference, progress=progress)
        assessed = model.assess(variants.take(own), "auto", thread_count(n_jobs), progress)
    if class_weight is None:
        shared = shared_counts(counts.take_features(own), assessed, prior)
        taxon_counts = merged_and_checked([shared], max_unmatched)
        weights = weights_of_counts(taxon_counts, reference.taxa, prior_weight)
    else:
        weights = as_weights(class_weight)
    calls = findings_of(assessed, variants.ids[own], weights.prior(), as_threshold(confidence))
    findings: dict[str, Any] = {"calls": packed(calls)}
    if partition == 1:
        findings.update(
            taxa=weights.taxa.labels,
            weights=weights.values.tolist(),
            shotgun=weights.shotgun,
            accounts=weights.history + weights.accounts,
            separation=separation(reference, model, variants, counts.feature_totals),
        )
    return findings


@action(ARGUMENTS, classification=CLASSIFICATION, class_weight=CLASS_WEIGHT)
def _collect_names(
    findings: dict, trimming: dict, samples: BIOMV210Format
) -> (ClawbackCalls, ClawbackWeights):  # type: ignore[syntax]
    """Join the partitions' calls, and give the weights for the reference as it was given."""
    from ..evaluation.findings import classification_of

    calls, weights = _calls_and_weights(findings)
    if lost := trimming["lost_taxa"]:
        taxa = Taxonomy([*weights.taxa, *lost])
        values = np.append(weights.values, [UNOBSERVED_WEIGHT / len(weights.taxa)] * len(lost))
        weights = replace(weights, taxa=taxa, values=values / values.sum())
    classification = classification_of(calls, as_counts(samples).features)
    return ClawbackCalls(classification), weights_table(weights)


@action(ARGUMENTS)
def _summarize_names(
    output_dir: str,
    findings: dict,
    trimming: dict,
    samples: BIOMV210Format,
    reference_ids: list,
    confidence: float = CONFIDENCE,
    habitat: str = None,
    prior_id: str = None,
    cites_hmp: bool = False,
) -> None:
    """Show how deep the names go, why the rest stop, and how they were made."""
    from ..evaluation.naming import naming
    from ..evaluation.separation import Separation
    from ..report.assignment import write_assignment

    calls, weights = _calls_and_weights(findings)
    papers = [*qiime2.__citations__, citations["kaehler2019species"]]
    papers += [citations[HMP_CITATION]] * cites_hmp
    write_assignment(
        output_dir,
        naming(calls, as_counts(samples), weights.taxa, Taxonomy(trimming["lost_taxa"])),
        Separation(*findings[0]["separation"]),
        trimming=trimming,
        weights=weights,
        confidence=as_threshold(confidence),
        habitat=habitat,
        reference_ids=reference_ids,
        prior_id=prior_id,
        cites_hmp=cites_hmp,
        framework=qiime2.__version__,
        papers=[paper.fields for paper in papers],
    )


def _variants(samples: Any, representatives: Any) -> tuple[Counts, Sequences]:
    """A feature without reads is classified too, but need not have a sequence."""
    table, given = as_counts(samples), as_representatives(representatives)
    check_has_reads(table)
    counts = table.take_features((table.feature_totals > 0) | has_sequence(table.features, given))
    variants = variant_sequences(counts, given)
    variants.check_lengths(LONGEST_READ, "reads")
    return counts, variants


def _calls_and_weights(findings: Any) -> tuple[pd.DataFrame, ClassWeights]:
    from ..evaluation.findings import unpacked

    first = findings[0]
    taxa, values = Taxonomy(first["taxa"]), np.array(first["weights"])
    weights = ClassWeights(taxa, values, first["shotgun"], accounts=tuple(first["accounts"]))
    return unpacked([part["calls"] for part in findings]), weights
