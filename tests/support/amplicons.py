"""Primers, the forms that reads take, and how far a trimmed reference is from the right one."""

import numpy as np

from .oracles import reverse_complement

PRIMERS = {
    "V4": ("GTGYCAGCMGCCGCGGTAA", "GGACTACNVGGGTWTCTAAT"),
    "V3-V4": ("CCTACGGGNGGCWGCAG", "GACTACHVGGGTATCTAATCC"),
    "V5-V7": ("AACMGGATTAGATACCCKG", "ACGTCATCCCCACCTTCC"),
}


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
