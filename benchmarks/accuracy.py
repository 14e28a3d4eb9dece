"""Species-level error in the pooled cross-validation: `python -m benchmarks.accuracy`."""

import pandas as pd

from q2_clawback.classifier import engine

from . import pooled

CONFIDENCE = 0.7
# The error with uniform weights differs by over a point from one shuffle to the next.
SHUFFLES = 3


def cross_validate(method: str) -> pd.DataFrame:
    reference = pooled.without_degenerates(pooled.load_reference("gg97-v4"))
    habitats = pooled.habitat_weights(reference)
    weightings = [None, habitats.mean(axis=1), *(habitats[name] for name in habitats)]
    rows = []
    for fold in (one for seed in range(SHUFFLES) for one in pooled.folds(reference, seed=seed)):
        model = engine.fit(fold.training, method)
        uniform, average, *bespoke = engine.classify_with_each(
            model, fold.reads, weightings, CONFIDENCE
        )
        for name, own in zip(habitats, bespoke):
            shares = fold.shares(habitats[name])
            for weights, calls in {"uniform": uniform, "average": average, "bespoke": own}.items():
                rows.append((weights, *fold.rates(calls, shares)))
    rates = pd.DataFrame(rows, columns=["weights", "error", "wrong"])
    return rates.groupby("weights", sort=False).mean()


if __name__ == "__main__":
    print((100 * cross_validate("naive-bayes")).round(1))
