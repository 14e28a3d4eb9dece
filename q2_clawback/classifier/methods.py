"""The methods of classification, by name. Each loads only when it is used."""

from __future__ import annotations

from ..machine import collector_paused
from ..progress import Progress, silent
from ..sequences.reference import Reference
from .assessment import Classifier

NAIVE_BAYES = "naive-bayes"


@collector_paused()
def fit(
    reference: Reference, method: str = "auto", progress: Progress = silent, screens: bool = False
) -> Classifier:
    """Neighbors always sets off-target reads aside, and naive Bayes only if it `screens`."""
    if method == NAIVE_BAYES:
        from .naive_bayes.assessment import NaiveBayesClassifier
        from .naive_bayes.model import NaiveBayes

        return NaiveBayesClassifier(NaiveBayes.fit(reference, progress), screens)
    from .neighbors.model import Neighbors

    return Neighbors(reference, progress)
