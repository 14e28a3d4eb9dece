import pandas as pd
import pytest

from q2_clawback.weights import average
from tests.support.oracles import class_weights, series_of

GUT = pd.Series({"a; b": 0.9, "a; c": 0.1})


def average_weights(sets):
    return series_of(average.average_weights([*map(class_weights, sets)]))


def test_taxa_are_matched_by_label_in_any_order_or_spacing():
    mean = average_weights([GUT, pd.Series({"a;c": 0.7, "a;b": 0.3})])
    assert list(mean.index) == ["a; b", "a; c"]
    assert mean.tolist() == pytest.approx([0.6, 0.4])


def test_each_set_has_the_same_say_whatever_its_total():
    mean = average_weights([GUT, pd.Series({"a; b": 30.0, "a; c": 70.0})])
    assert mean.tolist() == pytest.approx([0.6, 0.4])


def test_labels_that_differ_only_in_spacing_stay_apart_where_the_reference_has_both():
    both = pd.Series({"a; b": 0.2, "a;b": 0.8})
    assert average_weights([both, both[::-1]]).tolist() == pytest.approx([0.2, 0.8])


@pytest.mark.parametrize(
    ("other", "count"),
    [({"a; b": 0.5, "a; d": 0.5}, 2), ({"a; b": 1.0}, 1), ({**GUT, "a; d": 0.0}, 1)],
)
def test_weights_for_another_reference_are_refused(other, count):
    with pytest.raises(ValueError, match=f"Sets 1 and 3 .* {count} taxa .*transfer-weights"):
        average_weights([GUT, GUT, pd.Series(other)])


def test_no_weights_are_refused():
    with pytest.raises(ValueError, match="at least one"):
        average_weights([])
