"""The methods of classification, by name."""

from ..progress import Progress, silent
from ..sequences.reference import Reference
from .assessment import Classifier
from .naive_bayes.model import NaiveBayes
from .neighbors.model import Neighbors


def fit(
    reference: Reference, method: str = "naive-bayes", progress: Progress = silent
) -> Classifier:
    return (Neighbors.fit if method == "neighbors" else NaiveBayes.fit)(reference, progress)
