import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_clawback.taxonomy import Taxonomy
from q2_clawback.weights.average import average_weights
from tests.support.oracles import class_weights, series_of

LABELS = [f"k__K; g__G{n // 3}; s__S{n}" for n in range(4163)]
TAXA = Taxonomy(LABELS)
WEIGHTS = pd.Series(np.arange(1.0, len(LABELS) + 1), LABELS)


def test_a_taxon_without_a_weight_takes_the_mean_of_its_nearest_relatives():
    fitted = class_weights(WEIGHTS.drop(LABELS[3])).fitted_to(TAXA)
    expected = WEIGHTS.replace(4, (5 + 6) / 2)
    pd.testing.assert_series_equal(series_of(fitted), expected / expected.sum())
    assert fitted.accounts == (
        "Class weights: 100.0% kept, 0% moved, 0% lost. Taxa that had no weight (1) took the mean "
        "of their nearest relatives': 'k__K; g__G1; s__S3'.",
    )


def test_weights_that_lack_one_taxon_in_a_hundred_are_refused():
    assert len(class_weights(WEIGHTS[41:]).fitted_to(TAXA).values) == len(TAXA)
    with pytest.raises(ValueError, match=r"42 of the 4,163 .* no weight.*transfer-weights"):
        class_weights(WEIGHTS[42:]).fitted_to(TAXA)


def test_lost_weight_is_listed_largest_first():
    fitted = class_weights({"a": 0.6, "b": 0.1, "c": 0.3}).fitted_to(Taxonomy(["a"]))
    assert fitted.accounts == (
        "Class weights: 60.0% kept, 0% moved, 40.0% lost. The largest losses: 'c' (30.0%), "
        "'b' (10.0%).",
    )


def test_an_average_has_one_account_for_all_its_sets():
    wider = pd.concat([0.6 * WEIGHTS / WEIGHTS.sum(), pd.Series({"k__Other": 0.4})])
    assert average_weights([class_weights(WEIGHTS), class_weights(wider)]).accounts == (
        "Mean of 2 sets of weights: 80.0% kept, 0% moved, 20.0% lost. The largest losses: "
        "'k__Other' (20.0%).",
    )


labels = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("; ".join)


@given(
    st.dictionaries(labels, st.integers(1, 99), min_size=1),
    st.lists(labels, min_size=1, unique=True),
    st.booleans(),
)
def test_every_share_is_kept_moved_or_lost(weights, taxa, inherits):
    heirs, total = np.ones(len(taxa), bool) if inherits else None, sum(weights.values())
    laid, account = class_weights(weights).onto(Taxonomy(taxa), heirs)
    domains = {taxon[0] for taxon in taxa} if inherits else set()
    lost = {label for label in weights if label not in taxa and label[0] not in domains}
    assert account.lost.to_dict() == pytest.approx({one: weights[one] / total for one in lost})
    assert account.kept == pytest.approx(sum(weights.get(taxon, 0) for taxon in taxa) / total)
    assert account.kept + account.moved + account.lost.sum() == pytest.approx(1)
    assert laid.values.sum() / total == pytest.approx(account.kept + account.moved)
