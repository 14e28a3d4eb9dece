import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples.greengenes import v4_region
from q2_clawback.taxonomy import ranks
from q2_clawback.weights import transfer as carrying
from tests.support.oracles import (
    case_frame,
    class_weights,
    greengenes_sample,
    reference_artifacts,
    reference_of,
    reverse_complement,
    series_of,
    weights_artifact,
    weights_of,
)

SOURCE = case_frame()
WEIGHTS = pd.Series([0.5, 0.25, 0.15, 0.1], SOURCE.taxon)
RENAMED = SOURCE.assign(taxon=[f"d__B; p__P; g__G{n}; s__S{n}" for n in range(4)]).rename(str.upper)


@pytest.fixture
def transfer(clawback):
    def run(weights=WEIGHTS, source=SOURCE, target=RENAMED):
        sequences, taxonomy = reference_artifacts(source).values()
        (carried,) = clawback.transfer_weights(
            weights_artifact(weights), sequences, taxonomy, **reference_artifacts(target)
        )
        return weights_of(carried)

    return run


def transfer_weights(weights, source, target):
    return series_of(carrying.transfer_weights(class_weights(weights), source, target))


def near(values):
    return pytest.approx(values, abs=2e-6)


def test_weight_follows_the_sequences_on_either_strand(transfer):
    carried = transfer(target=RENAMED[::-1])
    assert list(carried.index) == list(RENAMED.taxon[::-1])
    assert carried[RENAMED.taxon].to_numpy() == near(WEIGHTS.to_numpy())
    turned = RENAMED.assign(sequence=RENAMED.sequence.map(reverse_complement))
    assert transfer(target=turned).to_numpy() == near(WEIGHTS.to_numpy())


def test_a_label_that_moved_to_other_sequences_does_not_keep_its_weight(transfer):
    swapped = SOURCE.assign(taxon=SOURCE.taxon.to_numpy()[::-1])
    assert transfer(target=swapped).to_numpy() == near(WEIGHTS.to_numpy())


def test_taxa_with_one_sequence_share_and_new_taxa_get_the_offset(transfer):
    extra = pd.DataFrame(
        {"taxon": ["d__B; p__P; g__G0; s__twin", "d__B; p__P; g__New; s__new"]}, ["twin", "new"]
    ).assign(sequence=[RENAMED.sequence.iloc[0], "ACCGGGTTTT" * 8])
    carried = transfer(target=pd.concat([RENAMED, extra]))
    assert carried.to_numpy() == near([0.25, 0.25, 0.15, 0.1, 0.25, 0])
    assert carried.iloc[-1] == pytest.approx(1e-6 / 6, rel=1e-3)


def test_taxa_without_sequences_leave_their_weight_to_their_nearest_relatives(transfer):
    orphan = pd.Series({"k__Bacteria; p__Firmicutes; g__Primus; s__lost": 0.3})
    carried = transfer(pd.concat([WEIGHTS * 0.7, orphan]))
    assert carried.to_numpy() == near([0.35 + 0.2, 0.175 + 0.1, 0.105, 0.07])


def test_weights_of_another_source_are_refused(transfer):
    with pytest.raises(ValueError, match=r"100% of the weight .* no relative in the source"):
        transfer(WEIGHTS.set_axis(RENAMED.taxon))


def test_a_reference_of_another_region_is_refused(transfer):
    v4 = v4_region(greengenes_sample()[:200])
    with pytest.raises(ValueError, match=r"unlike anything in the new reference.*extract-reads"):
        transfer(target=v4)


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_transfer_to_the_same_reference_changes_nothing(seed):
    reference = reference_of(v4_region(greengenes_sample()[:400]))
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.full(len(reference.taxa), 0.05))
    weights = pd.Series(shares, reference.taxa.labels)
    carried = transfer_weights(weights.sample(frac=1, random_state=seed), reference, reference)
    pd.testing.assert_series_equal(carried, weights, rtol=1e-12, atol=0)


def test_greengenes_weights_come_near_those_built_on_gtdb(data):
    from benchmarks.pooled import load_reference, load_weights

    source, target = load_reference("gg97-v4"), load_reference("gtdb89-v4")
    carried = transfer_weights(load_weights(source, "human-stool"), source, target)
    difference = carried - load_weights(target, "human-stool", "gtdb89")
    assert difference.groupby(lambda label: ranks(label)[:6]).sum().abs().sum() / 2 < 0.25
