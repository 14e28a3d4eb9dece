"""The cross-validation of what users run: the truth is fixed first, and weights come from reads."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse

from ..classifier.assessment import Assessment
from ..classifier.methods import NAIVE_BAYES, fit
from ..counts import Counts
from ..progress import Progress, silent
from ..sequences.reference import Reference
from ..taxonomy import species_level
from ..weights.class_weights import ClassWeights
from ..weights.from_samples import shared_counts, weights_from_taxon_counts
from .design import UNIFORM, Design
from .metrics import Verdicts, verdicts_on
from .protocol import Settings, fold_scores, score_weightings, weightings_of
from .relatives import Relatives
from .scores import Scores
from .simulation import expected_labels
from .stand_ins import draw_world


def score_fold(
    reference: Reference,
    relatives: Relatives,
    design: Design,
    fold: int,
    settings: Settings,
    given: ClassWeights | None = None,
    threads: int = 1,
    progress: Progress = silent,
) -> Scores:
    """Draw a truth, learn weights from the other folds' reads, and test them on this fold's.

    The features of `design.counts` are the variants of `relatives`.
    """
    counts, tested = design.counts, design.fold_of == fold
    rng, abundance = np.random.default_rng([settings.random_seed, fold]), counts.feature_totals
    world = draw_world(
        reference, relatives, abundance, settings.read_length, rng, threads, progress
    )
    assessed = world.classifier.assess(world.reads, "same", threads, progress)

    membership = sparse.identity(len(design.habitats), format="csr")[design.habitat_of[~tested]]
    by_habitat = Counts(
        counts.features, np.array(design.habitats, object), counts.matrix[:, ~tested] @ membership
    )
    learnt = shared_counts(by_habitat.collapsed(world.read_of, world.reads.ids.tolist()), assessed)
    own = {
        name: weights_from_taxon_counts(learnt.take_samples(learnt.samples == name), assessed.taxa)
        for name in design.habitats
    }
    weightings = weightings_of(own, given)

    ties = "weights" if settings.method == NAIVE_BAYES else "auto"
    scored: Assessment = assessed
    if settings.method == NAIVE_BAYES:
        classifier = fit(world.training, NAIVE_BAYES, progress)
        scored = classifier.assess(world.reads, "same", threads, progress)
    calls = scored.calls([one.prior(ties) for one in weightings.values()], settings.confidence)
    truth = expected_labels(reference.taxa, world.training.taxa)[world.taxon_of]
    titles = reference.taxa.titles
    observations = (one.labels()[world.read_of] for one in calls)
    judged = verdicts_on(truth, observations, len(titles), blanks_are_names=False)
    verdicts = dict(zip(weightings, judged))

    habitat, reads = design.tested_habitats(fold), counts.matrix[:, tested]
    scores = score_weightings(lambda samples: reads[:, samples], habitat, verdicts, progress)
    labels = np.array(reference.taxa.labels, object)[world.taxon_of]
    taxa = _errors_by_taxon(reads, habitat, labels, verdicts, species_level(titles))
    facts = {
        "inexact_share": relatives.inexact_share(abundance),
        "given_decides_ties": int(given is not None and given.prior(ties).decides_ties),
    }
    return fold_scores(reference, design, fold, settings, weightings, scores, taxa, **facts)


def _errors_by_taxon(
    counts: sparse.csr_matrix,
    habitat: np.ndarray,
    taxon: np.ndarray,
    verdicts: dict[str, Verdicts],
    level: int,
) -> pd.DataFrame:
    """Each true taxon's reads, and the share of them that are in error at `level`."""
    tables = []
    for name in np.unique(habitat):
        reads = counts @ (habitat == name)
        errors = {
            column: reads * verdicts[weighting].error[verdicts[weighting].case_of, level - 1]
            for column, weighting in (("uniform_error", UNIFORM), ("bespoke_error", name))
        }
        table = pd.DataFrame({"taxon": taxon, "reads": reads, **errors})[reads > 0]
        sums = table.groupby("taxon", as_index=False).sum()
        tables.append(sums.assign(habitat=name, **{c: sums[c] / sums["reads"] for c in errors}))
    return pd.concat(tables, ignore_index=True)
