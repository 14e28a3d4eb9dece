"""Communities of known make-up, through the public actions: `python -m benchmarks.communities`.

Each cell is the species error and, in brackets, the false names, in per cent of the reads.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import biom
import numpy as np
import pandas as pd
from qiime2 import Artifact
from qiime2.plugins.clawback import actions

from q2_clawback.plugin.example_data import sequences_artifact, taxonomy_artifact
from q2_clawback.sequences.reference import Reference
from q2_clawback.taxonomy import split_prefix

from .novel import judged
from .pooled import DATA
from .processes import print_table
from .references import labels_of, reference_named

READ_LENGTH = 150
MEMBERS = 300
SEEDS = (11, 12, 13, 14, 15)
HABITAT_OF = {
    "stool-france": "human-stool",
    "stool-tanzania-italy": "human-stool",
    "oral": "human-oral",
    "skin": "human-skin",
}
SYNONYMS = {"Cutibacterium acnes": "Propionibacterium acnes"}


class Community(NamedTuple):
    """Member i has `shares[i]` of the reads, all of them `reads[i]`, and is of `truth[i]`."""

    reads: np.ndarray
    shares: np.ndarray
    truth: np.ndarray

    @classmethod
    def of(cls, reference: Reference, members: np.ndarray, shares: np.ndarray) -> Community:
        reads = [
            read for _, read in reference.sequences.take(members).trimmed(READ_LENGTH).records()
        ]
        return cls(np.array(reads, object), shares / shares.sum(), labels_of(reference)[members])

    def rates(self, classification: Artifact) -> np.ndarray:
        calls = classification.view(pd.Series)[self.reads].to_numpy()
        return np.array(judged(self.truth, calls)) @ self.shares


def lognormal(reference: Reference, seed: int) -> Community:
    rng = np.random.default_rng(seed)
    members = rng.choice(len(reference.sequences), MEMBERS, replace=False)
    return Community.of(reference, members, rng.lognormal(0, 1.5, MEMBERS))


def cohort(reference: Reference, column: str) -> Community:
    """The species that the reference has by name, each by its first sequence."""
    table = pd.read_csv(DATA / "shotgun/cohort-means.tsv", sep="\t", index_col=0)[column]
    shares = table.groupby(lambda lineage: lineage.rpartition("s__")[2].replace("_", " ")).sum()
    names = (
        re.sub(r"_[A-Z]+ ", " ", split_prefix(path[-1])[1]) for path in reference.taxa.lineages
    )
    species = pd.Series([SYNONYMS.get(name, name) for name in names]).take(reference.taxon_of)
    firsts = pd.Series(range(len(species)), species.to_numpy()).groupby(level=0).first()
    shares = shares[(shares > 0) & shares.index.isin(firsts.index)]
    return Community.of(reference, firsts[shares.index].to_numpy(), shares.to_numpy())


@cache
def artifacts(name: str) -> tuple[Artifact, Artifact]:
    reference = reference_named(name)
    taxonomy = pd.Series(labels_of(reference), reference.sequences.ids)
    return sequences_artifact(reference.sequences.records()), taxonomy_artifact(taxonomy)


def table(amounts: pd.Series, kind: str) -> Artifact:
    values = biom.Table(amounts.to_numpy()[:, None], amounts.index, ["Weight"])
    return Artifact.import_data(f"FeatureTable[{kind}]", values)


def outcomes(name: str, community: Community, habitat: str | None) -> dict[str, np.ndarray]:
    reference = artifacts(name)
    samples = table(1e6 * pd.Series(community.shares).groupby(community.reads).sum(), "Frequency")
    (reads,) = actions.sequence_variants_from_samples(samples)

    def rates(weights: Artifact | None = None, **options: str) -> np.ndarray:
        return community.rates(
            actions.classify(reads, *reference, class_weight=weights, **options)[0]
        )

    (own,) = actions.assemble_weights_from_samples(samples, *reference)
    truth = pd.Series(community.shares).groupby(community.truth).sum()
    true = table(
        truth.reindex(reference_named(name).taxa.labels, fill_value=0) + 1e-10, "RelativeFrequency"
    )
    found = {
        "stock, uniform": rates(method="naive-bayes"),
        "stock, own weights": rates(own, method="naive-bayes"),
        "uniform": rates(),
        "own weights": rates(own),
        "true weights deciding ties": rates(true, ties="weights"),
    }
    if name == "gtdb89-v4":
        published = (Artifact.load(path) for path in sorted(DATA.glob("weights/gtdb89/*.qza")))
        found["published weights, the worst of five"] = max(
            map(rates, published), key=lambda both: both[1]
        )
    if habitat:
        found["`assign-taxonomy` with the habitat"] = (
            community.rates(
                actions.assign_taxonomy(samples, *reference, habitat=habitat).classification
            )
            if hasattr(actions, "assign_taxonomy")
            else rates(
                actions.assemble_weights_from_samples(
                    samples,
                    *reference,
                    prior_weight=actions.get_habitat_weights(*reference, habitat)[0],
                )[0]
            )
        )
    return found


def columns() -> Iterator[tuple[str, pd.Series]]:
    for name in ("gtdb89-v4", "refseq-16s V4"):
        reference = reference_named(name)
        trials = {
            "Community": [(lognormal(reference, seed), None) for seed in SEEDS],
            "Cohort": [
                (cohort(reference, column), habitat) for column, habitat in HABITAT_OF.items()
            ],
        }
        for trial, communities in trials.items():
            found = pd.DataFrame(outcomes(name, *one) for one in communities)
            yield (
                f"{trial}, {name}",
                found.apply(
                    lambda rates: "{:.1f} ({:.1f})".format(*100 * np.mean(list(rates), axis=0))
                ),
            )


def main() -> None:
    with TemporaryDirectory() as folder:
        os.environ["CLAWBACK_CACHE_DIR"] = folder
        Path(folder, "habitats").mkdir()
        shutil.copy(DATA / "shotgun/hmp1-species.tsv", Path(folder, "habitats/HMP.species.txt"))
        results = pd.concat(dict(columns()), axis=1).fillna("")
    print_table("Communities", ["Weights", *results], results.itertuples())


if __name__ == "__main__":
    main()
