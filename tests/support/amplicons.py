"""Primers, the forms that reads take, and how far a trimmed reference is from the right one."""

import numpy as np
from q2_feature_classifier._cutter import _exact_match, _gen_reads
from skbio import DNA, alignment

from .oracles import reverse_complement

STOCK_ALIGNS = hasattr(alignment, "local_pairwise_align_ssw")
PRIMERS = {
    "V4": ("GTGYCAGCMGCCGCGGTAA", "GGACTACNVGGGTWTCTAAT"),
    "V3-V4": ("CCTACGGGNGGCWGCAG", "GACTACHVGGGTATCTAATCC"),
    "V5-V7": ("AACMGGATTAGATACCCKG", "ACGTCATCCCCACCTTCC"),
}


def extracted(genes, primers):
    """The amplicons of extract-reads with its defaults; its exact matches if it cannot align."""

    def extract(gene):
        if STOCK_ALIGNS:
            return _gen_reads(gene, *primers, 0, 0, 0, 0.8, 50, 0, "both")
        return _exact_match(gene, *map(DNA, primers))

    found = ((name, extract(DNA(gene))) for name, gene in genes.records())
    return {name: str(amplicon) for name, amplicon in found if amplicon}


def mixed_strands(strings):
    return [reverse_complement(one) if n % 2 else one for n, one in enumerate(strings)]


def joined(amplicon, length):
    """A pair that does not overlap, as DADA2 joins it."""
    return amplicon[:length] + "N" * 10 + amplicon[-length:]


def end_errors(genes, trimmed, expected):
    """For each expected amplicon, how far off the worse end is; infinite if it was lost."""
    genes, trimmed, errors = dict(genes.records()), dict(trimmed.records()), []
    for name, amplicon in expected.items():
        gene = genes[name] if amplicon in genes[name] else reverse_complement(genes[name])
        ours = trimmed.get(name, "?")
        shift = gene.find(ours) - gene.find(amplicon) if ours in gene else np.inf
        errors.append(max(abs(shift), abs(shift + len(ours) - len(amplicon))))
    return np.array(errors)
