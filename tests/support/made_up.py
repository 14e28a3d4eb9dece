"""Small references whose right answers can be worked out by hand."""

import numpy as np
import pandas as pd

from q2_clawback.classifier.reference import Reference
from q2_clawback.classifier.sequences import Sequences


def random_dna(seed, length=120):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length))


def mutated(sequence, changes, rng):
    letters = list(sequence)
    for place in rng.choice(len(letters), changes, replace=False):
        letters[place] = rng.choice([base for base in "ACGT" if base != letters[place]])
    return "".join(letters)


def reference_of(sequences_by_taxon):
    pairs = [(taxon, one) for taxon, many in sequences_by_taxon.items() for one in many]
    ids = [f"r{number}" for number in range(len(pairs))]
    sequences = Sequences.from_records(zip(ids, (sequence for _, sequence in pairs)))
    return Reference.join(sequences, pd.Series([taxon for taxon, _ in pairs], ids))
