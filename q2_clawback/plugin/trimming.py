"""trim-reference."""

import pandas as pd
from q2_types.feature_data import DNAFASTAFormat, FeatureData, Sequence, Taxonomy
from qiime2.plugin import Str

from ..machine import thread_count
from ..sequences.reference import Reference
from .registration import action
from .terminal import say, terminal_progress
from .views import as_representatives, as_sequences, fasta_of
from .vocabulary import Argument, Share

ARGUMENTS = {
    "reference_sequences": Argument(
        FeatureData[Sequence], "Reference sequences, on either strand."
    ),
    "reads": Argument(
        FeatureData[Sequence],
        "Your representative sequences, which show the region. Give these or the two primers.",
    ),
    "f_primer": Argument(Str, "The forward primer, from 5' to 3', without adapters."),
    "r_primer": Argument(Str, "The reverse primer, from 5' to 3', not reverse-complemented."),
    "identity": Argument(
        Share, "Drop a sequence that matches less than this share of the two primers' bases."
    ),
    "reference_taxonomy": Argument(
        FeatureData[Taxonomy], "The taxon of each reference sequence, to count the taxa lost."
    ),
}
TRIMMED = Argument(
    FeatureData[Sequence], "The region in each sequence, without the primers' sites."
)


@action(ARGUMENTS, trimmed_sequences=TRIMMED)
def trim_reference(
    reference_sequences: DNAFASTAFormat,
    reads: DNAFASTAFormat = None,
    f_primer: str = None,
    r_primer: str = None,
    identity: float = 0.8,
    n_jobs: int = 1,
    reference_taxonomy: pd.Series = None,
) -> DNAFASTAFormat:
    """Cut a reference to the region that you amplified.

    Finds the region from your primers, as extract-reads does but much faster, or from your reads
    alone. Sequences that hold most of the region are kept, and a reference that is already
    trimmed is left as it is. Says what was lost, and stops if that is most of the reference.
    """
    from ..sequences.trimming import check_choice, trim

    check_choice(reads is not None, f_primer, r_primer)
    whole = as_sequences(reference_sequences)
    with terminal_progress() as progress:
        trimmed = trim(
            whole,
            as_representatives(reads),
            f_primer,
            r_primer,
            identity,
            None if reference_taxonomy is None else Reference.join(whole, reference_taxonomy),
            thread_count(n_jobs),
            progress,
        )
    say(trimmed.account())
    return fasta_of(trimmed.sequences)
